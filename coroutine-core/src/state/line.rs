//! The coroutines that wait for the next tick or drain, in order.
//!
//! Each point has two lines, each sorted by order: one for new waits, and one for waits that keep
//! an older place, such as conditions that have failed a test. Each line has two buffers. A drain
//! reads one and writes the other, and if nothing disturbed the line it simply keeps the first.

use alloc::vec::Vec;
use core::ops::Range;

use super::State;
use super::leaf::Until;
use super::storage::{self, NONE, SMALL};
use super::task::{Place, Task};
use crate::ResumePoint;

/// All that a drain needs to resume a coroutine, so that it need not visit the task table.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// `NONE` once the coroutine has left the line.
    pub(crate) row: u32,
    pub(crate) target: Target,
}

impl Entry {
    pub(super) const GAP: Self = Self {
        row: NONE,
        target: Target {
            slot: NONE,
            pool: Target::NO_POOL,
            owned: false,
        },
    };
}

/// Where a machine is. It fits a register, since it is passed at each change of type.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub(crate) slot: u32,
    pub(crate) pool: u16,
    pub(crate) owned: bool,
}

impl Target {
    /// No pool has this number, so a gap ends a run of one type with no test of its own.
    pub(crate) const NO_POOL: u16 = u16::MAX;

    #[inline]
    pub(crate) fn of(task: &Task) -> Self {
        Self {
            slot: task.slot,
            pool: task.pool,
            owned: task.is(Task::OWNED),
        }
    }
}

/// Neighbouring entries with the same wait and consecutive orders. It lasts until the next run.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    /// That of its first entry.
    pub(crate) order: u64,
    pub(crate) start: u32,
    /// The low bits of the tick in which the wait was made.
    pub(crate) made: u32,
    /// `Tick`, `Poll` or `Drain`.
    pub(crate) until: Until,
}

impl Run {
    #[inline]
    pub(crate) fn order_at(&self, position: u32) -> u64 {
        self.order + u64::from(position - self.start)
    }
}

#[derive(Default)]
pub(crate) struct Buffer {
    pub(crate) entries: Vec<Entry>,
    pub(crate) runs: Vec<Run>,
    gaps: usize,
}

impl Buffer {
    pub(crate) fn run_at(&self, position: u32) -> Run {
        self.runs[self.runs.partition_point(|run| run.start <= position) - 1]
    }

    #[inline]
    pub(crate) fn run_end(&self, run: usize) -> u32 {
        let next = self.runs.get(run + 1);
        next.map_or(self.entries.len() as u32, |next| next.start)
    }

    #[inline]
    pub(crate) fn remove(&mut self, position: u32) {
        self.entries[position as usize] = Entry::GAP;
        self.gaps += 1;
    }

    pub(crate) fn clear(&mut self) {
        self.entries.clear();
        self.runs.clear();
        self.gaps = 0;
    }

    /// Says what the entries that are pushed next wait for. `run.start` is ignored.
    #[inline]
    fn begin_run(&mut self, run: Run, load: usize) {
        let start = self.entries.len() as u32;
        let goes_on = |last: &Run| {
            (last.order_at(start), last.made, last.until) == (run.order, run.made, run.until)
        };
        if !self.runs.last().is_some_and(goes_on) {
            storage::push(&mut self.runs, Run { start, ..run }, load);
        }
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        storage::copy(&mut self.entries, &other.entries);
        storage::copy(&mut self.runs, &other.runs);
        self.gaps = other.gaps;
    }
}

/// An index into `State::writing`. Line `n` has the buffers `2 * n` and `2 * n + 1`.
#[inline]
pub(crate) fn line_of(point: ResumePoint, keeps_place: bool) -> usize {
    2 * point as usize + usize::from(keeps_place)
}

pub(crate) fn point_of(buffer: u8) -> ResumePoint {
    ResumePoint::ALL[usize::from(buffer / 4)]
}

impl State {
    /// Puts a coroutine at the back of a line, whose orders must all be below that of `run`.
    #[inline(always)]
    pub(super) fn join_line(&mut self, line: usize, row: u32, run: Run) {
        let buffer = &self.buffers[usize::from(self.writing[line])];
        if buffer.entries.len() == buffer.entries.capacity() {
            self.make_room_in_line(line, 1);
        }
        let (index, load) = (self.writing[line], self.load());
        let (buffer, task) = (&mut self.buffers[usize::from(index)], &mut self.tasks[row]);
        buffer.begin_run(run, load);
        task.put(Place::Line(index), buffer.entries.len() as u32);
        let target = Target::of(task);
        buffer.entries.push(Entry { row, target });
    }

    #[cold]
    fn make_room_in_line(&mut self, line: usize, more: usize) {
        let index = self.writing[line];
        let buffer = &self.buffers[usize::from(index)];
        let (len, load) = (buffer.entries.len(), self.load());
        // A point that is never drained would otherwise keep the gaps of its cancelled waits.
        if buffer.gaps > len / 2 && self.pass.point != Some(point_of(index)) {
            return self.close_gaps(line);
        }
        let twin = self.buffers[usize::from(index ^ 1)].entries.capacity();
        let entries = &mut self.buffers[usize::from(index)].entries;
        if twin >= len + more {
            entries.reserve_exact(twin - len);
        } else {
            storage::grow(entries, len + more, load);
        }
        // Which buffer meets the peak is chance, so both are made ready for it.
        let room = entries.capacity().min(SMALL);
        let twin = &mut self.buffers[usize::from(index ^ 1)];
        twin.entries
            .reserve_exact(room.saturating_sub(twin.entries.len()));
        twin.runs
            .reserve_exact(room.saturating_sub(twin.runs.len()));
    }

    fn close_gaps(&mut self, line: usize) {
        let from = usize::from(self.writing[line]);
        self.writing[line] ^= 1;
        for index in 0..self.buffers[from].runs.len() {
            let buffer = &self.buffers[from];
            let run = buffer.runs[index];
            self.carry_over(from, run.start..buffer.run_end(index), run, line);
        }
        self.buffers[from].clear();
    }

    /// Moves entries of one run to `line`, with their waits and orders as they are.
    pub(super) fn carry_over(&mut self, from: usize, range: Range<u32>, run: Run, line: usize) {
        for position in range {
            let row = self.buffers[from].entries[position as usize].row;
            if row != NONE {
                let order = run.order_at(position);
                self.join_line(line, row, Run { order, ..run });
            }
        }
    }

    /// Moves entries with no gaps among them, from a buffer being read to its line, as one run.
    pub(super) fn rejoin_line(&mut self, from: u8, range: Range<u32>, run: Run) {
        let (line, load) = (usize::from(from / 2), self.load());
        let (range, to) = (range.start as usize..range.end as usize, from ^ 1);
        let target = &self.buffers[usize::from(to)].entries;
        if target.is_empty() && range.len() == self.buffers[usize::from(from)].entries.len() {
            self.writing[line] = from;
            let source = &mut self.buffers[usize::from(from)];
            source.runs.clear();
            return source.runs.push(Run { start: 0, ..run });
        }
        if target.capacity() - target.len() < range.len() {
            self.make_room_in_line(line, range.len());
        }
        let Ok([source, target]) = self.buffers.get_disjoint_mut([from, to].map(usize::from))
        else {
            unreachable!("a line has two buffers");
        };
        target.begin_run(run, load);
        let (moved, tasks) = (&source.entries[range], &mut self.tasks.items[..]);
        for (entry, position) in moved.iter().zip(target.entries.len() as u32..) {
            tasks[entry.row as usize].put(Place::Line(to), position);
        }
        target.entries.extend_from_slice(moved);
    }
}
