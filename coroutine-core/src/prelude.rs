//! All that a script needs: `use coroutine_core::prelude::*;`.

pub use crate::{Coroutine, Cx, Generator, Instruction, Step, Wait, next_tick};

// Waits.
pub use crate::{Every, ResumePoint, every, seconds, ticks, unscaled_seconds};
