//! The task table: a row for each coroutine, from its spawn until its machine is dropped.

use alloc::vec::Vec;

use super::State;
use super::leaf::{Key, Until};
use super::storage::{self, Linked, NONE};
use crate::{Ended, Owner, ResumePoint, TaskHandle};

#[derive(Clone, Copy)]
pub(crate) struct Task {
    /// That of its handle, or 0 in a free row.
    pub(crate) serial: u64,
    /// Where its machine is, within the pool `pool`.
    pub(crate) slot: u32,
    /// Its meaning depends on [`Place`]. In a free row it is the next free row.
    pub(crate) position: u32,
    /// Its index in `State::extras`, if it has an owner or clocks of its own.
    pub(crate) extra: u32,
    pub(crate) pool: u16,
    place: u8,
    flags: u8,
}

const _: () = assert!(size_of::<Task>() == 24);

/// Which queue holds a coroutine's wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// It is running, or has been cancelled.
    Nowhere,
    /// `position` is its first leaf.
    Leaves,
    /// Its timer has expired for the drain under way. `position` is its index in `Pass::due`.
    /// Until [`State::mark_due`], the row says `Wheel` instead.
    Due,
    /// `position` is its entry in that line.
    Line(u8),
    /// `position` is its timer in that wheel.
    Wheel(u8),
}

impl Task {
    /// It has not ended or been cancelled.
    pub(crate) const LIVE: u8 = 1;
    /// Paused by its handle.
    pub(crate) const PAUSED: u8 = 1 << 1;
    /// Its `OwnClocks` are paused, by its handle or by its owner.
    pub(crate) const FROZEN: u8 = 1 << 2;
    /// Its `OwnClocks` have a scale other than one.
    pub(crate) const SCALED: u8 = 1 << 3;
    pub(crate) const TRANSIENT: u8 = 1 << 4;
    /// Someone has waited for its end, and may still. Only saves a look-up.
    pub(crate) const WATCHED: u8 = 1 << 5;
    pub(crate) const OWNED: u8 = 1 << 6;
    /// Set only inside `State::wake`, to count each coroutine once.
    pub(crate) const COUNTED: u8 = 1 << 7;

    /// A live coroutine with no owner, which waits nowhere yet.
    #[inline]
    pub(crate) fn new(serial: u64, pool: u16, slot: u32) -> Self {
        Self {
            serial,
            slot,
            position: NONE,
            extra: NONE,
            pool,
            place: 0,
            flags: Self::LIVE,
        }
    }

    /// Whether any of `flags` is set.
    #[inline(always)]
    pub(crate) fn is(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    /// Whether it is live, and neither paused nor scaled.
    #[inline(always)]
    pub(crate) fn keeps_normal_time(&self) -> bool {
        self.flags & (Self::LIVE | Self::FROZEN | Self::SCALED) == Self::LIVE
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, flag: u8, on: bool) {
        self.flags = self.flags & !flag | if on { flag } else { 0 };
    }

    #[inline(always)]
    pub(crate) fn place(&self) -> Place {
        match self.place {
            0 => Place::Nowhere,
            1 => Place::Leaves,
            2 => Place::Due,
            line @ ..32 => Place::Line(line % 16),
            wheel => Place::Wheel(wheel % 16),
        }
    }

    #[inline(always)]
    pub(crate) fn is_at(&self, place: Place) -> bool {
        self.place == place.code()
    }

    #[inline(always)]
    pub(crate) fn put(&mut self, place: Place, position: u32) {
        (self.place, self.position) = (place.code(), position);
    }
}

impl Place {
    #[inline(always)]
    fn code(self) -> u8 {
        match self {
            Self::Nowhere => 0,
            Self::Leaves => 1,
            Self::Due => 2,
            Self::Line(line) => 16 + line,
            Self::Wheel(wheel) => 32 + wheel,
        }
    }
}

impl Linked for Task {
    #[inline(always)]
    fn link(&mut self) -> &mut u32 {
        &mut self.position
    }
}

/// Which slots of one pool are taken. No behaviour depends on which slot a machine gets.
#[derive(Default)]
pub(crate) struct Slots {
    /// Every slot below this is taken or in `free`.
    pub(crate) len: u32,
    pub(crate) free: Vec<u32>,
}

impl State {
    /// The row of a coroutine that is running.
    #[inline]
    pub(crate) fn find(&self, handle: TaskHandle) -> Option<u32> {
        let task = self.tasks.items.get(handle.row as usize)?;
        (task.serial == handle.serial && task.is(Task::LIVE)).then_some(handle.row)
    }

    #[inline]
    pub(crate) fn handle(&self, row: u32) -> TaskHandle {
        let serial = self.tasks[row].serial;
        TaskHandle { serial, row }
    }

