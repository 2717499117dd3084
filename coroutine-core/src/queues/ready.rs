//! The waiters of one point that need nothing but its next drain.

use alloc::vec::Vec;

use super::{Position, Waiter};
use crate::base::slab;

/// In no order.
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

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.waiters.clear();
    }

    pub(crate) fn copy_from(&mut self, other: &Self, peak: usize) {
        slab::copy(&mut self.waiters, &other.waiters, peak);
    }
}
