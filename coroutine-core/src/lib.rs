#![doc = include_str!("../README.md")]
//!
//! Start at [`macro@coroutine`], [`yield_!`] and [`Scheduler`].

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

// The layers, each of which imports only those above it. `tests/layers.rs` holds them to that.
mod base;

mod queues;

mod kernel;

mod script;

mod waits;

mod scheduler;

#[cfg(feature = "serde")]
mod save;

pub mod engine;
mod macros;
pub mod prelude;

#[doc(hidden)]
#[path = "private/mod.rs"]
pub mod __private;

pub use crate::base::beat::{Every, every};
pub use crate::base::clock::GameTime;
pub use crate::base::id::{Ended, Owner, Signal, TaskHandle, TaskHandleAt};
pub use crate::base::length::Seconds;
pub use crate::base::options::SpawnOptions;
pub use crate::base::point::ResumePoint;
pub use crate::base::step::Step;
pub use crate::base::timing::Length;
pub use crate::base::wait::{Wait, next_tick, seconds, ticks, unscaled_seconds};
pub use crate::macros::{co, coroutine, coroutines, generator};
#[cfg(feature = "serde")]
pub use crate::save::{
    Conflict, LineError, LoadError, LoadErrorKind, LoadReport, MakeError, Move, OnStale, Registry,
    Save, SaveError, SaveErrorKind, SkippedCoroutine, Stale,
};
pub use crate::scheduler::Scheduler;
pub use crate::scheduler::fault::Fault;
pub use crate::scheduler::inspect::{TaskInfo, WaitInfo, WaitingFor};
pub use crate::scheduler::remote::Remote;
pub use crate::scheduler::snapshot::{Snapshot, SnapshotError};
pub use crate::script::boxed::{BoxedCloneCoroutine, BoxedCoroutine};
pub use crate::script::control::Control;
pub use crate::script::coroutine::Coroutine;
pub use crate::script::cx::Cx;
pub use crate::script::diagram::Diagram;
pub use crate::script::generator::Generator;
pub use crate::script::inspector::{Inspector, StackFrame};
pub use crate::script::instruction::{Instruction, InstructionAt};
pub use crate::script::lent::{Lend, Lent};
pub use crate::script::output::TaskOutput;
#[cfg(feature = "std")]
pub use crate::script::thread_bound::{ThreadBound, thread_bound};
pub use crate::script::yieldable::Yieldable;
pub use crate::waits::either::{Either, Either3, Either4};
pub use crate::waits::future::{FutureWait, future};
pub use crate::waits::join::{Join, JoinAll, join, join_all};
pub use crate::waits::race::{Race, RaceAll, Timeout, race, race_all, timeout};
