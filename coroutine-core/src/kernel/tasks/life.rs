//! The life of a task: how it is admitted, how it ends or is cancelled, and when its row is released.

use super::TaskId;
use crate::base::id::{Ended, MachineId, TaskHandle};
use crate::base::options::SpawnOptions;
use crate::base::slab;
use crate::kernel::Kernel;
use crate::kernel::clocks::Standing;
use crate::kernel::goal::{Awaited, Goal};
use crate::kernel::stations::{Station, Track};
use crate::kernel::waits::Location;

impl Kernel {
    /// Adds a task that waits for the next drain of its point. `options` leave nothing to inherit.
    #[inline(always)]
    pub(crate) fn admit(
        &mut self,
        machine: MachineId,
        options: SpawnOptions,
    ) -> (TaskId, TaskHandle) {
        let latest = &mut self.tasks.latest;
        let handle = if options.transient {
            latest.transient += 1;
            *latest
        } else {
            latest.serial += 1;
            TaskHandle::lasting(latest.serial)
        };
        let order = self.take_order();
        let task = self.tasks.insert(handle, machine, order);
        if options.ignores_pause_all {
            self.exempt(task);
        }
        if let Some(owner) = options.owner {
            self.join_owner(task, owner);
        }
        let point = options.point.unwrap_or(self.time.home);
        match self.clocks.is_plain(task) {
            true => self.enqueue_ready(task, Station::new(Track::Pausable, point)),
            false => self.enqueue_new(task, Awaited::plain(point, Goal::Drain, false)),
        }
        // Its machine must reach its pool before the next turn.
        self.current.end_run();
        (task, handle)
    }

    /// For a task that has neither clocks nor a wait yet.
    #[cold]
    pub(in crate::kernel) fn exempt(&mut self, task: TaskId) {
        let standing = Standing {
            track: Track::Exempt,
            ignores_pause_all: true,
            ..Standing::PLAIN
        };
        self.clocks.set_standing(task, standing, self.tasks.peak());
    }

    /// What the running task, or its clean-up, gives to what it spawns.
    #[inline]
    pub(crate) fn inheritance(&self, is_cleanup: bool) -> SpawnOptions {
        let (mut point, mut owner) = (self.current.point, self.current_owner());
        if let Some(task) = self.current_task().filter(|_| is_cleanup)
            && let row = &self.tasks[task]
            && !row.is_live()
        {
            (point, owner) = (row.station.point(), owner.filter(|_| !row.is_disowned()));
        }
        SpawnOptions {
            point: Some(point),
            owner,
            ignores_pause_all: self.clocks.ignores_pause_all(self.current.task),
            ..SpawnOptions::new()
        }
    }

    /// Cancels a live task and its descendants, and counts them.
    pub(crate) fn cancel(&mut self, task: TaskId) -> usize {
        let first = self.tasks.cancelled.len();
        self.for_each_in_family(task, |kernel, member| kernel.tasks.mark_cancelled(member));
        // That went parents first and newest first, which is the reverse of the clean-ups.
        self.tasks.cancelled[first..].reverse();
        for index in first..self.tasks.cancelled.len() {
            let member = self.tasks.cancelled[index];
            let point = self.point_of(member);
            // A combinator that is running goes on with its nodes until it suspends.
            if self.is_current(member) && self.timer_of_limit(member).is_some() {
                self.make_node_of_wait(member);
            }
            match self.is_current(member) && self.tasks[member].location == Location::Nodes {
                true => self.current.lose_wait(),
                false => self.dequeue(member),
            }
            self.end(member, Ended::Cancelled);
            self.tasks[member].station = self.station_of(member, point);
        }
        self.current.end_run();
        self.tasks.cancelled.len() - first
    }

    /// Cancels the tasks in `scratch` in spawn order, and counts them with their descendants.
    pub(in crate::kernel) fn cancel_gathered(&mut self) -> usize {
        let mut gathered = core::mem::take(&mut self.scratch);
        gathered.sort_unstable_by_key(|&task| self.handle(task));
        let mut count = 0;
        for task in gathered.drain(..) {
            if self.tasks[task].is_live() {
                count += self.cancel(task);
            }
        }
        self.scratch = gathered;
        count
    }

    pub(crate) fn cancel_all(&mut self) {
        slab::reserve(&mut self.scratch, self.tasks.live.len(), self.tasks.peak());
        self.scratch.extend(self.tasks.live());
        self.cancel_gathered();
    }

    /// Follows the moment when a task stops being live.
    #[inline(always)]
    fn end(&mut self, task: TaskId, ended: Ended) {
        self.leave_family(task);
        self.leave_pace(task);
        self.wake_for_end(task, ended);
    }

    /// Ends the turn of a task whose machine has been dropped, and says whether it is gone. One that
    /// was cancelled has ended already, and its clean-up will release it.
    #[inline(always)]
    pub(crate) fn finish(&mut self, task: TaskId, ended: Ended) -> bool {
        self.end_turn();
        let is_live = self.tasks[task].is_live();
        if is_live {
            self.cancel_children(task);
            self.tasks.unlist(task);
            self.dequeue(task);
            self.end(task, ended);
            self.release(task);
        }
        is_live
    }

    /// Drops the waits of the running task, which has panicked and is about to clean up.
    pub(crate) fn drop_waits(&mut self, task: TaskId) {
        self.dequeue(task);
        self.end_turn();
        self.current.task = task;
    }

    /// The cancelled task whose clean-up is next.
    #[inline(always)]
    pub(crate) fn next_cleanup(&self) -> Option<TaskId> {
        self.tasks.cancelled.get(self.tasks.cleaned).copied()
    }

    /// Ends the turn of [that task](Self::next_cleanup), whose machine has been dropped.
    pub(crate) fn finish_cleanup(&mut self, task: TaskId) {
        self.end_turn();
        self.dequeue(task);
        self.tasks.cleaned += 1;
        if self.tasks.cancelled().is_empty() {
            self.tasks.cancelled.clear();
            self.tasks.cleaned = 0;
        }
        self.release(task);
    }

    /// Frees the row of a task that is in no queue.
    #[inline(always)]
    fn release(&mut self, task: TaskId) {
        self.leave_owner(task);
        self.families.forget(task);
        self.clocks.forget(task);
        self.tasks.stamps.take(task);
        self.tasks.transients -= usize::from(self.tasks[task].key >= TaskHandle::TRANSIENT);
        self.tasks.rows.remove(task);
    }

    /// Ends the transient tasks as if cancelled, but with no clean-up. A snapshot does this to its
    /// copy, and is told of each machine that is left out.
    pub(crate) fn forget_transients(&mut self, mut discard: impl FnMut(MachineId)) {
        if self.tasks.transients == 0 {
            return;
        }
        let tasks = &self.tasks;
        slab::reserve(&mut self.scratch, tasks.transients, tasks.peak());
        let is_transient = |&task: &TaskId| tasks.handle(task).is_transient();
        self.scratch.extend(tasks.live().filter(is_transient));
        self.cancel_gathered();
        let mut cancelled = core::mem::take(&mut self.tasks.cancelled);
        cancelled.retain(|&task| {
            let is_transient = self.handle(task).is_transient();
            if is_transient {
                discard(self.machine(task));
                self.release(task);
            }
            !is_transient
        });
        self.tasks.cancelled = cancelled;
    }
}
