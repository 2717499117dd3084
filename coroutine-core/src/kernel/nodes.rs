//! The general form of a wait: a tree of nodes.
//!
//! A leaf is one thing that a task waits for at one point. A branch stands for a combinator, and has
//! a block of neighbouring nodes, one for each part. No machine holds a node's id: in a turn, its
//! combinators [walk down](super::branches) from the task's root.

use alloc::vec::Vec;
use core::iter;
use core::ops::{Index, IndexMut, Range};

use super::goal::Goal;
use super::stations::{Station, Track};
use super::tasks::TaskId;
use crate::base::hints::prefetch;
use crate::base::point::ResumePoint;
use crate::base::slab::{self, NONE, id};
use crate::queues::Position;

id!(pub(super) struct NodeId);

impl NodeId {
    /// No node has this id, or any id in a block that begins with it.
    pub(super) const NONE: Self = Self(NONE);

    #[inline(always)]
    pub(super) fn minus(self, offset: u32) -> Self {
        Self(self.0 - offset)
    }

    #[inline(always)]
    pub(super) fn plus(self, offset: u32) -> Self {
        Self(self.0 + offset)
    }
}

/// One flat record for all three shapes, so that one test of `state` tells a part's turn.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Node {
    pub(super) state: State,
    pub(super) task: TaskId,
    /// Its branch, or `NONE` for a root. At the head of a free block, the next such block.
    parent: NodeId,
    /// A leaf's position in its queue. These two have accessors for what they mean in each state.
    link: u32,
    next: u32,

    // The rest is for a leaf.
    pub(super) goal: Goal,
    pub(super) station: Station,
    /// As in an `Awaited`, but for a timer it is the deadline, on the task's own clock.
    pub(super) value: u64,
    /// The low bits of the task's own tick in which it was made. In a poll queue it is the
    /// station's stamp instead, which a turn can compare without reading the task's clocks.
    pub(super) made: u32,
}

const _: () = assert!(size_of::<Node>() == 32);

/// What a node is and, for a leaf, where the kernel will find it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// A leaf whose clock stands still. It is filed when that runs again.
    Unfiled,
    /// A leaf in the list of those that wait for the same signal, task or future.
    Waiters,
    Timers,
    Ready,
    /// A leaf that needs only a new tick.
    Polls,
    /// A leaf that is over as of the drain under way.
    Due,
    /// Its part has ended, or has not waited yet.
    Vacant,
    /// A child for each part of a combinator.
    Branch,
    /// A leaf for each wait of an image, until the combinator first runs.
    Flat,
}

/// The only part of a root that can be due in this turn, if that is known. Without it, a crowd in
/// `timeout(.., until!(..))` takes 60% longer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SolePart(u32);

impl SolePart {
    pub(super) const NONE: Self = Self(NONE);

    #[inline(always)]
    pub(super) fn get(self) -> Option<u32> {
        (self != Self::NONE).then_some(self.0)
    }
}

/// The children of a node that has them.
#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub(super) first: NodeId,
    pub(super) len: u32,
}

impl Branch {
    #[inline]
    pub(super) fn children(self) -> impl Iterator<Item = NodeId> {
        (0..self.len).map(move |offset| self.first.plus(offset))
    }
}

impl Node {
    #[inline(always)]
    pub(super) fn is_root(&self) -> bool {
        self.parent == NodeId::NONE
    }

    #[inline(always)]
    pub(super) fn is_leaf(&self) -> bool {
        !matches!(self.state, State::Vacant | State::Branch | State::Flat)
    }

    #[inline(always)]
    pub(super) fn branch(&self) -> Option<Branch> {
        self.branch_if(self.state)
    }

    /// The same for a node that has just had this `state`.
    #[inline(always)]
    pub(super) fn branch_if(&self, state: State) -> Option<Branch> {
        let (first, len) = (NodeId(self.link), self.next);
        matches!(state, State::Branch | State::Flat).then_some(Branch { first, len })
    }

    pub(super) fn set_branch(&mut self, state: State, branch: Branch) {
        (self.state, self.link, self.next) = (state, branch.first.0, branch.len);
        self.clear_due_note();
        self.set_leaves(0);
    }

    /// For a `Branch`, how many leaves its combinator's parts say that they have.
    #[inline]
    pub(super) fn leaves(&self) -> u32 {
        self.made
    }

    #[inline]
    pub(super) fn set_leaves(&mut self, leaves: u32) {
        self.made = leaves;
    }

