//! Waits that have a time limit of their own.
//!
//! A race of a poll or a signal against a timer, such as `timeout(.., until!(..))`, needs no nodes.
//! Its task lies where it would for the first wait alone, and has a [`Limit`] beside its row. An image
//! shows both waits. Both become nodes when the task's clocks stop or change their track, and a wait
//! for a signal does when they get a pace.
//!
//! | the task's location | its limit | the meaning |
//! |---|---|---|
//! | `Polls` | `Deadline` | It has a turn in each tick, in which the race looks at the deadline. |
//! | `Signal`, `Woken` | `Timer` | Neither wait is due. |
//! | `Signal`, `Woken` | `Deadline` of zero | The timer is due, and wins, even if the signal comes before its turn. |
//! | `DueInTime` | `Deadline` | The signal is due, and wins. If the timer is too, the due list has the task twice. |

use super::Kernel;
use super::goal::{Awaited, Goal};
use super::stations::Who;
use super::tasks::TaskId;
use super::waits::{Dial, Location};
use crate::base::clock::{Clock, NEVER, Unit};
use crate::base::point::ResumePoint;
use crate::base::wait::{Head, Wait, polled};
use crate::queues::Position;

#[derive(Clone, Copy, Default)]
pub(super) enum Limit {
    #[default]
    None,
    /// A reading of the task's own clock. It needs no timer, since the task's turn is coming anyway:
    /// it polls, or the drain under way has found it due.
    Deadline(Unit, Unaligned<u64>),
    /// A timer in the wheel of the task's station, beside its wait for a signal.
    Timer(Unit, Unaligned<Position>),
}

/// Keeps a limit to nine bytes, since a snapshot copies one for each task.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub(super) struct Unaligned<T: Copy>(pub(super) T);

impl Kernel {
    /// The one wait that stands for a race of these two, if it is outside any other combinator.
    #[inline]
    pub(crate) fn begin_limited(&mut self, first: Wait, timer: Wait) -> Option<Wait> {
        let (length, unit) = timer.countdown()?;
        let is_outermost = (self.nodes.get(self.current.node)).is_none_or(|node| node.is_root());
        let task = (self.current_task()).filter(|_| is_outermost && !self.is_node_taken())?;
        match first.head() {
            Head::POLL if length <= Wait::LONGEST_LIMIT => Some(first.limited_to(length, unit)),
            // The signal's id leaves no room for the limit in the wait.
            Head::SIGNAL if self.clocks.pace_of(task).is_none() => {
                self.current.limit_of_signal = Some((length, unit));
                Some(first)
            }
            _ => None,
        }
    }

    /// `None` unless the running task's poll has a deadline. Until that comes, it holds the wait with
    /// which to poll again.
    #[inline(always)]
    pub(crate) fn limited_poll(&self) -> Option<Option<Wait>> {
        let Limit::Deadline(unit, Unaligned(deadline)) = self.limits.get(self.current.task) else {
            return None;
        };
        let now = self.reading_here(unit);
        Some((now < deadline).then(|| polled().limited_to(deadline - now, unit)))
    }

    /// Drops the deadline of a race that has ended.
    #[inline]
    pub(crate) fn finish_limited_poll(&mut self) {
        self.limits.take(self.current.task);
    }

    /// Ends the running task's wait for a signal, if that has a limit, and says whether the signal
    /// has come in time.
    #[inline]
    pub(crate) fn finish_limited_signal(&mut self) -> Option<bool> {
        let task = self.current.task;
        self.has_limited_turn(task)
            .then(|| self.limits.take(task))?;
        let is_in_time = self.tasks[task].location == Location::DueInTime;
        if !is_in_time {
            self.dequeue(task);
        }
        self.tasks[task].location = Location::DueAgain;
        Some(is_in_time)
    }

    /// Gives a limit to the wait that has just been filed for a task.
    #[inline(always)]
    pub(super) fn limit(&mut self, task: TaskId, point: ResumePoint, (length, unit): (u64, Unit)) {
        let row = self.tasks[task];
        let limit = match row.location {
            _ if !self.time.moves_with_ticks(point, unit) => None,
            Location::Polls => Some(self.deadline_in(task, Clock::of(point, unit), unit, length)),
            Location::Signal => {
                let dial = self.dial(row.station, unit);
                let timer = self.push_timer(Who::Task(task), dial, dial.now.saturating_add(length));
                Some(Limit::Timer(unit, Unaligned(timer)))
            }
            _ => None,
        };
        match limit {
            Some(limit) => self.limits.set(task, limit, self.tasks.peak()),
            None => self.arm_with_timer(task, point, length, unit),
        }
    }

