//! What a wait needs, in the same words whichever queue holds it.

use crate::base::clock::{NEVER, Unit};
use crate::base::id::Ended;
use crate::base::point::ResumePoint;
use crate::queues::Topic;

/// What a wait still needs. All but `Drain` and `Future` also need their tick to be over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    /// Nothing at all: a spawn, or a future that has been woken.
    Drain,
    /// Nothing else: a next-tick wait, an expired timer, or a signal that has come.
    Tick,
    /// The same, for a condition.
    Poll,
    /// The same, for a wait on a handle whose coroutine has ended in this way.
    Ended(Ended),
    Timer(Unit),
    Signal,
    /// The end of another task.
    Task,
    Future,
}

impl Goal {
    /// The lists in which a wait for it lies, if it lies in any.
    #[inline(always)]
    pub(super) fn topic(self) -> Topic {
        match self {
            Self::Signal => Topic::Signal,
            Self::Task => Topic::Task,
            Self::Poll => Topic::Doze,
            _ => Topic::Future,
        }
    }
}

/// One wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Awaited {
    pub(crate) point: ResumePoint,
    pub(crate) goal: Goal,
    /// For a timer, what is left on the task's own clock, or `NEVER`. A signal's id, the key of a
    /// live task's handle, or the token of a future or of a dozing poll. Else zero.
    pub(crate) value: u64,
    /// Whether it must see a new tick of `point` first.
    pub(crate) owes_tick: bool,
}

impl Awaited {
    /// A wait with no value.
    #[inline]
    pub(crate) fn plain(point: ResumePoint, goal: Goal, owes_tick: bool) -> Self {
        Self {
            point,
            goal,
            value: 0,
            owes_tick,
        }
    }

    /// A timer, in a form that is the same for all that behave the same.
    pub(super) fn timer(point: ResumePoint, unit: Unit, deadline: u64, now: u64) -> Self {
        let value = match deadline {
            NEVER => NEVER,
            _ => deadline.saturating_sub(now),
        };
        match (value, unit) {
            (0, _) | (1, Unit::Ticks) => Self::plain(point, Goal::Tick, value == 1),
            _ => Self {
                value,
                ..Self::plain(point, Goal::Timer(unit), false)
            },
        }
    }
}
