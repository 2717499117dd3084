//! Signals, endings and futures, which end the waits for them.

use super::Kernel;
use super::goal::Goal;
use super::nodes::NodeId;
use super::stations::Who;
use super::tasks::TaskId;
use super::waits::Location;
use crate::base::id::{Ended, Signal};
use crate::base::index::Keyed;
use crate::base::slab;
use crate::queues::{TakenList, Topic, Waiter};

/// For a wait that is never filed as the task itself.
#[inline(always)]
pub(super) fn leaf_of(waiter: Waiter) -> NodeId {
    Who::of(waiter).leaf().expect("such a wait is a node")
}

impl Kernel {
    /// Turns the waits for a task or a future into waits for `then`.
    #[inline]
    pub(super) fn wake(&mut self, topic: Topic, key: u64, then: Goal) {
        if let Some(list) = self.waiters.take_list(topic, key) {
            self.wake_from(list, then);
        }
    }

    #[inline(never)]
    fn wake_from(&mut self, mut list: TakenList, then: Goal) {
        while let Some(waiters) = self.waiters.take_next(&mut list) {
            waiters.for_each(|waiter| self.wake_one(waiter, then));
        }
    }

    #[inline(never)]
    fn wake_one(&mut self, waiter: Waiter, then: Goal) {
        self.refile_as(leaf_of(waiter), then);
    }

    #[inline(always)]
    pub(super) fn wake_for_end(&mut self, task: TaskId, ended: Ended) {
        if let Some(first) = self.waiters.unseat(task.seat()) {
            self.wake_one(first, Goal::Ended(ended));
        }
        self.wake(Topic::Task, self.tasks[task].key(), Goal::Ended(ended));
    }

    pub(crate) fn wake_future(&mut self, token: u64) {
        self.wake(Topic::Future, token, Goal::Drain);
    }

    /// Wakes those that wait for `signal`, and counts the live tasks among them.
    pub(crate) fn notify(&mut self, signal: Signal) -> usize {
        let (mut alone, peak) = (0, self.tasks.peak());
        // Reserved even if it is not needed now, since the first combinator to be woken may come late.
        slab::reserve(&mut self.scratch, 1, peak);
        let Some(mut list) = self.waiters.take_list(Topic::Signal, signal.id()) else {
            return 0;
        };
        while let Some(waiters) = self.waiters.take_next(&mut list) {
            for waiter in waiters {
                match Who::of(waiter) {
                    who @ Who::Task(task) => {
                        let row = &mut self.tasks[task];
                        row.position = self.queues.push_ready(who, row.station, peak);
                        row.location = Location::Woken;
                        alone += 1;
                    }
                    Who::Leaf(leaf) => {
                        // A combinator can wait twice, or go on waiting once it has been cancelled.
                        let task = self.nodes[leaf].task;
                        if self.tasks[task].is_live() {
                            slab::push(&mut self.scratch, task, peak);
                        }
                        self.refile_as(leaf, Goal::Tick);
                    }
                }
            }
        }
        alone + self.tasks.count_distinct(&mut self.scratch)
    }
}