    /// For a branch, notes that a leaf below it has been found due, which saves each combinator on
    /// the way down from looking again.
    #[inline]
    pub(super) fn note_due_below(&mut self) {
        self.value = 1;
    }

    #[inline]
    pub(super) fn has_due_note(&self) -> bool {
        self.value != 0
    }

    #[inline]
    pub(super) fn clear_due_note(&mut self) {
        self.value = 0;
    }

    /// For a leaf in no poll queue, whether it must see a later tick than this of its task's own.
    #[inline(always)]
    pub(super) fn owes(&self, tick: u64) -> bool {
        self.made == tick as u32 && !matches!(self.goal, Goal::Drain | Goal::Future)
    }

    #[inline]
    pub(super) fn position(&self) -> Position {
        Position(self.link)
    }

    #[inline]
    pub(super) fn set_position(&mut self, position: Position) {
        self.link = position.0;
    }

    #[inline]
    pub(super) fn lie_in(&mut self, queue: State, position: Position) {
        (self.state, self.link) = (queue, position.0);
    }
}

/// Blocks up to this length are exact, and longer ones are rounded up to a power of two.
const EXACT: u32 = 8;

/// The length of the block for `len` nodes, and which list of free blocks has that length.
#[inline(always)]
pub(super) fn size_class(len: u32) -> (u32, usize) {
    match len {
        ..=EXACT => (len, len as usize),
        _ => (
            len.next_power_of_two(),
            (EXACT + (len - 1).ilog2()) as usize,
        ),
    }
}

pub(super) struct Nodes {
    nodes: Vec<Node>,
    in_use: usize,
    /// The first free block of each size class.
    free: [NodeId; EXACT as usize + 32],
    /// A bit for each node: set if a leaf at or below it may be due. A long list of parts skips
    /// the rest 64 at a time, and clears the bits that have outlived their leaves.
    active: Vec<u64>,
}

impl Default for Nodes {
    fn default() -> Self {
        Self {
            nodes: Vec::new(),
            in_use: 0,
            free: [NodeId::NONE; EXACT as usize + 32],
            active: Vec::new(),
        }
    }
}

impl Index<NodeId> for Nodes {
    type Output = Node;

    #[inline(always)]
    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.0 as usize]
    }
}

impl IndexMut<NodeId> for Nodes {
    #[inline(always)]
    fn index_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node.0 as usize]
    }
}

