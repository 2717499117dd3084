//! How a combinator finds the waits of its parts.
//!
//! The running task has a *current node*: its root, or the node of the part that is running. A
//! combinator makes that node a branch. In each later turn it runs the parts whose nodes are due,
//! and leaves the rest where they are.
//!
//! A machine records only how many leaves each part has. That is enough to give a branch its shape
//! again from the flat list of waits in an [image](super::image). A part whose leaves are missing
//! counts as due, which is how a machine that is driven by hand goes on.

use alloc::vec::Vec;

use super::Kernel;
use super::goal::Goal;
use super::nodes::{Branch, NodeId, SolePart, State};
use crate::base::id::Ended;
use crate::base::wait::{ByKind, Head, Wait, WaitKind};

/// One combinator's way through its branch, in one turn.
pub(crate) struct BranchCursor {
    /// Both are `NONE` if no task is running.
    node: NodeId,
    first: NodeId,
    begun: bool,
    /// Whether the branch was made in this turn, so that any part may be due.
    is_new: bool,
    sole_part: SolePart,
    was_in_race: bool,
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
        let mut sole_part = core::mem::replace(&mut self.current.sole_part, SolePart::NONE);
        let (first, is_new) = match sole_part.get() {
            _ if !begun => {
                sole_part = SolePart::NONE;
                (self.open_branch(parts), true)
            }
            Some(part) => (self.current.sole_leaf.minus(part), false),
            None => match self.own_branch(parts) {
                Some(first) => (first, false),
                None => (self.reshape_branch(parts, &leaves_of), true),
            },
        };
        let was_in_race = self.current.in_race;
        self.current.in_race |= is_race;
        BranchCursor {
            node: self.current.node,
            first,
            begun,
            is_new,
            sole_part,
            was_in_race,
        }
    }

    /// Whether a combinator has suspended at the current node in this turn.
    #[inline(always)]
    pub(super) fn is_node_taken(&self) -> bool {
        let (current, node) = (&self.current, self.nodes.get(self.current.node));
        current.suspended == current.node && node.is_some_and(|node| node.state == State::Branch)
    }

    /// Lets another combinator have the node of one that has been abandoned.
    #[inline]
    pub(crate) fn abandon_branch(&mut self) {
        self.current.suspended = NodeId::NONE;
    }

    /// If `wait` is a combinator's, leaves that one's branch at `node` and counts its leaves.
    #[inline(always)]
    pub(super) fn keep_parts(&mut self, node: NodeId, wait: Wait) -> Option<u32> {
        if !matches!(wait.fields().kind, WaitKind::Parts | WaitKind::PartsAgain) {
            return None;
        }
        assert!(
            self.is_node_taken(),
            "a coroutine written by hand has passed on the wait of a combinator that it did not \
             resume in this turn: nest that in a `join` or a `race` instead"
        );
        let leaves = self.nodes[self.current.node].leaves();
        if self.current.node != node {
            self.hoist_branch(self.current.node, node);
        }
        Some(leaves)
    }

    /// A panic that a coroutine has caught leaves the current node below where it should be. This
    /// puts the branch that was made there in the place of the one that the panic cut short.
    #[cold]
    fn hoist_branch(&mut self, from: NodeId, to: NodeId) {
        let mut waits = Vec::new();
        (self.nodes).for_each_leaf(from, &mut |leaf| waits.push(self.awaited(leaf)));
        self.current.lose_wait();
        self.vacate(to);
        self.arm_node(to, &waits);
    }

    /// The first part's node, if the current node is still the branch that a combinator has made.
    #[inline(always)]
    fn own_branch(&mut self, parts: usize) -> Option<NodeId> {
        let is_free = self.current.suspended != self.current.node;
        let node = (self.nodes.get_mut(self.current.node))
            .filter(|node| is_free && node.state == State::Branch)?;
        let branch = node
            .branch()
            .filter(|branch| branch.len as usize == parts)?;
        node.clear_due_note();
        Some(branch.first)
    }

    /// The current node, which a task that has none is given. `None` if no task is running.
    #[inline(always)]
    fn claim_node(&mut self) -> Option<NodeId> {
        let task = self.current_task()?;
        assert!(
            !self.is_node_taken(),
            "a coroutine written by hand has resumed two combinators in one turn: nest a `join` \
             of the two instead"
        );
        if self.current.node == NodeId::NONE {
            self.dequeue(task);
            self.current.node = self.add_root(task);
        }
        Some(self.current.node)
    }

    /// Makes the current node a branch with vacant children, and returns the first.
    #[inline(never)]
    fn open_branch(&mut self, parts: usize) -> NodeId {
        let Some(node) = self.claim_node() else {
            return NodeId::NONE;
        };
        self.vacate(node);
        let parts = u32::try_from(parts).expect("too many parts");
        self.add_branch(node, parts, State::Branch).first
    }

    /// The same for a combinator that has begun, among whose parts it deals the node's leaves.
    #[cold]
    fn reshape_branch(&mut self, parts: usize, leaves_of: &dyn Fn(usize) -> u32) -> NodeId {
        let Some(node) = self.claim_node() else {
            return NodeId::NONE;
        };
        let mut flat = self.nodes[node]
            .branch()
            .filter(|_| self.nodes[node].state == State::Flat);
        if flat.is_some() {
            self.nodes[node].state = State::Vacant;
        } else if self.nodes[node].is_leaf() {
            let first = self
                .nodes
                .add_block(1, self.current.task, None, self.tasks.peak());
            self.move_leaf(node, first);
            flat = Some(Branch { first, len: 1 });
        }
        let first = self.open_branch(parts);
        self.nodes[node].set_leaves((0..parts).map(leaves_of).fold(0, u32::wrapping_add));
        if let Some(flat) = flat {
            let len = parts as u32;
            self.deal_leaves(flat, Branch { first, len }, leaves_of);
        }
        first
    }

    fn deal_leaves(&mut self, flat: Branch, to: Branch, leaves_of: &dyn Fn(usize) -> u32) {
        let mut dealt = 0;
        for (part, child) in to.children().enumerate() {
            let count = leaves_of(part).min(flat.len - dealt);
            let first = match count {
                0 | 1 => child,
                _ => self.add_branch(child, count, State::Flat).first,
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
        let is_due = self.is_due(&self.nodes[from]);
        self.unfile(from);
        let old = self.nodes[from];
        self.nodes[from].state = State::Vacant;
        let new = &mut self.nodes[to];
        (new.station, new.goal, new.value, new.made) = (old.station, old.goal, old.value, old.made);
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
        if self.current.wants_interlude {
            return None;
        }
        if let Some(part) = cursor.sole_part.get() {
            return Some(part as usize).filter(|part| (start..end).contains(part));
        }
        if cursor.is_new {
            return (start < end).then_some(start);
        }
        let mut offsets = start as u32..end as u32;
        loop {
            let offset = self.nodes.next_active(cursor.first, offsets.clone())?;
            let child = cursor.first.plus(offset);
            if self.has_due_leaf(child) || self.has_polled_leaf(child) {
                return Some(offset as usize);
            }
            self.nodes.deactivate(child);
            offsets.start = offset + 1;
        }
    }

    fn has_polled_leaf(&self, node: NodeId) -> bool {
        match self.nodes[node].branch() {
            Some(branch) => (self.nodes.active_children(branch)).any(|it| self.has_polled_leaf(it)),
            None => self.nodes[node].state == State::Polls,
        }
    }

    /// Whether any leaf at or below `node` is due.
    #[inline(always)]
    pub(super) fn has_due_leaf(&mut self, node: NodeId) -> bool {
        match self.nodes[node].branch() {
            Some(branch) => self.nodes[node].has_due_note() || self.find_due_leaf(node, branch),
            None => self.is_due(&self.nodes[node]),
        }
    }

    fn find_due_leaf(&mut self, node: NodeId, branch: Branch) -> bool {
        let mut start = 0;
        while let Some(offset) = self.nodes.next_active(branch.first, start..branch.len) {
            if self.has_due_leaf(branch.first.plus(offset)) {
                self.nodes[node].note_due_below();
                return true;
            }
            start = offset + 1;
        }
        false
    }

    /// Comes to a part that has not ended, and says whether it runs.
    #[inline(always)]
    pub(crate) fn begin_part(&mut self, cursor: &BranchCursor, part: usize) -> bool {
        let child = cursor.first.plus(part as u32);
        let runs = match cursor.sole_part.get() {
            Some(sole) => sole as usize == part,
            None if cursor.node == NodeId::NONE => return true,
            None => !self.current.wants_interlude && (!cursor.begun || self.is_part_due(child)),
        };
        if runs {
            self.current.node = child;
        }
        runs
    }

    #[inline]
    fn is_part_due(&mut self, part: NodeId) -> bool {
        self.nodes[part].state == State::Vacant || self.has_due_leaf(part)
    }

    /// Files the wait that a part with `had` leaves has yielded, and says how many it has now:
    /// never 0 or `u32::MAX`.
    ///
    /// It is filed at once, so that a later part can wake it in the same turn.
    #[inline(always)]
    pub(crate) fn suspend_part(
        &mut self,
        cursor: &BranchCursor,
        part: usize,
        had: u32,
        wait: Wait,
    ) -> u32 {
        let child = cursor.first.plus(part as u32);
        let polls_again = wait.head() == Head::POLL_AGAIN;
        if (polls_again || wait.head() == Head::NEXT_TICK)
            && had == 1
            && let Some(leaf) = self.nodes.get_mut(child)
            && leaf.state == State::Polls
        {
            leaf.goal = if polls_again { Goal::Poll } else { Goal::Tick };
            leaf.made = self.queues.stamp(leaf.station);
            return 1;
        }
        self.replace_part(cursor.node, child, had, wait)
    }

    #[inline(never)]
    fn replace_part(&mut self, branch: NodeId, child: NodeId, had: u32, wait: Wait) -> u32 {
        struct Replace<'a>(&'a mut Kernel, NodeId);

        impl ByKind for Replace<'_> {
            type Output = u32;

            #[inline(always)]
            fn work(self, wait: Wait) -> u32 {
                self.0.file_part(self.1, wait)
            }
        }

        if branch == NodeId::NONE {
            return 1;
        }
        let has = wait.by_kind(Replace(self, child));
        self.recount(branch, had, has);
        has
    }

    /// Counts the part's leaves.
    #[inline(always)]
    fn file_part(&mut self, child: NodeId, wait: Wait) -> u32 {
        if let Some(leaves) = self.keep_parts(child, wait) {
            // A file can claim any counts for the parts of an inner combinator.
            return leaves.clamp(1, u32::MAX - 1);
        }
        self.vacate(child);
        self.add_leaf_for(child, wait);
        if self.current.wants_interlude {
            self.unfile(child);
            self.mark_due(child);
        }
        1
    }

    #[inline]
    fn recount(&mut self, branch: NodeId, had: u32, has: u32) {
        let branch = &mut self.nodes[branch];
        branch.set_leaves(branch.leaves().wrapping_sub(had).wrapping_add(has));
    }

    /// Drops the waits of a part that had `had` leaves and has ended, in a combinator that may go on.
    #[inline]
    pub(crate) fn finish_part(&mut self, cursor: &BranchCursor, part: usize, had: u32) {
        if cursor.node != NodeId::NONE {
            self.vacate(cursor.first.plus(part as u32));
            self.recount(cursor.node, had, 0);
        }
    }

    /// Whether some part is known to have a wait, without looking at each.
    pub(crate) fn has_waiting_part(&self, cursor: &BranchCursor) -> bool {
        self.nodes
            .get(cursor.node)
            .is_some_and(|branch| branch.leaves() != 0)
    }

    /// Leaves a combinator that goes on, and gives its wait.
    #[inline(always)]
    pub(crate) fn suspend_branch(&mut self, cursor: BranchCursor) -> Wait {
        (self.current.node, self.current.suspended) = (cursor.node, cursor.node);
        self.current.in_race = cursor.was_in_race;
        match cursor.begun {
            true => Wait::new(WaitKind::PartsAgain, 0),
            false => Wait::new(WaitKind::Parts, 0),
        }
    }

    /// Leaves a combinator that has ended, and drops its waits.
    #[inline]
    pub(crate) fn finish_branch(&mut self, cursor: BranchCursor) {
        (self.current.node, self.current.suspended) = (cursor.node, NodeId::NONE);
        self.current.in_race = cursor.was_in_race;
        if cursor.node != NodeId::NONE {
            self.current.lose_wait();
            self.vacate(cursor.node);
        }
    }

    /// Whether the part that is running is inside a race, at any depth.
    pub(crate) fn is_in_race(&self) -> bool {
        self.current.in_race
    }

    /// How the task ended that the running part has waited for.
    pub(crate) fn wake_reason(&self) -> Ended {
        let leaf = self
            .nodes
            .get(self.current.node)
            .filter(|node| node.is_leaf());
        match leaf.map(|leaf| leaf.goal) {
            Some(Goal::Ended(ended)) => ended,
            _ => Ended::Unknown,
        }
    }
}
