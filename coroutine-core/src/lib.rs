//! Gameplay scripts as plain functions, compiled to enum state machines.

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod coroutine;
mod cx;
mod diagram;
mod generator;
mod inspect;
mod instruction;
pub mod prelude;
mod step;
mod wait;
mod yieldable;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;

pub use crate::coroutine::Coroutine;
pub use crate::cx::Cx;
pub use crate::diagram::Diagram;
pub use crate::generator::Generator;
pub use crate::inspect::Inspector;
pub use crate::instruction::Instruction;
pub use crate::step::Step;
pub use crate::wait::{Wait, next_tick};
pub use crate::yieldable::Yieldable;
