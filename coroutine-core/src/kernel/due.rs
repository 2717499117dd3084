//! The tasks that a drain has taken from its ready list and its timer wheels.

use alloc::vec::Vec;

use super::tasks::TaskId;
use crate::base::slab::{self, Id};
use crate::queues::Order;

/// A task and its order, in one number that sorts by the order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Due(u64);

impl Due {
    #[inline(always)]
    pub(super) fn new(order: Order, task: TaskId) -> Self {
        Self(u64::from(order) << 32 | u64::from(task.index()))
    }

    #[inline(always)]
    pub(super) fn order(self) -> Order {
        (self.0 >> 32) as Order
    }

    #[inline(always)]
    pub(super) fn task(self) -> TaskId {
        TaskId::new(self.0 as u32)
    }
}

/// Sorts by order. Those that are due together have orders close to each other, so a radix sort
/// needs few passes, and has no branch to mispredict.
#[inline(never)]
pub(super) fn sort(due: &mut Vec<Due>, spare: &mut Vec<Due>, load: usize) {
    const FEW: usize = 96;

    // Reserved even if it is not needed now, since the first long list may come late.
    slab::reserve(spare, 1, load);
    if due.len() <= FEW || due.is_sorted() {
        return due.sort_unstable();
    }
    let orders = due.iter().map(|due| due.order());
    let (least, most) = orders.fold((Order::MAX, 0), |(a, b), it| (a.min(it), b.max(it)));
    slab::reserve(spare, due.len(), load);
    spare.resize(due.len(), due[0]);
    for shift in (0..Order::BITS - (most - least).leading_zeros()).step_by(8) {
        let digit = |due: Due| usize::from(((due.order() - least) >> shift) as u8);
        let (mut places, mut place) = ([0_u32; 256], 0);
        due.iter().for_each(|&due| places[digit(due)] += 1);
        for count in &mut places {
            place += core::mem::replace(count, place);
        }
        for &due in &*due {
            spare[places[digit(due)] as usize] = due;
            places[digit(due)] += 1;
        }
        core::mem::swap(due, spare);
    }
}
