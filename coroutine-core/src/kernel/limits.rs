//! Polls that hold a deadline of their own.
//!
//! A race of a poll and a timer, such as `timeout(.., until!(..))`, has a turn in every tick. So its
//! task lies in the poll queue as itself, with no node and no timer, and the race looks at the
//! deadline. An image shows both waits. Both become nodes when the task is paused or changes its track.

use super::Kernel;
use super::goal::{Awaited, Goal};
use super::tasks::TaskId;
use super::waits::Location;
use crate::base::clock::{Clock, Unit};
use crate::base::point::ResumePoint;
use crate::base::wait::{Head, Wait, begin_polling, polled};

/// The deadline of a task that lies in a poll queue as itself. With no `unit`, there is none.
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
    pub(crate) fn begin_limited_poll(&self, poll: Wait, timer: Wait) -> Option<Wait> {
        let (length, unit) = timer.countdown()?;
        let is_outermost = (self.nodes.get(self.current.node)).is_none_or(|node| node.is_root());
        let is_alone = self.current_task().is_some() && !self.is_node_taken();
        (poll.head() == Head::POLL && is_outermost && is_alone)
            .then(|| begin_polling().limited_to(length, unit))
    }

    /// `None` unless the running task's poll has a deadline. Until that comes, it holds the wait with
    /// which to poll again.
    #[inline(always)]
    pub(crate) fn limited_poll(&self) -> Option<Option<Wait>> {
        let Limit { deadline, unit } = self.limits.get(self.current.task);
        let (unit, now) = (unit?, self.reading_here(unit?));
        Some((now < deadline).then(|| polled().limited_to(deadline - now, unit)))
    }

    /// Drops the deadline of a race that has ended.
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
