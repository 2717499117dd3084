//! The order of one drain.
//!
//! Opening a drain fixes who is due. It then merges three sorted sources: the expired timers and
//! woken leaves, and the point's two lines, which it reads a [`Stretch`] at a time.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

use super::leaf::{Filed, Until};
use super::line::{Target, line_of};
use super::prefetch::Span;
use super::storage::{self, NONE};
use super::stretch::Stretch;
use super::task::Place;
use super::{LEAF, State, mover, wheel_of};
use crate::ResumePoint;
use crate::time::{Clock, Unit};

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(crate) struct Due {
    pub(crate) order: u64,
    /// A row. While the drain opens, it may be a timer's id.
    id: u32,
}

/// How far a drain has read one line.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    buffer: usize,
    run: usize,
    pub(super) position: u32,
    /// The buffer's length when the drain opened, since the buffer may be written again.
    len: u32,
}

#[derive(Default)]
pub(crate) struct Pass {
    /// The point that is being drained.
    pub(crate) point: Option<ResumePoint>,
    pub(super) due: Vec<Due>,
    scratch: Vec<Due>,
    next_due: usize,
    /// The rows in `due` still name the wheel that they have left: see [`State::mark_due`].
    unmarked: bool,
    /// No line has an entry left with an order below this, so earlier timers need not look.
    lines_from: u64,
    /// For the line of new waits, then that of kept ones.
    pub(super) cursors: [Cursor; 2],
    pub(super) stretch: Stretch,
}

impl State {
    /// Fixes who is due at `point`. Whatever is spawned or woken from now on is not.
    pub(crate) fn open_drain(&mut self, point: ResumePoint) {
        (self.pass.point, self.turn.point) = (Some(point), point);
        self.collect_timers(point);
        let has_leaves = !self.ready[point as usize].is_empty();
        self.collect_leaves(point);
        let due = &mut self.pass.due;
        sort(due, &mut self.pass.scratch);
        if has_leaves {
            due.dedup_by_key(|due| due.order);
        }
        self.pass.unmarked = true;
        for keeps_place in [false, true] {
            let writing = &mut self.writing[line_of(point, keeps_place)];
            let buffer = usize::from(*writing);
            *writing ^= 1;
            self.pass.cursors[usize::from(keeps_place)] = Cursor {
                buffer,
                run: 0,
                position: 0,
                len: self.buffers[buffer].entries.len() as u32,
            };
        }
    }

    /// Brings the rows of those that are due up to date, before a wait is taken from its queue.
    ///
    /// Each row is a cache miss, and a drain in which nothing is cancelled or paused is spared them.
    #[inline]
    pub(super) fn mark_due(&mut self) {
        if !core::mem::take(&mut self.pass.unmarked) {
            return;
        }
        let rest = self.pass.due.iter().zip(0..).skip(self.pass.next_due);
        for (due, position) in rest {
            let task = &mut self.tasks[due.id];
            if !task.is_at(Place::Leaves) {
                task.put(Place::Due, position);
            }
        }
    }

    fn collect_timers(&mut self, point: ResumePoint) {
        let (load, mut has_leaves) = (self.load(), false);
        for unit in Unit::ALL {
            self.wheels[usize::from(wheel_of(point, unit))].expire(
                self.time.read(Clock::of(point, unit)),
                |timer| {
                    let (order, id) = (timer.order, timer.id);
                    has_leaves |= id & LEAF != 0;
                    storage::push(&mut self.pass.due, Due { order, id }, load);
                },
                mover(&mut self.tasks, &mut self.leaves),
            );
        }
        if has_leaves {
            let mut due = core::mem::take(&mut self.pass.due);
            due.retain(|due| {
                if due.id & LEAF != 0 {
                    let leaf = &mut self.leaves[due.id & !LEAF];
                    (leaf.until, leaf.filed) = (Until::Tick, Filed::Nowhere);
                    self.file(due.id & !LEAF);
                }
                due.id & LEAF == 0
            });
            self.pass.due = due;
        }
    }

    fn collect_leaves(&mut self, point: ResumePoint) {
        let mut ready = core::mem::take(&mut self.ready[point as usize]);
        let (load, mut held_back) = (self.load(), 0);
        ready.retain(|&index| {
            let owes_tick = self.owes_tick(&self.leaves[index]);
            let leaf = &mut self.leaves[index];
            if owes_tick {
                leaf.position = held_back;
                held_back += 1;
            } else {
                leaf.filed = Filed::Due;
                let (order, id) = (leaf.order, leaf.row);
                storage::push(&mut self.pass.due, Due { order, id }, load);
            }
            owes_tick
        });
        self.ready[point as usize] = ready;
    }

    /// How many coroutines the drain has woken from timers and leaves.
    #[inline]
    pub(crate) fn woken(&self) -> usize {
        self.pass.due.len()
    }

    /// Fetches the row of one that is due later, and the machine of one whose row has come.
    #[inline(always)]
    pub(crate) fn prefetch_woken(&self, pools: &[Span]) {
        const AHEAD: usize = 16;

        let next = self.pass.next_due;
        if let Some([near, .., far]) = self.pass.due.get(next + AHEAD..next + 3 * AHEAD) {
            Span::of(&self.tasks.items).prefetch(far.id);
            let task = &self.tasks[near.id];
            if let Some(machines) = pools.get(usize::from(task.pool)) {
                machines.prefetch(task.slot);
            }
        }
    }