impl Nodes {
    pub(super) fn peak(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn in_use(&self) -> usize {
        self.in_use
    }

    /// `None` for [`NodeId::NONE`] and its block.
    #[inline(always)]
    pub(super) fn get(&self, node: NodeId) -> Option<&Node> {
        self.nodes.get(node.0 as usize)
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, node: NodeId) -> Option<&mut Node> {
        self.nodes.get_mut(node.0 as usize)
    }

    /// Asks for a node's memory ahead of its use. An id that is not valid does no harm.
    #[inline(always)]
    pub(super) fn prefetch(&self, node: NodeId) {
        prefetch(self.nodes.as_ptr().wrapping_add(node.0 as usize).addr());
    }

    /// Adds `len` vacant nodes, one or more, and returns the first.
    #[inline(always)]
    pub(super) fn add_block(
        &mut self,
        len: u32,
        task: TaskId,
        parent: Option<NodeId>,
        peak: usize,
    ) -> NodeId {
        let vacant = Node {
            task,
            parent: parent.unwrap_or(NodeId::NONE),
            state: State::Vacant,
            link: NONE,
            next: NONE,
            goal: Goal::Drain,
            station: Station::new(Track::Pausable, ResumePoint::Update),
            value: 0,
            made: 0,
        };
        let (size, class) = size_class(len);
        let mut first = self.free[class];
        match self.get(first) {
            Some(free) => self.free[class] = free.parent,
            None => first = self.grow(size, vacant, peak),
        }
        for node in &mut self.nodes[first.0 as usize..][..len as usize] {
            (node.state, node.task, node.parent) = (vacant.state, task, vacant.parent);
        }
        self.in_use += size as usize;
        first
    }

    #[cold]
    fn grow(&mut self, by: u32, vacant: Node, peak: usize) -> NodeId {
        let (first, end) = (self.nodes.len(), self.nodes.len() + by as usize);
        slab::reserve(&mut self.nodes, end, 4 * peak);
        self.nodes.resize(end, vacant);
        slab::reserve(&mut self.active, self.nodes.capacity().div_ceil(64), 0);
        self.active.resize(end.div_ceil(64), 0);
        NodeId(first as u32)
    }

    /// Frees a block, none of whose nodes is filed.
    #[inline]
    pub(super) fn remove_block(&mut self, first: NodeId, len: u32) {
        let (size, class) = size_class(len);
        self[first].parent = core::mem::replace(&mut self.free[class], first);
        self.in_use -= size as usize;
    }

    /// The root above a leaf in the poll queue, and which of the root's parts the leaf is, if no
    /// other part is polled. Then a turn that it begins needs to look at no other node.
    #[inline(always)]
    pub(super) fn root_and_sole_part(&self, leaf: NodeId) -> (NodeId, SolePart) {
        match self[leaf].next {
            NONE => (self.root_above(leaf), SolePart::NONE),
            part => (self[leaf].parent, SolePart(part)),
        }
    }

    /// Records that a leaf has entered the poll queue.
    pub(super) fn set_polled(&mut self, leaf: NodeId) {
        self[leaf].next = NONE;
        self.activate(leaf, State::Polls, |_| {});
        let root = self.root_above(leaf);
        let Some(parts) = self[root].branch().filter(|parts| parts.len <= EXACT) else {
            return;
        };
        let mut is_sole = self[leaf].parent == root && self[root].state == State::Branch;
        for other in parts.children().filter(|&other| other != leaf) {
            let other = &mut self[other];
            is_sole &= other.state != State::Polls && other.branch().is_none();
            if other.state == State::Polls {
                other.next = NONE;
            }
        }
        if is_sole {
            self[leaf].next = leaf.0 - parts.first.0;
        }
    }

    #[inline(always)]
    fn root_above(&self, mut node: NodeId) -> NodeId {
        let mut parent = self[node].parent;
        while let Some(above) = self.get(parent) {
            (node, parent) = (parent, above.parent);
        }
        node
    }

    /// In argument order.
    pub(super) fn for_each_leaf(&self, node: NodeId, visit: &mut dyn FnMut(NodeId)) {
        match self[node].branch() {
            Some(branch) => (branch.children()).for_each(|child| self.for_each_leaf(child, visit)),
            None if self[node].is_leaf() => visit(node),
            None => {}
        }
    }

    /// Gives a leaf its `state`, and notes in the branches above it that it may be due.
    #[inline(always)]
    fn activate(&mut self, mut node: NodeId, state: State, visit: impl Fn(&mut Node)) {
        let nodes = &mut self.nodes[..];
        nodes[node.0 as usize].state = state;
        let mut parent = nodes[node.0 as usize].parent;
        while let Some(above) = nodes.get_mut(parent.0 as usize) {
            self.active[node.0 as usize / 64] |= 1 << (node.0 % 64);
            visit(above);
            (node, parent) = (parent, above.parent);
        }
    }

    /// For a leaf that is in no queue. The branches above are told, if their turn is `yet_to_come`.
    #[inline(always)]
    pub(super) fn set_due(&mut self, leaf: NodeId, yet_to_come: bool) {
        self.activate(leaf, State::Due, |above| {
            above.value |= u64::from(yet_to_come)
        });
    }

    /// Clears the notes in the branches above a leaf that is no longer due.
    pub(super) fn clear_due_notes_above(&mut self, leaf: NodeId) {
        self.activate(leaf, State::Unfiled, Node::clear_due_note);
    }

    #[inline]
    pub(super) fn deactivate(&mut self, node: NodeId) {
        self.active[node.0 as usize / 64] &= !(1 << (node.0 % 64));
    }

    /// The first active node among `offsets` of the block at `first`.
    #[inline]
    pub(super) fn next_active(&self, first: NodeId, offsets: Range<u32>) -> Option<u32> {
        let (mut at, end) = (first.0 + offsets.start, first.0 + offsets.end);
        while at < end {
            match self.active[at as usize / 64] >> (at % 64) {
                0 => at = (at | 63) + 1,
                bits => {
                    return Some(at + bits.trailing_zeros() - first.0)
                        .filter(|&at| at < offsets.end);
                }
            }
        }
        None
    }

    pub(super) fn active_children(&self, branch: Branch) -> impl Iterator<Item = NodeId> {
        let from = move |start| self.next_active(branch.first, start..branch.len);
        iter::successors(from(0), move |offset| from(offset + 1))
            .map(move |it| branch.first.plus(it))
    }

    pub(super) fn copy_from(&mut self, other: &Self, peak: usize) {
        slab::copy(&mut self.nodes, &other.nodes, peak);
        slab::copy(&mut self.active, &other.active, peak);
        (self.in_use, self.free) = (other.in_use, other.free);
    }
}
