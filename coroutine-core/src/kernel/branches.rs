//! How a combinator finds the waits of its parts.
//!
//! The running task has a *current node*: its root, or the node of the part that is running. A
//! combinator makes that node a branch. In each later turn it runs the parts whose nodes are due,
//! and leaves the rest where they are.
//!
//! A machine records only how many leaves each part has. That is enough to give a branch its shape
//! again from the flat list of waits in an [image](super::image). A part whose leaves are missing
//! counts as due, which is how a machine that is driven by hand goes on.

use core::num::NonZeroU32;

use super::Kernel;
use super::goal::Goal;
use super::nodes::{Body, Branch, Filed, Leaf, NodeId};
use crate::base::id::Ended;
use crate::base::wait::{Wait, WaitKind};

/// One combinator's way through its branch, in one turn.
pub(crate) struct BranchCursor {
    /// Both are `NONE` if no task is running.
    node: NodeId,
    first: NodeId,
    /// The sum of its parts' counts.
    leaves: u32,
    begun: bool,
    /// Whether the branch was made in this turn, so that any part may be due.
    is_new: bool,
    was_in_race: bool,
}

impl BranchCursor {
    /// Whether no part has a wait.
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.leaves == 0
    }
}

impl Kernel {
    /// Enters a combinator of `parts` parts, one or more. It has `begun` if it has waited before,
    /// and `leaves_of` says how many leaves each part had then.
    #[inline(always)]
    pub(crate) fn enter_branch(
        &mut self,
        parts: usize,
        begun: bool,
        is_race: bool,
        leaves_of: impl Fn(usize) -> u32,
    ) -> BranchCursor {
        let (branch, is_new) = match self.nodes.body(self.current.node) {
            Some(&Body::Branch(branch))
                if begun && branch.shaped && branch.len as usize == parts =>
            {
                (branch, false)
            }
            _ => (self.shape_branch(parts, begun, &leaves_of), true),
        };
        let was_in_race = self.current.in_race;
        self.current.in_race |= is_race;
        BranchCursor {
            node: self.current.node,
            first: branch.first,
            leaves: branch.leaves,
            begun,
            is_new,
            was_in_race,
        }
    }

    /// Makes the current node a branch, and deals the leaves that it had among the parts.
    fn shape_branch(
        &mut self,
        parts: usize,
        begun: bool,
        leaves_of: &dyn Fn(usize) -> u32,
    ) -> Branch {
        let len = u32::try_from(parts).expect("too many parts");
        let leaves = (0..parts).map(leaves_of).fold(0, u32::wrapping_add);
        let Some(task) = self.current_task() else {
            return Branch {
                first: NodeId::NONE,
                len,
                leaves,
                shaped: true,
            };
        };
        if self.current.node == NodeId::NONE {
            self.dequeue(task);
            self.current.node = self.add_root(task);
        }
        let node = self.current.node;
        let flat = match self.nodes[node].body {
            Body::Branch(flat) if begun && !flat.shaped => Some(flat),
            Body::Leaf(_) if begun => {
                let first = self.nodes.add_block(1, task, None, self.tasks.peak());
                self.move_leaf(node, first);
                Some(Branch {
                    first,
                    len: 1,
                    leaves,
                    shaped: false,
                })
            }
            _ => {
                self.vacate(node);
                None
            }
        };
        let branch = self.add_branch(node, len, true);
        if let Some(flat) = flat {
            self.deal_leaves(flat, branch, leaves_of);
        }
        Branch { leaves, ..branch }
    }

    fn deal_leaves(&mut self, flat: Branch, to: Branch, leaves_of: &dyn Fn(usize) -> u32) {
        let mut dealt = 0;
        for (part, child) in to.children().enumerate() {
            let count = leaves_of(part).min(flat.len - dealt);
            let first = match count {
                0 | 1 => child,
                _ => self.add_branch(child, count, false).first,
            };
            for offset in 0..count {
                self.move_leaf(flat.first.plus(dealt + offset), first.plus(offset));
            }
            dealt += count;
        }
        flat.children().for_each(|spare| self.vacate(spare));
        self.nodes.remove_block(flat.first, flat.len);
    }

    fn move_leaf(&mut self, from: NodeId, to: NodeId) {
        let is_due = self.is_due(self.nodes.leaf(from));
        self.unfile(from);
        self.nodes[to].body = core::mem::replace(&mut self.nodes[from].body, Body::Vacant);
        match is_due {
            true => self.mark_due(to),
            false => self.file(to),
        }
    }

    /// The first of the parts from `start` to `end` that may be due, without visiting the others.
    #[inline]
    pub(crate) fn next_active_part(
        &mut self,
        cursor: &BranchCursor,
        start: usize,
        end: usize,
    ) -> Option<usize> {
        if cursor.is_new {
            return (start < end).then_some(start);
        }
        let mut offsets = start as u32..end as u32;
        loop {
            let offset = self.nodes.next_active(cursor.first, offsets.clone())?;
            let child = cursor.first.plus(offset);
            if self.has_leaf(child, &|leaf| {
                matches!(leaf.filed, Filed::Due | Filed::Polls)
            }) {
                return Some(offset as usize);
            }
            self.nodes.deactivate(child);
            offsets.start = offset + 1;
        }
    }

