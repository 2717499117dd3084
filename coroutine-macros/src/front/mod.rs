//! Reads the attribute and the signature, and puts the body in the form that later stages expect.

mod args;
mod context;
mod derives;
pub mod levels;
pub mod nesting;
mod outer;
mod returns;
mod signature;

pub use self::args::{Args, Flavor};
pub use self::context::Context;
pub use self::derives::{Derive, Derives};
pub use self::outer::Outer;
pub use self::returns::{Returns, dummy, early_returns};
pub use self::signature::{Function, Lent, Signature, Stored, parse_body};
