//! The tasks that a drain has taken from its ready list and its timer wheels.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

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

/// Each bucket of a wheel is sorted already, and a frame takes timers from only a few, so merging is
/// the common case. The standard merge sort would allocate.
pub(super) fn sort(due: &mut [Due], scratch: &mut Vec<Due>, load: usize) {
    const MOST_MERGED: usize = 4;

    let sorted_end = |due: &[Due], start: usize| {
        let descent = due[start..].windows(2).position(|pair| pair[0] > pair[1]);
        descent.map_or(due.len(), |at| start + at + 1)
    };
    slab::reserve(scratch, 1, load);
    let mut sorted = sorted_end(due, 0);
    for _ in 0..MOST_MERGED {
        if sorted == due.len() {
            return;
        }
        if sorted > scratch.capacity() {
            break;
        }
        let end = sorted_end(due, sorted);
        scratch.extend_from_slice(&due[..sorted]);
        let (mut left, mut right) = (0, sorted);
        while left < sorted && right < end {
            let from_right = due[right] < scratch[left];
            due[left + right - sorted] =
                select_unpredictable(from_right, due[right], scratch[left]);
            (left, right) = (
                left + usize::from(!from_right),
                right + usize::from(from_right),
            );
        }
        due[left + right - sorted..right].copy_from_slice(&scratch[left..]);
        scratch.clear();
        sorted = end;
    }
    due.sort_unstable();
}
