//! All that a script needs: `use coroutine_core::prelude::*;`.

pub use crate::{
    BoxedCloneCoroutine, BoxedCoroutine, Coroutine, Cx, Generator, Instruction, Step, Wait,
    next_tick,
};

// Waits.
pub use crate::{
    Either, Either3, Either4, Ended, Every, ResumePoint, Signal, every, future, join, join_all,
    race, race_all, seconds, ticks, timeout, unscaled_seconds,
};

// The scheduler.
pub use crate::{
    Control, Fault, GameTime, Owner, Remote, Scheduler, Snapshot, SnapshotError, SpawnOptions,
    TaskHandle, TaskInfo,
};

// Worlds that borrow, and coroutines that stay on one thread.
#[cfg(feature = "std")]
pub use crate::thread_bound;
pub use crate::{Lend, Lent};

// The attributes, and the macros of a body.
pub use crate::{
    co, coroutines, defer, landing, tween, until, wait_until, wait_while, yield_, yield_from,
};

// Saves.
#[cfg(feature = "serde")]
pub use crate::{
    Conflict, LoadError, LoadErrorKind, LoadReport, Move, OnStale, Registry, Save, SaveError,
    SaveErrorKind, Stale,
};
