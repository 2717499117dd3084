//! The task table: a row for each coroutine, from its spawn until its machine is dropped.

use alloc::vec::Vec;
use core::mem::offset_of;
use core::ops::{Index, IndexMut};

use super::Kernel;
use super::clocks::Standing;
use super::goal::{Awaited, Goal};
use super::stations::{Station, Track};
use super::waits::Location;
use crate::base::hints::{cold_path, prefetch};
use crate::base::id::{Ended, MachineId, PoolId, TaskHandle};
use crate::base::index::{self, Keyed};
use crate::base::options::SpawnOptions;
use crate::base::point::ResumePoint;
use crate::base::ranked::Ranked;
use crate::base::slab::{self, Column, Id, Linked, Slab, id};
use crate::queues::{Order, Position, Seat};

id! {
    /// A row of the task table. No behaviour depends on which row a task has.
    pub(crate) struct TaskId
}

impl TaskId {
    /// No task has this id, so every column gives its default for it.
    pub(crate) const NONE: Self = Self(slab::NONE);

    /// The seat of the first waiter for this task's end.
    #[inline(always)]
    pub(super) fn seat(self) -> Seat {
        Seat::new(self.0)
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Task {
    /// The key of its handle.
    key: u64,
    /// Chains it in the index, or is [`CANCELLED`] or [`DISOWNED`].
    link: u32,
    /// The order of its wait. While the wait is in a tick queue, the entry there has the order instead.
    pub(super) order: Order,
    /// Where its wait lies within `location`.
    pub(super) position: Position,
    slot: u32,
    pool: PoolId,
    pub(super) location: Location,
    /// Where its wait comes back, unless it has nodes. Once it is cancelled, where it would have.
    pub(super) station: Station,
}

const _: () = assert!(size_of::<Task>() == 28);

const CANCELLED: u32 = u32::MAX - 1;

/// Cancelled, and its owner has been removed.
const DISOWNED: u32 = u32::MAX;

impl Task {
    #[inline(always)]
    pub(super) fn is_live(&self) -> bool {
        self.link < CANCELLED
    }

    pub(super) fn is_disowned(&self) -> bool {
        self.link == DISOWNED
    }

    /// Notes that a cancelled task's owner has been removed.
    pub(super) fn mark_disowned(&mut self) {
        self.link = DISOWNED;
    }

    #[inline(always)]
    pub(super) fn machine(&self) -> MachineId {
        let (pool, slot) = (self.pool, self.slot);
        MachineId { pool, slot }
    }
}

impl Linked for Task {
    #[inline(always)]
    fn link(&self) -> u32 {
        self.link
    }

    #[inline(always)]
    fn set_link(&mut self, link: u32) {
        self.link = link;
    }
}

impl Keyed for Task {
    #[inline(always)]
    fn key(&self) -> u64 {
        self.key
    }
}

#[derive(Default)]
pub(super) struct Tasks {
    rows: Slab<TaskId, Task>,
    /// The live ones, by the keys of their handles.
    live: index::Index,
    /// From `cleaned` on, exactly the rows that are in use but not live, in cancel order.
    cancelled: Vec<TaskId>,
    cleaned: usize,
    /// The handle that stands for "now" in spawn order. Its count of transients never goes back.
    pub(super) latest: TaskHandle,
    /// How many rows are transient, and the serial numbers of their handles.
    transients: usize,
    transient_serials: Column<TaskId, u64>,
    /// A plugin's number for each task.
    pub(super) stamps: Column<TaskId, u64>,
}

impl Index<TaskId> for Tasks {
    type Output = Task;

    #[inline(always)]
    fn index(&self, task: TaskId) -> &Task {
        &self.rows[task]
    }
}

impl IndexMut<TaskId> for Tasks {
    #[inline(always)]
    fn index_mut(&mut self, task: TaskId) -> &mut Task {
        &mut self.rows[task]
    }
}

impl Tasks {
    /// The most that it has held at once, which other tables reserve for.
    #[inline(always)]
    pub(super) fn peak(&self) -> usize {
        self.rows.peak()
    }

    /// How many rows are in use and not transient.
    pub(super) fn lasting(&self) -> usize {
        self.live.len() + self.cancelled().len() - self.transients
    }

    /// In an order on which nothing may depend.
    pub(super) fn live(&self) -> impl Iterator<Item = TaskId> {
        self.live.iter(self.rows.items()).map(TaskId)
    }

    #[inline(always)]
    pub(super) fn cancelled(&self) -> &[TaskId] {
        &self.cancelled[self.cleaned..]
    }

    #[inline]
    pub(super) fn find(&self, key: u64) -> Option<TaskId> {
        self.live.find(self.rows.items(), key).map(TaskId)
    }

    #[inline]
    pub(super) fn handle(&self, task: TaskId) -> TaskHandle {
        match self[task].key() {
            key @ ..TaskHandle::TRANSIENT => TaskHandle::lasting(key),
            key => {
                cold_path();
                TaskHandle {
                    serial: self.transient_serials.get(task),
                    transient: key - TaskHandle::TRANSIENT,
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, task: TaskId) {
        prefetch(
            self.rows
                .items()
                .as_ptr()
                .wrapping_add(task.0 as usize)
                .addr()
                + offset_of!(Task, slot),
        );
    }

    /// Notes that a drain has taken a task from its queue, and gives its item of the due list.
    #[inline(always)]
    pub(super) fn take_due(&mut self, task: TaskId, due: Location) -> Ranked {
        let row = &mut self[task];
        row.location = due;
        Ranked::new(row.order, task.index())
    }

    /// Empties `list`, whose tasks have nodes, and counts them once each.
    pub(super) fn count_distinct(&mut self, list: &mut Vec<TaskId>) -> usize {
        // Each is marked for a moment, by a location that it cannot have.
        let mut mark =
            |task: TaskId, with| core::mem::replace(&mut self[task].location, with) != with;
        let count = list
            .iter()
            .filter(|&&task| mark(task, Location::Nowhere))
            .count();
        list.drain(..)
            .for_each(|task| _ = mark(task, Location::Nodes));
        count
    }

    /// Sizes empty tables for this many tasks.
    pub(super) fn size_for(&mut self, count: usize) {
        self.rows.reserve(count, 0);
        self.live.size_for(count);
    }

    /// Adds a live task that waits nowhere.
    #[inline(always)]
    pub(super) fn insert(
        &mut self,
        handle: TaskHandle,
        machine: MachineId,
        order: Order,
    ) -> TaskId {
        let row = Task {
            key: handle.key(),
            link: 0,
            order,
            position: Position(0),
            slot: machine.slot,
            pool: machine.pool,
            location: Location::Nowhere,
            station: Station::new(Track::Pausable, ResumePoint::Update),
        };
        let (task, peak) = (self.rows.insert(row, 0), self.peak());
        self.live.insert(self.rows.items_mut(), task.index(), peak);
        if handle.is_transient() {
            self.transients += 1;
            self.transient_serials.set(task, handle.serial, peak);
        }
        task
    }

    #[inline(always)]
    fn unlist(&mut self, task: TaskId) {
        self.live.remove(self.rows.items_mut(), task.index());
        self[task].link = CANCELLED;
    }

    /// Stops it from counting as live, and queues its clean-up.
    pub(super) fn mark_cancelled(&mut self, task: TaskId) {
        self.unlist(task);
        let peak = self.peak();
        slab::push(&mut self.cancelled, task, peak);
    }

    pub(super) fn copy_from(&mut self, other: &Self) {
        let peak = other.peak();
        self.rows.copy_from(&other.rows, peak);
        self.live.copy_from(&other.live, peak);
        slab::copy(&mut self.cancelled, &other.cancelled, peak);
        self.latest = TaskHandle {
            serial: other.latest.serial,
            transient: other.latest.transient.max(self.latest.transient),
        };
        (self.cleaned, self.transients) = (other.cleaned, other.transients);
        (self.transient_serials).copy_from(&other.transient_serials, peak);
        self.stamps.copy_from(&other.stamps, peak);
    }
}

impl Kernel {
    /// The task that `handle` names, if it is live.
    #[inline]
    pub(crate) fn find(&self, handle: TaskHandle) -> Option<TaskId> {
        self.tasks.find(handle.key())
    }

    /// The range of the handles that it issues.
    #[inline]
    pub(crate) fn handle_range(&self) -> u64 {
        self.tasks.latest.range()
    }

    /// Moves on to `range`, unless it has issued a handle that lasts.
    pub(crate) fn set_handle_range(&mut self, range: u16) {
        let (latest, first) = (
            &mut self.tasks.latest,
            u64::from(range) << TaskHandle::COUNT_BITS,
        );
        if latest.serial == 0 {
            (latest.serial, latest.transient) = (first, latest.transient.max(first));
        }
    }

    #[inline]
    pub(crate) fn handle(&self, task: TaskId) -> TaskHandle {
        self.tasks.handle(task)
    }

    /// The default if no task is running.
    #[inline]
    pub(crate) fn current_handle(&self) -> TaskHandle {
        let task = self.current.task;
        match (task.0 as usize) < self.tasks.peak() {
            true => self.handle(task),
            false => TaskHandle::default(),
        }
    }

    #[inline]
    pub(crate) fn machine(&self, task: TaskId) -> MachineId {
        self.tasks[task].machine()
    }

    /// Says where a new task's machine has been put, before its first turn.
    #[inline]
    pub(crate) fn set_machine(&mut self, task: TaskId, machine: MachineId) {
        let task = &mut self.tasks[task];
        (task.pool, task.slot) = (machine.pool, machine.slot);
    }

    #[inline]
    pub(super) fn stamp(&self, task: TaskId) -> u64 {
        self.tasks.stamps.get(task)
    }

    #[inline(never)]
    pub(super) fn set_stamp(&mut self, task: TaskId, stamp: u64) {
        self.tasks.stamps.set(task, stamp, self.tasks.peak());
    }

    /// Zero if no task is running.
    #[inline]
    pub(crate) fn current_stamp(&self) -> u64 {
        self.stamp(self.current.task)
    }

    /// The half of a turn before an interlude sets none, since to a plugin both are one run.
    #[inline]
    pub(crate) fn set_current_stamp(&mut self, stamp: u64) {
        if self.current.wants_interlude {
            return;
        }
        let task = self.current.task;
        match self.tasks.stamps.get_mut(task) {
            Some(old) => *old = stamp,
            None if task == TaskId::NONE => {}
            None => self.set_stamp(task, stamp),
        }
    }

    pub(crate) fn running_count(&self) -> usize {
        self.tasks.live.len()
    }

    /// The live tasks in no order, and then the cancelled ones.
    pub(crate) fn all_tasks(&self) -> impl Iterator<Item = TaskId> {
        (self.tasks.live()).chain(self.tasks.cancelled().iter().copied())
    }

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
    pub(super) fn exempt(&mut self, task: TaskId) {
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
    pub(super) fn cancel_gathered(&mut self) -> usize {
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