    /// The rows of the live coroutines, in spawn order.
    pub(crate) fn live_rows(&self) -> Vec<u32> {
        let rows = 0..self.tasks.items.len() as u32;
        let mut rows: Vec<_> = rows.filter(|&row| self.tasks[row].is(Task::LIVE)).collect();
        rows.sort_unstable_by_key(|&row| self.tasks[row].serial);
        rows
    }

    /// A slot of `pool` for a new machine: a free one, or the one just past the end.
    #[inline]
    pub(crate) fn take_slot(&mut self, pool: u16) -> u32 {
        if self.slots.len() <= pool.into() {
            self.slots
                .resize_with(usize::from(pool) + 1, Slots::default);
        }
        let slots = &mut self.slots[usize::from(pool)];
        slots.free.pop().unwrap_or_else(|| {
            slots.len += 1;
            slots.len - 1
        })
    }

    /// Adds a coroutine that waits nowhere yet. The caller puts its machine in the slot.
    #[inline]
    pub(crate) fn admit(&mut self, pool: u16, owner: Option<Owner>, transient: bool) -> u32 {
        self.spawned = self.spawned.wrapping_add(1).max(1);
        let mut task = Task::new(self.spawned, pool, self.take_slot(pool));
        task.set(Task::TRANSIENT, transient);
        let row = self.tasks.insert(task, 0);
        self.running += 1;
        self.transient += usize::from(transient);
        if let Some(owner) = owner {
            self.join_owner(row, owner);
        }
        row
    }

    /// Stops it from counting as running, and wakes those that wait for that.
    #[inline]
    pub(crate) fn end(&mut self, row: u32, ended: Ended) {
        let task = &mut self.tasks[row];
        task.set(Task::LIVE, false);
        let task = *task;
        self.running -= 1;
        if !task.is_at(Place::Nowhere) {
            self.dequeue(row);
        }
        if task.is(Task::OWNED) {
            self.leave_owner(row);
        }
        if task.is(Task::WATCHED) {
            self.wake(Key::Task(row), Until::Ended(ended));
        }
    }

    pub(crate) fn cancel(&mut self, row: u32) {
        self.interrupt();
        self.end(row, Ended::Cancelled);
        if self.cleanups.len() == self.cleanups.capacity() {
            self.cleanups.reserve(self.load().min(storage::SMALL));
        }
        self.cleanups.push_back(row);
    }

    /// Cancels every live coroutine, to clean up in spawn order.
    pub(crate) fn cancel_all(&mut self) {
        let earlier = self.cleanups.len();
        for row in 0..self.tasks.items.len() as u32 {
            if self.tasks[row].is(Task::LIVE) {
                self.cancel(row);
            }
        }
        self.cleanups.make_contiguous()[earlier..]
            .sort_unstable_by_key(|&row| self.tasks[row].serial);
    }

    /// Frees the row and the slot of a coroutine that has ended, once its machine is dropped.
    #[inline]
    pub(crate) fn release(&mut self, row: u32) {
        let task = self.tasks[row];
        let slots = &mut self.slots[usize::from(task.pool)];
        storage::push(&mut slots.free, task.slot, slots.len as usize);
        self.transient -= usize::from(task.is(Task::TRANSIENT));
        if task.extra != NONE {
            self.release_extra(task.extra);
        }
        let task = &mut self.tasks[row];
        (task.serial, task.flags) = (0, 0);
        self.tasks.remove(row);
    }

    /// Ends the transient coroutines as if cancelled, but with no clean-up. A snapshot or a save
    /// does this to its copy. `discard(pool, slot)` is told of each machine that is left out.
    pub(crate) fn forget_transient(&mut self, mut discard: impl FnMut(u16, u32)) {
        if self.transient == 0 {
            return;
        }
        let tasks = &self.tasks;
        self.cleanups.retain(|&row| !tasks[row].is(Task::TRANSIENT));
        for row in 0..self.tasks.items.len() as u32 {
            let task = self.tasks[row];
            if task.is(Task::TRANSIENT) {
                if task.is(Task::LIVE) {
                    self.end(row, Ended::Cancelled);
                }
                self.release(row);
                discard(task.pool, task.slot);
            }
        }
    }

    pub(crate) fn waiting_count(&self, point: ResumePoint) -> usize {
        let waits_there = |task: &&Task| match task.place() {
            Place::Nowhere | Place::Due => false,
            Place::Line(line) => super::line::point_of(line) == point,
            Place::Wheel(wheel) => super::wheel_kind(wheel).0 == point,
            Place::Leaves => self
                .chain(task.position)
                .any(|leaf| self.leaves[leaf].point == point),
        };
        self.tasks.items.iter().filter(waits_there).count()
    }
}
