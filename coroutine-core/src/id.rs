//! The small values that name coroutines, owners and signals.

use core::fmt;

use crate::wait::WaitKind;
use crate::{ResumePoint, Wait};

/// Names one spawned coroutine. Once that has ended, the handle affects nothing.
///
/// Yielding a handle waits for the coroutine's end, and evaluates to how it [`Ended`]. A scheduler
/// never issues the same handle twice, unless it is rolled back. The default is never running.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(C, packed(4))]
pub struct TaskHandle {
    /// Counts spawns from 1, so handles compare in spawn order.
    pub(crate) serial: u64,
    /// Where the task table holds it.
    pub(crate) row: u32,
}

impl TaskHandle {
    /// A wait for the coroutine's end that comes back at `point`.
    pub const fn at(self, point: ResumePoint) -> TaskHandleAt {
        TaskHandleAt {
            handle: self,
            at: point,
        }
    }

    pub(crate) const fn wait(self) -> Wait {
        Wait {
            index: self.row,
            ..Wait::new(WaitKind::Task, self.serial)
        }
    }
}

impl fmt::Debug for TaskHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TaskHandle({self})")
    }
}

impl fmt::Display for TaskHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", { self.serial })
    }
}

/// A wait for a coroutine's end at a chosen point, made by [`TaskHandle::at`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use = "a wait does nothing until it is yielded"]
pub struct TaskHandleAt {
    pub(crate) handle: TaskHandle,
    pub(crate) at: ResumePoint,
}

/// How a coroutine that was waited for came to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Ended {
    /// It returned, and not with an `Err`.
    Completed,
    /// It was cancelled, alone or with its owner.
    Cancelled,
    /// It panicked or returned an `Err`.
    Failed,
    /// It had already ended when the wait began.
    Unknown,
}

/// Groups coroutines, to cancel, pause or slow them together. Usually an entity's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
pub struct Owner(u64);

impl Owner {
    /// The owner with this id. What ids mean is up to the game.
    pub const fn new(id: u64) -> Self {
        Self(id)
    }

    /// The id that it was made from.
    pub const fn id(self) -> u64 {
        self.0
    }
}

/// Something that coroutines can wait for, at no cost, until it is notified.
///
/// A signal wakes those that are waiting at that moment, and is not remembered.
///
/// ```
/// use coroutine_core::prelude::*;
/// use std::time::Duration;
///
/// const DOOR: Signal = Signal::named("door");
///
/// #[co::coroutine]
/// fn ambush(#[world] sprung: &mut bool) {
///     yield_!(DOOR);
///     *sprung = true;
/// }
///
/// let (mut scheduler, mut sprung) = (Scheduler::new(), false);
/// scheduler.start(ambush(), &mut sprung);
/// assert_eq!(scheduler.notify(DOOR), 1);
/// scheduler.run_frame(Duration::from_millis(16), &mut sprung);
/// assert!(sprung);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
pub struct Signal(u64);

impl Signal {
    /// The signal with this id.
    pub const fn new(id: u64) -> Self {
        Self(id)
    }

    /// The signal whose id is the 64-bit FNV-1a hash of `name`, in every release.
    pub const fn named(name: &str) -> Self {
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        let mut rest = name.as_bytes();
        while let [byte, tail @ ..] = rest {
            hash = (hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
            rest = tail;
        }
        Self(hash)
    }

    /// Its id.
    pub const fn id(self) -> u64 {
        self.0
    }

    /// A wait for the signal that comes back at `point`.
    pub const fn at(self, point: ResumePoint) -> Wait {
        self.wait().at(point)
    }

    pub(crate) const fn wait(self) -> Wait {
        Wait::new(WaitKind::Signal, self.0)
    }
}
