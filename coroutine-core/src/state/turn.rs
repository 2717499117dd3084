//! The turn of one coroutine, and how its combinators find their waits.
//!
//! A combinator stores only how many leaves each of its parts has, and the leaves stand in argument
//! order, nested combinators' included. So during a turn each part has a range of `before`. A part
//! with a due leaf goes on, and puts new leaves in `armed`; any other has its leaves moved across.

use alloc::vec::Vec;
use core::num::NonZeroU32;
use core::ops::Range;

use super::State;
use super::leaf::{Filed, Until};
use super::storage::{self, NONE};
use super::task::{Place, Task};
use crate::time::Unit;
use crate::wait::WaitKind;
use crate::{Ended, ResumePoint, Wait};

pub(crate) struct Turn {
    /// The coroutine that is running or cleaning up, or `NONE`. In a stretch it stays the first
    /// one: see [`State::running_row`].
    pub(crate) row: u32,
    /// The home point, outside a drain or a `start`.
    pub(crate) point: ResumePoint,
    /// The order of the wait that it came back from.
    pub(super) order: Option<u64>,
    /// The leaves that it had. Those that have been dealt with are `NONE`.
    pub(super) before: Vec<u32>,
    /// The range of `before` that belongs to the part that is running.
    pub(super) window: Range<usize>,
    /// The leaves that it will have.
    pub(super) armed: Vec<u32>,
}

impl Turn {
    pub(super) fn new(point: ResumePoint) -> Self {
        Self {
            row: NONE,
            point,
            order: None,
            before: Vec::new(),
            window: 0..0,
            armed: Vec::new(),
        }
    }
}

/// One combinator's way through its leaves, in one turn.
pub(crate) struct Walk {
    /// What is left of its range of `before`.
    rest: Range<usize>,
    /// Where its leaves begin in `armed`.
    mark: usize,
    begun: bool,
}

/// The ranges of a part that is running.
pub(crate) struct PartTurn {
    window: Range<usize>,
    mark: usize,
}

impl State {
    /// Begins the turn of a coroutine that is not resumed from a line.
    #[inline(always)]
    pub(crate) fn begin_turn(&mut self, row: u32, order: Option<u64>) {
        (self.turn.row, self.turn.order) = (row, order);
        let task = &mut self.tasks[row];
        let (has_leaves, first) = (task.is_at(Place::Leaves), task.position);
        task.put(Place::Nowhere, NONE);
        if has_leaves {
            self.gather_leaves(first);
        }
    }

    fn gather_leaves(&mut self, mut leaf: u32) {
        while leaf != NONE {
            storage::push(&mut self.turn.before, leaf, 16);
            leaf = self.leaves[leaf].sibling;
        }
        self.turn.window = 0..self.turn.before.len();
    }

    /// Ends the turn of a coroutine that has yielded `wait`, with which no stretch goes on.
    #[inline(always)]
    pub(crate) fn suspend(&mut self, wait: &Wait) {
        self.interrupt();
        // Timers are common enough to earn a short way through.
        let unit = match wait.kind {
            WaitKind::Scaled => Unit::Scaled,
            WaitKind::Ticks => Unit::Ticks,
            _ => return self.suspend_in_general(wait),
        };
        let row = self.turn.row;
        if wait.value == 0 || !self.tasks[row].keeps_normal_time() {
            return self.suspend_in_general(wait);
        }
        let (point, order) = (wait.point.unwrap_or(self.turn.point), self.take_orders(1));
        self.join_wheel(row, point, unit, wait.value, order);
        self.end_turn();
    }

    #[inline(never)]
    pub(super) fn suspend_in_general(&mut self, wait: &Wait) {
        let (row, wait) = (self.turn.row, *wait);
        if self.tasks[row].is(Task::LIVE) {
            let point = wait.point.unwrap_or(self.turn.point);
            let keeps_place = matches!(
                wait.kind,
                WaitKind::PollAgain | WaitKind::FutureAgain | WaitKind::PartsAgain
            );
            let kept = self
                .turn
                .order
                .filter(|_| keeps_place && point == self.turn.point);
            if let Some(parts) = self.armed_by(wait, 0) {
                let order = kept.unwrap_or_else(|| self.take_orders(1));
                for nth in parts.clone().rev() {
                    self.prepend_leaf(self.turn.armed[nth], order);
                }
                self.turn.armed.drain(parts);
            } else {
                self.enqueue(row, point, self.meaning(wait), kept);
            }
        }
        self.end_turn();
    }

    /// Drops the leaves that the turn has no more use for.
    #[inline(always)]
    pub(crate) fn end_turn(&mut self) {
        if !self.turn.before.is_empty() || !self.turn.armed.is_empty() {
            self.drop_turn_leaves();
        }
        self.turn.row = NONE;
    }

