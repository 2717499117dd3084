//! Polls that hold a deadline of their own.
//!
//! A race of a poll and a timer, such as `timeout(.., until!(..))`, has a turn in every tick. So its
//! task lies in the poll queue as itself, with no node and no timer, and the race looks at the
//! deadline. An image shows both waits, and both become nodes when the poll has to.

use super::Kernel;
use super::goal::{Awaited, Goal};
use super::tasks::TaskId;
use super::waits::Location;
use crate::base::clock::{Clock, Unit};
use crate::base::point::ResumePoint;
use crate::base::wait::{Head, Wait, begin_polling, polled};

/// Only a task that lies in a poll queue as itself has one with a unit.
#[derive(Clone, Copy, Default)]
#[repr(C, packed)]
pub(super) struct Limit {
    /// On the task's own clock.
    deadline: u64,
    unit: Option<Unit>,
}

impl Kernel {
    /// The one wait that stands for a race of these two, if it is outside any other combinator.
    #[inline]
    pub(crate) fn begin_limited_poll(&mut self, poll: Wait, timer: Wait) -> Option<Wait> {
        let (length, unit) = timer.countdown()?;
        let is_outermost = (self.nodes.get(self.current.node)).is_none_or(|node| node.is_root());
        let is_alone = self.current_task()? != self.current.limited && !self.is_node_taken();
        (poll.head() == Head::POLL && is_outermost && is_alone)
            .then(|| self.suspend_limited(begin_polling().limited_to(length, unit)))
    }

    /// If the running task's poll has a deadline: the wait that goes on with it, unless that has come.
    #[inline(always)]
    pub(crate) fn limited_poll(&self) -> Option<Option<Wait>> {
        let Limit { deadline, unit } = self.limits.get(self.current.task);
        let (unit, now) = (unit?, self.reading_here(unit?));
        Some((now < deadline).then(|| polled().limited_to(deadline - now, unit)))
    }

    /// Leaves a race that goes on with `wait`, and gives that.
    #[inline(always)]
    pub(crate) fn suspend_limited(&mut self, wait: Wait) -> Wait {
        self.current.limited = self.current.task;
        wait
    }

    /// Leaves a race that has ended. A poll that the task goes on with has no deadline.
    #[inline]
    pub(crate) fn finish_limited_poll(&mut self) {
        self.limits.take(self.current.task);
    }

    /// Gives a deadline to the poll that has just been filed for a task.
    pub(super) fn limit_poll(&mut self, task: TaskId, point: ResumePoint, length: u64, unit: Unit) {
        if self.tasks[task].location == Location::Polls && self.time.moves_with_ticks(point, unit) {
            let deadline = (self.own_reading(task, Clock::of(point, unit))).saturating_add(length);
            let unit = Some(unit);
            (self.limits).set(task, Limit { deadline, unit }, self.tasks.peak());
        } else {
            let timer = Awaited {
                value: length,
                ..Awaited::plain(point, Goal::Timer(unit), true)
            };
            let mut poll = timer;
            self.for_each_wait(task, |awaited| poll = awaited);
            self.dequeue(task);
            self.arm(task, &[poll, timer]);
        }
    }

    /// The deadline of a task's poll, as the timer that it stands for.
    pub(super) fn timer_of_poll(&self, task: TaskId) -> Option<Awaited> {
        let (Limit { deadline, unit }, point) =
            (self.limits.get(task), self.tasks[task].station.point());
        let now = self.own_reading(task, Clock::of(point, unit?));
        Some(Awaited::timer(point, unit?, deadline, now))
    }
}
