//! Polls that are skipped until they are woken.
//!
//! A *dozing* wait is a leaf whose goal is [`Goal::Poll`], with a token for its value. It keeps the
//! order of a poll, and an image shows it as one. Like a wait for a signal, it owes only the tick in
//! which it was first made. So waking it for nothing changes no result.

use alloc::vec::Vec;

use super::Kernel;
use super::goal::Goal;
use super::nodes::NodeId;
use super::tasks::TaskId;
use super::wakes::leaf_of;
use crate::queues::{Order, Topic};

/// Tells cheaply that no dozing wait has its place in the rest of a drain.
#[derive(Default)]
pub(super) struct Dozers {
    /// No dozing wait has a later order.
    latest: Option<Order>,
    /// Whether one has been filed for a task that may yet take a new order.
    is_unsettled: bool,
}

impl Dozers {
    pub(super) fn file(&mut self, order: Order) {
        (self.latest, self.is_unsettled) = (self.latest.max(Some(order)), true);
    }

    /// The task whose turn is ending has this order from now on.
    #[inline]
    pub(super) fn settle(&mut self, order: Order) {
        if core::mem::take(&mut self.is_unsettled) {
            self.latest = self.latest.max(Some(order));
        }
    }
}

impl Kernel {
    /// Has the waits that doze on `token` polled again, in this drain if their place is still to come.
    pub(crate) fn wake_dozers(&mut self, token: u64) {
        if let Some(mut list) = self.waiters.take_list(Topic::Doze, token) {
            while let Some(waiters) = self.waiters.take_next(&mut list) {
                waiters.for_each(|waiter| self.wake_dozer(leaf_of(waiter)));
            }
        }
    }

    /// For a kernel that has been copied from another, whose tokens may mean nothing here.
    pub(crate) fn wake_all_dozers(&mut self) {
        for token in Vec::from_iter(self.waiters.keys(Topic::Doze)) {
            self.wake_dozers(token);
        }
        self.dozers = Dozers::default();
    }

    /// False only if no wait that is woken now would be polled in the drain under way, or in an extra
    /// frame of a skip.
    #[inline]
    pub(crate) fn has_dozers_ahead(&self) -> bool {
        (self.dozers.latest)
            .is_some_and(|latest| self.drain.is_ahead(latest) || self.families.skip_root.is_some())
    }

    fn wake_dozer(&mut self, leaf: NodeId) {
        let task = self.nodes[leaf].task;
        if self.drain.stations.has(self.nodes[leaf].station)
            && !self.owes_tick(leaf)
            && self.has_turn_ahead(task)
        {
            self.nodes[leaf].value = 0;
            self.clocks.watch(task);
            self.mark_due(leaf);
            self.insert_due(task);
        } else {
            self.refile_as(leaf, Goal::Poll);
        }
    }

    fn has_turn_ahead(&self, task: TaskId) -> bool {
        self.drain.is_ahead(self.tasks[task].order)
            && !self.is_current(task)
            && !self.is_paused(task)
    }
}
