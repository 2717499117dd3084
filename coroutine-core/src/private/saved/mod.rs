//! A machine in serde's data model: its state, under the name of its function.
//!
//! On its own, its shape is that of a derive on the state enum, inside a newtype variant. Machines
//! have been saved so, and it never changes. In a [`Save`](crate::Save), it also hands over its
//! [`Function`], by which it is found again after a patch.

mod alone;
mod boxed;
mod hinted;
mod parts;
mod read;
mod waits;
mod write;

pub use self::boxed::loadable;
pub use self::hinted::hinted;
pub use self::parts::{Lasting, Load, Parts, fill_in, loaded};
pub use self::read::{deserialize, with_defaults};
pub use self::waits::Waited;
pub use self::write::{Saving, pack, serialize};
pub use crate::save::patch::{Function, kind};
use crate::save::value::{ValueError, ValueSerializer};

pub type Packer<S> = Option<fn(&S, ValueSerializer<'_>) -> Result<(), ValueError>>;
