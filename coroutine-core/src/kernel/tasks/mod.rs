//! The task table: a row for each coroutine, from its spawn until its machine is dropped.

mod life;

use alloc::vec::Vec;
use core::mem::offset_of;
use core::ops::{Index, IndexMut};

use super::Kernel;
use super::stations::{Station, Track};
use super::waits::Location;
use crate::base::hints::{cold_path, prefetch};
use crate::base::id::{MachineId, PoolId, TaskHandle};
use crate::base::index::{self, Keyed};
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
}
