//! The waits of combinators that a coroutine written by hand has driven side by side.
//!
//! A node has room for one combinator. When a second comes to it in the same turn, the waits of the
//! first are *set aside* as a flat list. If the first's wait is then the one that is passed on, they
//! are armed again. Otherwise they are forgotten when the turn ends.

use alloc::vec::Vec;
use core::ops::Range;

use super::Kernel;
use super::goal::{Awaited, Goal};
use super::nodes::{NodeId, State};
use crate::base::id::Ended;
use crate::base::wait::{Wait, WaitKind};

#[derive(Default)]
pub(super) struct Asides {
    /// The node that each list was taken from, and its part of `waits`.
    lists: Vec<(NodeId, Range<usize>)>,
    waits: Vec<Awaited>,
}

impl Asides {
    /// The value of a combinator's wait, by which its list is found if it is set aside later.
    #[inline(always)]
    pub(super) fn ticket(&self) -> u64 {
        self.lists.len() as u64
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.lists.clear();
        self.waits.clear();
    }
}

impl Kernel {
    /// Whether a combinator has suspended at the current node in this turn.
    #[inline]
    pub(super) fn is_node_taken(&self) -> bool {
        let node = self.nodes.get(self.current.suspended);
        self.current.suspended == self.current.node
            && node.is_some_and(|node| node.state == State::Branch)
    }

    /// Vacates the current node, which [is taken](Self::is_node_taken).
    #[cold]
    pub(super) fn set_aside(&mut self) -> Range<usize> {
        let (node, mut waits) = (self.current.node, core::mem::take(&mut self.asides.waits));
        let start = waits.len();
        (self.nodes).for_each_leaf(node, &mut |leaf| waits.push(self.awaited(leaf)));
        let list = start..waits.len();
        self.asides.waits = waits;
        self.asides.lists.push((node, list.clone()));
        self.current.lose_wait();
        self.vacate(node);
        list
    }

    /// Makes `node` hold the waits that `wait` stands for, and counts them, if that is the wait of a
    /// combinator that has suspended in this turn. One from an earlier turn means nothing.
    #[inline]
    pub(super) fn keep_parts(&mut self, node: NodeId, wait: Wait) -> Option<u32> {
        let wait = wait.fields();
        if !matches!(wait.kind, WaitKind::Parts | WaitKind::PartsAgain) {
            return None;
        }
        let mut later = self
            .asides
            .lists
            .iter()
            .skip(usize::try_from(wait.value).ok()?);
        let list = match later.find(|(from, _)| *from == self.current.node) {
            Some((_, list)) => list.clone(),
            None if !self.is_node_taken() => return None,
            None if self.current.node == node => return Some(self.nodes[node].leaves()),
            // A panic that was caught has left the current node below where it should be.
            None => self.set_aside(),
        };
        self.arm_again(node, list)
    }

    #[cold]
    fn arm_again(&mut self, node: NodeId, list: Range<usize>) -> Option<u32> {
        let count = Some(list.len() as u32).filter(|&count| count > 0)?;
        let mut waits = core::mem::take(&mut self.asides.waits);
        for wait in &mut waits[list.clone()] {
            if wait.goal == Goal::Task && self.tasks.find(wait.value).is_none() {
                *wait = Awaited::plain(wait.point, Goal::Ended(Ended::Unknown), wait.owes_tick);
            }
        }
        self.vacate(node);
        self.arm_node(node, &waits[list]);
        self.asides.waits = waits;
        Some(count)
    }
}