    /// Whether any active leaf at or below `node` passes the test.
    fn has_leaf(&self, node: NodeId, test: &impl Fn(&Leaf) -> bool) -> bool {
        let branch = match &self.nodes[node].body {
            Body::Vacant => return false,
            Body::Leaf(leaf) => return test(leaf),
            Body::Branch(branch) => branch,
        };
        let mut start = 0;
        while let Some(offset) = self.nodes.next_active(branch.first, start..branch.len) {
            if self.has_leaf(branch.first.plus(offset), test) {
                return true;
            }
            start = offset + 1;
        }
        false
    }

    pub(super) fn has_due_leaf(&self, node: NodeId) -> bool {
        self.has_leaf(node, &|leaf| self.is_due(leaf))
    }

    /// Comes to a part that has not ended, and says whether it runs.
    #[inline(always)]
    pub(crate) fn begin_part(&mut self, cursor: &BranchCursor, part: usize) -> bool {
        let child = cursor.first.plus(part as u32);
        let runs = match self.nodes.body(child) {
            None => return true,
            Some(Body::Leaf(leaf)) => self.is_due(leaf),
            Some(Body::Branch(_)) => self.has_due_leaf(child),
            Some(Body::Vacant) => true,
        };
        if runs {
            self.current.node = child;
        }
        runs
    }

    /// Files the wait that a part with `had` leaves has yielded, and says how many it has now.
    ///
    /// It is filed at once, so that a later part can wake it in the same turn.
    #[inline(always)]
    pub(crate) fn suspend_part(
        &mut self,
        cursor: &mut BranchCursor,
        part: usize,
        had: u32,
        wait: &Wait,
    ) -> NonZeroU32 {
        let child = cursor.first.plus(part as u32);
        let goal = match (wait.kind, wait.point) {
            (WaitKind::NextTick, None) => Some(Goal::Tick),
            (WaitKind::Poll | WaitKind::PollAgain, None) => Some(Goal::Poll),
            _ => None,
        };
        let has = match (goal, self.nodes.body_mut(child)) {
            (Some(goal), Some(Body::Leaf(leaf))) if leaf.filed == Filed::Polls => {
                (leaf.goal, leaf.made) = (goal, self.current.tick);
                NonZeroU32::MIN
            }
            _ => self.replace_part(child, *wait),
        };
        cursor.leaves = cursor.leaves.wrapping_sub(had).wrapping_add(has.get());
        has
    }

    fn replace_part(&mut self, child: NodeId, wait: Wait) -> NonZeroU32 {
        if self.nodes.body(child).is_none() {
            return NonZeroU32::MIN;
        }
        if self.current.has_branch_at(child, &wait) {
            return NonZeroU32::new(wait.index).unwrap_or(NonZeroU32::MIN);
        }
        self.vacate(child);
        self.add_leaf(child, &self.meaning(&wait));
        NonZeroU32::MIN
    }

    /// Drops the waits of a part that had `had` leaves, and has ended.
    #[inline]
    pub(crate) fn finish_part(&mut self, cursor: &mut BranchCursor, part: usize, had: u32) {
        cursor.leaves = cursor.leaves.wrapping_sub(had);
        if cursor.node != NodeId::NONE {
            self.vacate(cursor.first.plus(part as u32));
        }
    }

    /// Leaves a combinator that goes on, and gives its wait.
    #[inline(always)]
    pub(crate) fn suspend_branch(&mut self, cursor: BranchCursor) -> Wait {
        if let Some(Body::Branch(branch)) = self.nodes.body_mut(cursor.node) {
            branch.leaves = cursor.leaves;
        }
        (self.current.node, self.current.suspended) = (cursor.node, cursor.node);
        self.current.in_race = cursor.was_in_race;
        let kind = match cursor.begun {
            true => WaitKind::PartsAgain,
            false => WaitKind::Parts,
        };
        Wait {
            index: cursor.leaves,
            ..Wait::new(kind, 0)
        }
    }

    /// Leaves a combinator that has ended, and drops its waits.
    #[inline]
    pub(crate) fn finish_branch(&mut self, cursor: BranchCursor) {
        (self.current.node, self.current.suspended) = (cursor.node, NodeId::NONE);
        self.current.in_race = cursor.was_in_race;
        if cursor.node != NodeId::NONE {
            self.vacate(cursor.node);
        }
    }

    /// Whether the part that is running is inside a race, at any depth.
    pub(crate) fn is_in_race(&self) -> bool {
        self.current.in_race
    }

    /// How the task ended that the running part has waited for.
    pub(crate) fn wake_reason(&self) -> Ended {
        match self.nodes.body(self.current.node) {
            Some(Body::Leaf(leaf)) => match leaf.goal {
                Goal::Ended(ended) => ended,
                _ => Ended::Unknown,
            },
            _ => Ended::Unknown,
        }
    }
}
