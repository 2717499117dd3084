//! Resuming a line in place.
//!
//! Neighbours in a line that all yield the same wait again form a *stretch*. Nothing is written
//! for them one by one: they rejoin the line together when it ends. Until then the task table is
//! out of date for them, so whatever changes the queues calls [`State::interrupt`] first.

use core::ops::Range;

use super::State;
use super::leaf::Until;
use super::line::{Entry, Run, Target};
use super::storage::NONE;
use super::task::Place;
use crate::Wait;
use crate::wait::WaitKind;

pub(super) struct Stretch {
    buffer: usize,
    /// The entries `start..position` have been resumed, and the one at `position` is running.
    start: u32,
    position: u32,
    /// How far it may go. Zero when there is no stretch.
    end: usize,
    /// The same, but kept when it is interrupted, since nobody else's turn comes before that.
    limit: u32,
    /// The order of the entry at `start`.
    order: u64,
    /// The wait that it goes on with.
    again: WaitKind,
}

impl Stretch {
    /// `line` is 0 for that of new waits, and 1 for that of kept ones.
    #[inline]
    pub(super) fn new(line: usize, buffer: usize, entries: Range<u32>, order: u64) -> Self {
        Self {
            buffer,
            start: entries.start,
            position: entries.start,
            end: entries.end as usize,
            limit: entries.end,
            order,
            again: [WaitKind::NextTick, WaitKind::PollAgain][line],
        }
    }
}

impl Default for Stretch {
    fn default() -> Self {
        Self::new(0, 0, 0..0, 0)
    }
}

/// A copy of a stretch's place in its line, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub(crate) struct Stride {
    buffer: usize,
    position: usize,
}

impl State {
    /// Whether `wait` is the one that the stretch goes on with.
    #[inline(always)]
    pub(crate) fn stretches(&self, wait: &Wait) -> bool {
        wait.kind as u8 == self.pass.stretch.again as u8
            && match wait.point {
                None => true,
                Some(point) => point as u8 == self.turn.point as u8,
            }
    }

    /// The coroutine that is running or cleaning up, or `NONE`.
    #[inline]
    pub(crate) fn running_row(&self) -> u32 {
        let Stride { buffer, position } = self.stride();
        match self.pass.stretch.end {
            0 => self.turn.row,
            _ => self.buffers[buffer].entries[position].row,
        }
    }

    /// Where the stretch is. If there is none, it leads nowhere.
    #[inline(always)]
    pub(crate) fn stride(&self) -> Stride {
        Stride {
            buffer: self.pass.stretch.buffer % 16,
            position: self.pass.stretch.position as usize,
        }
    }

    /// The same, with a check that lets a loop over [`advance_in`](Self::advance_in) drop its own.
    #[inline(always)]
    pub(crate) fn checked_stride(&self) -> Stride {
        let stride = self.stride();
        assert!(self.pass.stretch.end <= self.buffers[stride.buffer].entries.len());
        stride
    }

    /// The next entry of the line, which may be a gap or lie beyond the stretch.
    #[inline(always)]
    pub(crate) fn peek(&self, stride: Stride) -> &Target {
        match self.buffers[stride.buffer].entries.get(stride.position + 1) {
            Some(entry) => &entry.target,
            None => &Entry::GAP.target,
        }
    }

    /// Begins the turn of the stretch's next entry, and says whether it has one.
    #[inline(always)]
    pub(crate) fn advance(&mut self, stride: &mut Stride) -> bool {
        let goes_on = stride.position + 1 < self.pass.stretch.end;
        if goes_on {
            stride.position += 1;
            self.pass.stretch.position = stride.position as u32;
        }
        goes_on
    }

    /// The same if that entry is of `pool`, and gives its slot.
    #[inline(always)]
    pub(crate) fn advance_in(&mut self, pool: u16, stride: &mut Stride) -> Option<u32> {
        let entries = &self.buffers[stride.buffer].entries;
        let next = entries[..self.pass.stretch.end].get(stride.position + 1)?;
        let slot = next.target.slot;
        (next.target.pool == pool && self.advance(stride)).then_some(slot)
    }

    /// Begins a stretch with what an interrupted one has left, and the turn of its first entry.
    #[inline(always)]
    pub(super) fn restart_stretch(&mut self) -> Option<Target> {
        let stretch = &mut self.pass.stretch;
        let next = stretch.position + 1;
        if next >= stretch.limit {
            return None;
        }
        let entry = &self.buffers[stretch.buffer % 16].entries[next as usize];
        if entry.row == NONE {
            stretch.limit = 0;
            return None;
        }
        stretch.order += u64::from(next - stretch.start);
        (stretch.start, stretch.position) = (next, next);
        stretch.end = stretch.limit as usize;
        self.turn.row = entry.row;
        Some(entry.target)
    }

    /// Ends the turn of a coroutine whose wait [`stretches`](Self::stretches), and any stretch.
    pub(crate) fn suspend_again(&mut self) {
        if self.pass.stretch.end == 0 {
            return self.suspend_in_general(&Wait::new(self.pass.stretch.again, 0));
        }
        self.end_stretch(self.pass.stretch.position + 1);
        self.turn.row = NONE;
    }

    /// Ends the stretch before the running coroutine, and brings the task table up to date.
    #[inline]
    pub(crate) fn interrupt(&mut self) {
        let stretch = &self.pass.stretch;
        if stretch.end == 0 {
            return;
        }
        self.turn.row = self.running_row();
        self.turn.order = Some(stretch.order + u64::from(stretch.position - stretch.start));
        self.end_stretch(stretch.position);
        if self.turn.row != NONE {
            self.tasks[self.turn.row].put(Place::Nowhere, NONE);
        }
    }

    #[inline]
    fn end_stretch(&mut self, end: u32) {
        let stretch = &mut self.pass.stretch;
        stretch.end = 0;
        let keeps_place = stretch.again == WaitKind::PollAgain;
        self.pass.cursors[usize::from(keeps_place)].position = stretch.position + 1;
        if stretch.start < end {
            self.rejoin_stretch(end, keeps_place);
        }
    }

    fn rejoin_stretch(&mut self, end: u32, keeps_place: bool) {
        let Stretch {
            buffer,
            start,
            order,
            ..
        } = self.pass.stretch;
        let (order, until) = match keeps_place {
            true => (order, Until::Poll),
            false => (self.take_orders(end - start), Until::Tick),
        };
        let run = Run {
            order,
            start,
            made: self.tick(self.turn.point),
            until,
        };
        self.rejoin_line(buffer as u8, start..end, run);
    }
}
