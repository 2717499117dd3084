//! The tasks that a drain has taken from its ready list and its timer wheels.

use super::tasks::TaskId;
use crate::base::slab::Id;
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
