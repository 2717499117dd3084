#![doc = include_str!("../README.md")]
//!
//! Start at [`macro@coroutine`], [`yield_!`] and [`Scheduler`].

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod boxed;
mod combinator;
mod coroutine;
mod cx;
mod diagram;
mod duration;
mod generator;
mod id;
mod inspect;
mod instruction;
mod macros;
mod marked;
pub mod prelude;
#[cfg(feature = "serde")]
mod save;
mod scheduler;
mod state;
mod step;
mod sync;
mod time;
mod toolkit;
mod wait;
mod yieldable;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;

pub use crate::boxed::{BoxedCloneCoroutine, BoxedCoroutine};
pub use crate::combinator::either::{Either, Either3, Either4};
pub use crate::combinator::join::{Join, JoinAll, join, join_all};
pub use crate::combinator::race::{Race, RaceAll, Timeout, race, race_all, timeout};
pub use crate::coroutine::Coroutine;
pub use crate::cx::Cx;
pub use crate::diagram::Diagram;
pub use crate::duration::Seconds;
pub use crate::generator::Generator;
pub use crate::id::{Ended, Owner, Signal, TaskHandle, TaskHandleAt};
pub use crate::inspect::{Inspector, StackFrame, TaskInfo, WaitInfo, WaitingFor};
pub use crate::instruction::{Instruction, InstructionAt};
pub use crate::macros::{co, coroutine, coroutines, generator};
#[cfg(feature = "serde")]
pub use crate::save::{
    LoadError, LoadErrorKind, LoadReport, OnStale, Registry, Save, SaveError, SaveErrorKind,
    SkippedCoroutine,
};
pub use crate::scheduler::Scheduler;
pub use crate::scheduler::fault::{Fault, TaskOutput};
pub use crate::scheduler::options::SpawnOptions;
pub use crate::scheduler::remote::Remote;
pub use crate::scheduler::snapshot::{Snapshot, SnapshotError};
pub use crate::step::Step;
pub use crate::time::GameTime;
pub use crate::toolkit::every::{Every, every};
pub use crate::toolkit::future::{FutureWait, future};
pub use crate::wait::{ResumePoint, Wait, next_tick, seconds, ticks, unscaled_seconds};
pub use crate::yieldable::Yieldable;
