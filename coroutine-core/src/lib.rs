//! Gameplay scripts as plain functions, compiled to enum state machines.

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod boxed;
mod coroutine;
mod cx;
mod diagram;
mod duration;
mod generator;
mod inspect;
mod instruction;
mod marked;
pub mod prelude;
mod step;
mod toolkit;
mod wait;
mod yieldable;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;

pub use crate::boxed::{BoxedCloneCoroutine, BoxedCoroutine};
pub use crate::coroutine::Coroutine;
pub use crate::cx::Cx;
pub use crate::diagram::Diagram;
pub use crate::duration::Seconds;
pub use crate::generator::Generator;
pub use crate::inspect::Inspector;
pub use crate::instruction::{Instruction, InstructionAt};
pub use crate::step::Step;
pub use crate::toolkit::every::{Every, every};
pub use crate::wait::{ResumePoint, Wait, next_tick, seconds, ticks, unscaled_seconds};
pub use crate::yieldable::Yieldable;
