//! The small values that name coroutines, owners and signals.

use core::fmt;

use super::point::ResumePoint;
use super::wait::{Wait, WaitKind};

/// Names one spawned coroutine. Once that has ended, the handle affects nothing.
///
/// Yielding a handle waits for the coroutine's end, and evaluates to how it [`Ended`]. A scheduler
/// never issues the same handle twice, unless it is rolled back. The default is never running.
///
/// Handles compare in spawn order. That of a [transient](crate::SpawnOptions::transient) coroutine
/// is serialised as the default, and is never issued again, even after a rollback.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "SavedHandle", into = "SavedHandle")
)]
pub struct TaskHandle {
    /// How many coroutines that are not transient had been spawned, this one included.
    pub(crate) serial: u64,
    /// Counts transient coroutines from 1, over all timelines. Zero for any other.
    pub(crate) transient: u64,
}

/// A handle in a file. The row is there for those of format 1, and means nothing.
#[cfg(feature = "serde")]
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
#[serde(rename = "TaskHandle", expecting = "struct TaskHandle")]
pub(crate) struct SavedHandle {
    pub(crate) serial: u64,
    pub(crate) row: u32,
}

#[cfg(feature = "serde")]
impl From<TaskHandle> for SavedHandle {
    fn from(handle: TaskHandle) -> Self {
        let serial = if handle.is_transient() {
            0
        } else {
            handle.serial
        };
        Self { serial, row: 0 }
    }
}

#[cfg(feature = "serde")]
impl From<SavedHandle> for TaskHandle {
    fn from(saved: SavedHandle) -> Self {
        Self::lasting(saved.serial)
    }
}

impl TaskHandle {
    /// A wait for the coroutine's end that comes back at `point`.
    pub const fn at(self, point: ResumePoint) -> TaskHandleAt {
        TaskHandleAt {
            handle: self,
            at: point,
        }
    }

    /// Marks a key as that of a transient coroutine.
    pub(crate) const TRANSIENT: u64 = 1 << 63;

    /// The handle of a coroutine that is not transient.
    pub(crate) const fn lasting(serial: u64) -> Self {
        let transient = 0;
        Self { serial, transient }
    }

    /// The bits below a handle's [range](Self::range).
    pub(crate) const COUNT_BITS: u32 = 40;

    /// Tells apart the handles of schedulers that share a world.
    pub(crate) const fn range(self) -> u64 {
        self.serial >> Self::COUNT_BITS
    }

    pub(crate) const fn is_transient(self) -> bool {
        self.transient != 0
    }

    /// One number that tells it from all others.
    #[inline]
    pub(crate) const fn key(self) -> u64 {
        match self.transient {
            // A serial number from a file could be anything.
            0 if self.serial & Self::TRANSIENT != 0 => 0,
            0 => self.serial,
            nth => Self::TRANSIENT | nth,
        }
    }

    pub(crate) const fn wait(self) -> Wait {
        Wait::new(WaitKind::Task, self.key())
    }
}

impl fmt::Debug for TaskHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.range() {
            0 => write!(f, "TaskHandle({self})"),
            range => write!(f, "TaskHandle({self} in range {range})"),
        }
    }
}

impl fmt::Display for TaskHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = |number: u64| number % (1 << Self::COUNT_BITS);
        match self.transient {
            0 => write!(f, "#{}", count(self.serial)),
            nth => write!(f, "#t{}", count(nth)),
        }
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
pub struct Owner(
    #[cfg_attr(
        feature = "map-owners",
        serde(deserialize_with = "super::probe::read_owner")
    )]
    u64,
);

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

/// Numbers the types of machine, each of which has a pool. No behaviour depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PoolId(pub(crate) u16);

/// Where a machine is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MachineId {
    pub(crate) pool: PoolId,
    pub(crate) slot: u32,
}

impl MachineId {
    /// No pool has this number.
    pub(crate) const NONE: Self = Self {
        pool: PoolId(u16::MAX),
        slot: 0,
    };
}