    pub(crate) fn close_drain(&mut self) {
        if let Some(point) = self.pass.point.take() {
            for keeps_place in [false, true] {
                let read = self.writing[line_of(point, keeps_place)] ^ 1;
                self.buffers[usize::from(read)].clear();
            }
        }
        self.pass.due.clear();
        self.pass.stretch = Stretch::default();
        (self.pass.next_due, self.pass.lines_from) = (0, 0);
        self.turn.point = self.time.home;
    }

    /// The order of the next entry of a line, or the greatest one if it has been read to its end.
    #[inline]
    fn next_order_in(&mut self, line: usize) -> u64 {
        let cursor = &mut self.pass.cursors[line];
        if cursor.position >= cursor.len {
            return u64::MAX;
        }
        let buffer = &self.buffers[cursor.buffer];
        while buffer.run_end(cursor.run) <= cursor.position {
            cursor.run += 1;
        }
        buffer.runs[cursor.run].order_at(cursor.position)
    }

    /// Begins the turn of whoever is next in the drain.
    #[inline(always)]
    pub(crate) fn next_turn(&mut self) -> Option<Target> {
        if let Some(&due) = self.pass.due.get(self.pass.next_due)
            && due.order < self.pass.lines_from
            && let Some(target) = self.take_due(due)
        {
            return Some(target);
        }
        self.restart_stretch().or_else(|| self.merge_next_turn())
    }

    fn merge_next_turn(&mut self) -> Option<Target> {
        let point = self.pass.point?;
        loop {
            let (new, kept) = (self.next_order_in(0), self.next_order_in(1));
            self.pass.lines_from = new.min(kept);
            let due = self.pass.due.get(self.pass.next_due).copied();
            let due_order = due.map_or(u64::MAX, |due| due.order);
            let target = if due_order <= new.min(kept) {
                self.take_due(due?)
            } else if new <= kept {
                self.take_from_line(point, 0, due_order.min(kept))
            } else {
                self.take_from_line(point, 1, due_order.min(new))
            };
            if target.is_some() {
                return target;
            }
        }
    }

    #[inline(always)]
    fn take_due(&mut self, Due { order, id: row }: Due) -> Option<Target> {
        self.pass.next_due += 1;
        let task = &self.tasks[row];
        let target = Target::of(task);
        // It may have been cancelled or paused since, and its row may even have a new tenant.
        let is_plain = match self.pass.unmarked {
            true => !task.is_at(Place::Leaves),
            false => task.is_at(Place::Due),
        };
        if !is_plain {
            return self.take_due_leaves(row, order).then_some(target);
        }
        self.begin_turn(row, Some(order));
        Some(target)
    }

    #[inline(never)]
    fn take_due_leaves(&mut self, row: u32, order: u64) -> bool {
        let task = &self.tasks[row];
        let is_due = |leaf| self.leaves[leaf].filed == Filed::Due;
        let any_due = task.is_at(Place::Leaves) && self.chain(task.position).any(is_due);
        if any_due {
            self.begin_turn(row, Some(order));
        }
        any_due
    }

    /// Goes on in a line, with entries whose order is below `limit`.
    #[inline]
    fn take_from_line(&mut self, point: ResumePoint, line: usize, limit: u64) -> Option<Target> {
        let cursor = self.pass.cursors[line];
        let buffer = &self.buffers[cursor.buffer];
        let (run, start) = (buffer.runs[cursor.run], cursor.position);
        let order = run.order_at(start);
        // Two sources show the same order only if one of them has a gap there.
        let most = u64::from(buffer.run_end(cursor.run) - start);
        let end = start + (limit - order).clamp(1, most) as u32;
        if run.until != Until::Drain && run.made == self.tick(point) {
            self.pass.cursors[line].position = end;
            self.carry_over(cursor.buffer, start..end, run, line_of(point, true));
            return None;
        }
        let entry = buffer.entries[start as usize];
        if entry.row == NONE {
            self.pass.cursors[line].position += 1;
            return None;
        }
        self.pass.stretch = Stretch::new(line, cursor.buffer, start..end, order);
        self.turn.row = entry.row;
        Some(entry.target)
    }
}

/// Sorts by order. Each bucket of a wheel is nearly always sorted already, and a frame takes timers
/// from only a few, so merging is the common case. The standard merge sort would allocate.
fn sort(due: &mut Vec<Due>, scratch: &mut Vec<Due>) {
    const MOST_MERGED: usize = 4;

    let sorted_end = |due: &[Due], start: usize| {
        let mut pairs = due[start..].windows(2);
        let descent = pairs.position(|pair| pair[0].order > pair[1].order);
        descent.map_or(due.len(), |at| start + at + 1)
    };
    scratch.clear();
    scratch.reserve_exact(due.capacity().min(4 * storage::SMALL));
    let mut sorted = sorted_end(due, 0);
    for _ in 0..MOST_MERGED {
        if sorted == due.len() {
            return;
        }
        if sorted > scratch.capacity() {
            break;
        }
        let end = sorted_end(due, sorted);
        scratch.clear();
        scratch.extend_from_slice(&due[..sorted]);
        let (mut left, mut right) = (0, sorted);
        while left < sorted && right < end {
            let from_right = due[right].order < scratch[left].order;
            let next = *select_unpredictable(from_right, &due[right], &scratch[left]);
            due[left + right - sorted] = next;
            (left, right) = (
                left + usize::from(!from_right),
                right + usize::from(from_right),
            );
        }
        due[left + right - sorted..right].copy_from_slice(&scratch[left..]);
        sorted = end;
    }
    due.sort_unstable_by_key(|due| due.order);
}
