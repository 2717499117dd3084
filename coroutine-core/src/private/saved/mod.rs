//! A machine in serde's data model: its state, under the name of its function.
//!
//! The shape is that of a derive on the state enum, inside a newtype variant. Machines have been
//! saved in it, so it never changes.

mod boxed;
mod parts;
mod read;
mod write;

pub use self::boxed::{loadable, pack};
pub use self::parts::{Load, loaded, loaded_unless_absent};
pub use self::read::deserialize;
pub use self::write::serialize;

pub type Packer<S> = Option<fn(&S) -> Result<crate::save::Packed, crate::save::BoxError>>;

/// The save format knows the wrapper and the state by these names.
const WRAPPER: &str = "__Coroutine";
const STATE: &str = "__CoroutineState";
