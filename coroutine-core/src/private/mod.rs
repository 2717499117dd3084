//! What only generated code uses. None of it is covered by the promise of compatibility.

#![allow(missing_docs)]

mod stateless;

pub use self::stateless::Stateless;
pub use crate::diagram::{StateInfo, diagram};
pub use crate::yieldable::Pending;