    #[inline(never)]
    fn drop_turn_leaves(&mut self) {
        self.drop_before(0..self.turn.before.len());
        self.drop_armed(0..self.turn.armed.len());
        self.turn.before.clear();
        self.turn.window = 0..0;
    }

    fn drop_before(&mut self, range: Range<usize>) {
        for nth in range {
            match core::mem::replace(&mut self.turn.before[nth], NONE) {
                NONE => {}
                leaf => self.remove_leaf(leaf),
            }
        }
    }

    fn drop_armed(&mut self, range: Range<usize>) {
        for nth in range.clone() {
            self.remove_leaf(self.turn.armed[nth]);
        }
        self.turn.armed.drain(range);
    }

    /// The range of `armed` that a combinator's wait stands for, if it lies at `mark` or beyond.
    /// A coroutine written by hand may return such a wait in a later turn, when it means nothing.
    #[inline]
    fn armed_by(&self, wait: Wait, mark: usize) -> Option<Range<usize>> {
        if !matches!(wait.kind, WaitKind::Parts | WaitKind::PartsAgain) {
            return None;
        }
        let start = usize::try_from(wait.value).ok()?;
        let end = start.checked_add(wait.index as usize)?;
        (mark <= start && start < end && end <= self.turn.armed.len()).then_some(start..end)
    }

    /// How the coroutine that the running part waited for ended.
    pub(crate) fn news(&self) -> Ended {
        let first = self.turn.before[self.turn.window.clone()].first();
        match first.and_then(|&leaf| self.leaves.items.get(leaf as usize)) {
            Some(leaf) => match leaf.until {
                Until::Ended(ended) => ended,
                _ => Ended::Unknown,
            },
            None => Ended::Unknown,
        }
    }

    /// Enters a combinator, which has `begun` if it has waited before.
    pub(crate) fn begin_walk(&mut self, begun: bool) -> Walk {
        self.interrupt();
        Walk {
            rest: if begun {
                self.turn.window.clone()
            } else {
                0..0
            },
            mark: self.turn.armed.len(),
            begun,
        }
    }

    /// Comes to a part with `count` leaves, and says whether it runs.
    ///
    /// One whose leaves are missing does. That is how a machine driven by hand goes on.
    pub(crate) fn begin_part(&mut self, walk: &mut Walk, count: u32) -> Option<PartTurn> {
        let start = walk.rest.start;
        let window = start..start + walk.rest.len().min(count as usize);
        walk.rest.start = window.end;
        let Turn { before, armed, .. } = &mut self.turn;
        let mine = &mut before[window.clone()];
        let asleep = |&leaf: &u32| leaf != NONE && self.leaves[leaf].filed != Filed::Due;
        if !mine.is_empty() && mine.iter().all(asleep) {
            for leaf in mine {
                storage::push(armed, core::mem::replace(leaf, NONE), 16);
            }
            return None;
        }
        let mark = armed.len();
        self.turn.window = window.clone();
        Some(PartTurn { window, mark })
    }

    /// Arms the wait that a part has yielded, if any, and says how many leaves it has now.
    ///
    /// They are filed at once, so that a later part can wake them in the same turn.
    pub(crate) fn end_part(&mut self, part: PartTurn, wait: Option<Wait>) -> NonZeroU32 {
        self.drop_before(part.window);
        let nested = wait.and_then(|wait| self.armed_by(wait, part.mark));
        let kept = nested.clone().unwrap_or(part.mark..part.mark);
        self.drop_armed(kept.end..self.turn.armed.len());
        self.drop_armed(part.mark..kept.start);
        if let Some(wait) = wait.filter(|_| nested.is_none() && self.turn.row != NONE) {
            let point = wait.point.unwrap_or(self.turn.point);
            let leaf = self.add_leaf(self.turn.row, point, self.meaning(wait), true);
            storage::push(&mut self.turn.armed, leaf, 16);
        }
        NonZeroU32::new(kept.len() as u32).unwrap_or(NonZeroU32::MIN)
    }

    /// The wait of a combinator that goes on.
    pub(crate) fn suspend_walk(&self, walk: Walk) -> Wait {
        let kind = match walk.begun {
            true => WaitKind::PartsAgain,
            false => WaitKind::Parts,
        };
        Wait {
            index: (self.turn.armed.len() - walk.mark) as u32,
            ..Wait::new(kind, walk.mark as u64)
        }
    }

    /// Drops the leaves of a combinator that has ended.
    pub(crate) fn end_walk(&mut self, walk: Walk) {
        self.drop_before(walk.rest);
        self.drop_armed(walk.mark..self.turn.armed.len());
    }
}