    #[inline(always)]
    fn deadline_in(&self, task: TaskId, clock: Clock, unit: Unit, length: u64) -> Limit {
        let deadline = self.own_reading(task, clock).saturating_add(length);
        Limit::Deadline(unit, Unaligned(deadline))
    }

    #[cold]
    fn arm_with_timer(&mut self, task: TaskId, point: ResumePoint, length: u64, unit: Unit) {
        let timer = Awaited {
            value: length,
            ..Awaited::plain(point, Goal::Timer(unit), true)
        };
        let mut first = timer;
        self.for_each_wait(task, |awaited| first = awaited);
        self.dequeue(task);
        self.arm(task, &[first, timer]);
    }

    /// Makes nodes of the `first` wait of a task that has a limit, and of the `timer` for that. A turn that has
    /// begun goes on with them, since a plugin's hook may get here before the race has looked.
    pub(super) fn make_nodes_of_race(&mut self, task: TaskId, first: Awaited, timer: Awaited) {
        let is_first_due = matches!(
            self.tasks[task].location,
            Location::Polls | Location::DueInTime
        );
        let are_due = [is_first_due, timer.goal == Goal::Tick && !timer.owes_tick];
        self.dequeue(task);
        self.arm(task, &[first, timer]);
        if let Some(root) = self.root_of(task).filter(|_| task == self.current.task) {
            self.current.node = root;
            let leaves = self.nodes[root].branch().expect("it has two").children();
            for (leaf, _) in leaves.zip(are_due).filter(|&(_, is_due)| is_due) {
                self.unfile(leaf);
                self.mark_due(leaf);
            }
        }
    }

    /// Whether the drain under way has a turn for the task, which waits for a signal with a limit.
    #[inline]
    pub(super) fn has_limited_turn(&self, task: TaskId) -> bool {
        matches!(self.limits.get(task), Limit::Deadline(..))
            && self.tasks[task].location != Location::Polls
    }

    /// Says where a task lies whose signal the drain has found due. Its limit leaves the wheel.
    #[inline(always)]
    pub(super) fn take_signalled(&mut self, task: TaskId) -> Location {
        match self.limits.get(task) {
            Limit::None => return Location::DueAgain,
            Limit::Deadline(..) => {}
            Limit::Timer(unit, _) => {
                let (Dial { clock, now, .. }, due) = self.drop_limit(task).expect("it has a timer");
                let limit = match due {
                    NEVER => Limit::Deadline(unit, Unaligned(NEVER)),
                    _ => self.deadline_in(task, clock, unit, due - now),
                };
                self.limits.set(task, limit, self.tasks.peak());
            }
        }
        Location::DueInTime
    }

    /// Takes away a task's limit. If that was a timer, gives its wheel and its deadline there.
    #[inline(always)]
    pub(super) fn drop_limit(&mut self, task: TaskId) -> Option<(Dial, u64)> {
        let Limit::Timer(unit, Unaligned(position)) = self.limits.take(task) else {
            return None;
        };
        let dial = self.dial(self.tasks[task].station, unit);
        let (_, deadline) = self.queues.timers(dial.station, unit).get(position);
        self.remove_timer(dial.station, unit, position);
        Some((dial, deadline))
    }

    /// A task's limit, as the timer that it stands for.
    #[inline]
    pub(super) fn timer_of_limit(&self, task: TaskId) -> Option<Awaited> {
        let station = self.tasks[task].station;
        match self.limits.get(task) {
            Limit::None => None,
            Limit::Deadline(unit, Unaligned(deadline)) => {
                let now = self.own_reading(task, Clock::of(station.point(), unit));
                Some(Awaited::timer(station.point(), unit, deadline, now))
            }
            Limit::Timer(unit, Unaligned(position)) => Some(self.timer_at(station, unit, position)),
        }
    }
}
