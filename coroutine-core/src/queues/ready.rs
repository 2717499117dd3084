//! The waiters of one point that need nothing but its next drain, or the first of a new tick.

use alloc::vec::Vec;

use super::{Position, Waiter};
use crate::base::slab;

/// A list of waiters, in no order.
#[derive(Default)]
pub(crate) struct ReadyList {
    waiters: Vec<Waiter>,
}

impl ReadyList {
    #[inline]
    pub(crate) fn waiters(&self) -> &[Waiter] {
        &self.waiters
    }

    #[inline]
    pub(crate) fn push(&mut self, waiter: Waiter, peak: usize) -> Position {
        Position(slab::push(&mut self.waiters, waiter, peak))
    }

    pub(crate) fn remove(&mut self, position: Position, moved: impl FnOnce(Waiter, Position)) {
        self.waiters.swap_remove(position.0 as usize);
        if let Some(&filler) = self.waiters.get(position.0 as usize) {
            moved(filler, position);
        }
    }

    /// Keeps those for which `stays` says so. That is told where each would lie.
    #[inline(always)]
    pub(crate) fn retain(&mut self, mut stays: impl FnMut(Waiter, Position) -> bool) {
        let (waiters, mut kept) = (&mut self.waiters[..], 0);
        for at in 0..waiters.len() {
            if stays(waiters[at], Position(kept as u32)) {
                waiters[kept] = waiters[at];
                kept += 1;
            }
        }
        self.waiters.truncate(kept);
    }

    pub(crate) fn copy_from(&mut self, other: &Self, peak: usize) {
        slab::copy(&mut self.waiters, &other.waiters, peak);
    }
}
