//! Remembers where each saved state has gone, so that a load fits it once and not for every machine.

use alloc::vec::Vec;
use core::cell::RefCell;

use super::read::{Found, Held};
use super::{Compiled, Kind};

/// How to read a state that is just as it was saved.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    /// The tags of the machine's three records, which tell its function, its state and its locals.
    pub(super) tags: [u8; 3],
    /// Those of the function that reads it.
    pub(super) addresses: [usize; 2],
    pub(super) found: Found,
    pub(super) held: Held,
    /// That of its wait, if it has one.
    pub(super) kind: Option<Kind>,
}

/// In a bucket for each value of a byte, once there are any.
#[derive(Default)]
pub(super) struct Plans(RefCell<Vec<Vec<Plan>>>);

#[inline]
fn bucket([function, state, _]: [u8; 3]) -> usize {
    function.wrapping_mul(37).wrapping_add(state).into()
}

impl Plans {
    #[inline]
    pub(super) fn get(&self, tags: [u8; 3], compiled: Compiled) -> Option<Plan> {
        let is_it = |plan: &&Plan| plan.tags == tags && plan.addresses == compiled.addresses();
        self.0
            .borrow()
            .get(bucket(tags))?
            .iter()
            .find(is_it)
            .copied()
    }

    pub(super) fn add(&self, plan: Plan) {
        let mut buckets = self.0.borrow_mut();
        buckets.resize_with(1 << u8::BITS, Vec::new);
        buckets[bucket(plan.tags)].push(plan);
    }
}
