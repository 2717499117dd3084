//! Filing the leaves of a wait, and waking them.

use super::Kernel;
use super::goal::{Awaited, Goal};
use super::nodes::{Branch, Node, NodeId, State};
use super::points::{Cadence, Who, tracker};
use super::tasks::TaskId;
use crate::base::clock::{Clock, NEVER};
use crate::base::id::Signal;
use crate::base::point::ResumePoint;
use crate::base::slab::{self, Id};

impl Kernel {
    /// Makes nodes for the waits of a task that waits nowhere. There is at least one.
    pub(super) fn arm(&mut self, task: TaskId, waits: &[Awaited]) {
        let root = self.add_root(task);
        self.arm_node(root, waits);
    }

    /// The same at a node that is vacant.
    pub(super) fn arm_node(&mut self, node: NodeId, waits: &[Awaited]) {
        let mut first = node;
        if waits.len() > 1 {
            first = self
                .add_branch(first, waits.len() as u32, State::Flat)
                .first;
        }
        for (awaited, offset) in waits.iter().zip(0..) {
            self.add_leaf(first.plus(offset), awaited);
        }
    }

    /// Makes a vacant node a branch, with vacant children.
    pub(super) fn add_branch(&mut self, node: NodeId, len: u32, state: State) -> Branch {
        let (task, load) = (self.nodes[node].task, self.tasks.peak());
        let first = self.nodes.add_block(len, task, Some(node), load);
        self.nodes[node].set_branch(state, Branch { first, len });
        Branch { first, len }
    }

    /// Makes a vacant node a leaf, and files it.
    pub(super) fn add_leaf(&mut self, node: NodeId, awaited: &Awaited) {
        let (task, point) = (self.nodes[node].task, awaited.point);
        let now = match awaited.goal {
            Goal::Timer(unit) => self.own_reading(task, Clock::of(point, unit)),
            _ => 0,
        };
        let made = (self.leaf_tick(task, point)).wrapping_sub((!awaited.owes_tick).into());
        let leaf = &mut self.nodes[node];
        (leaf.point, leaf.goal, leaf.made) = (point, awaited.goal, made);
        leaf.value = awaited.value.saturating_add(now);
        self.file(node);
    }

    /// Makes a node vacant.
    pub(super) fn vacate(&mut self, node: NodeId) {
        match self.nodes[node].branch() {
            Some(branch) => {
                branch.children().for_each(|child| self.vacate(child));
                self.nodes.remove_block(branch.first, branch.len);
            }
            None => self.unfile(node),
        }
        self.nodes[node].state = State::Vacant;
    }

    pub(super) fn remove_root(&mut self, root: NodeId) {
        self.vacate(root);
        self.nodes.remove_block(root, 1);
    }

    /// What `Leaf::made` would be for a wait made now.
    #[inline]
    fn leaf_tick(&self, task: TaskId, point: ResumePoint) -> u32 {
        match self.clocks.rate(task).paused {
            true => 0,
            false => self.tick(point),
        }
    }

    /// Whether the tick in which the leaf was made is still going on, and holds it back.
    pub(super) fn owes_tick(&self, node: NodeId) -> bool {
        let leaf = &self.nodes[node];
        !matches!(leaf.goal, Goal::Drain | Goal::Future)
            && leaf.made == self.leaf_tick(self.nodes[node].task, leaf.point)
    }

    pub(super) fn awaited(&self, node: NodeId) -> Awaited {
        let Node {
            point, goal, value, ..
        } = self.nodes[node];
        let owes_tick = self.owes_tick(node);
        let Goal::Timer(unit) = goal else {
            return Awaited {
                value: if goal == Goal::Poll { 0 } else { value },
                ..Awaited::plain(point, goal, owes_tick)
            };
        };
        let now = self.own_reading(self.nodes[node].task, Clock::of(point, unit));
        let mut awaited = Awaited::timer(point, unit, value, now);
        awaited.owes_tick |= owes_tick && !self.time.moves_with_ticks(point, unit);
        awaited
    }

    /// Files a leaf that is in no queue. It does not become due in a drain that is under way.
    pub(super) fn file(&mut self, node: NodeId) {
        let Node {
            point, goal, value, ..
        } = self.nodes[node];
        let (task, who) = (self.nodes[node].task, Who::Leaf(node));
        let filed = match goal {
            Goal::Signal | Goal::Task | Goal::Future => {
                self.nodes.add_waiter(node, self.tasks.peak());
                State::Waiters
            }
            Goal::Poll if value != 0 => {
                self.dozers.file(self.tasks[task].order);
                self.nodes.add_waiter(node, self.tasks.peak());
                State::Waiters
            }
            Goal::Timer(unit) if value <= self.own_reading(task, Clock::of(point, unit)) => {
                return self.refile_as(node, Goal::Tick);
            }
            Goal::Timer(unit) => match self.clocks.when(task, Clock::of(point, unit), value) {
                Some(deadline) if value != NEVER => {
                    let position = self.push_timer(who, point, unit, deadline);
                    self.nodes[node].set_position(position);
                    State::Timers
                }
                _ => State::Unfiled,
            },
            _ if self.clocks.rate(task).paused => State::Unfiled,
            _ if self.owes_tick(node) => {
                let position = self.push_ordered(who, point, Cadence::Polls);
                self.nodes[node].set_position(position);
                return self.nodes.set_polled(node);
            }
            _ => {
                let position = self.push_ready(who, point);
                self.nodes[node].set_position(position);
                State::Ready
            }
        };
        self.nodes[node].state = filed;
    }

    /// Files a leaf that is in no queue and has reached its goal, under what it needs now.
    pub(super) fn refile_as(&mut self, node: NodeId, goal: Goal) {
        let leaf = &mut self.nodes[node];
        (leaf.goal, leaf.value) = (goal, 0);
        self.file(node);
    }

    pub(super) fn unfile(&mut self, node: NodeId) {
        let leaf = self.nodes[node];
        let (point, position) = (leaf.point, leaf.position());
        self.nodes[node].state = State::Unfiled;
        match (leaf.state, leaf.goal) {
            (State::Waiters, _) => self.nodes.remove_waiter(node),
            (State::Timers, Goal::Timer(unit)) => {
                let moved = tracker(&mut self.tasks, &mut self.nodes);
                self.queues.timers_mut(point, unit).remove(position, moved);
            }
            (State::Polls, _) => {
                _ = self
                    .queues
                    .ordered_mut(point, Cadence::Polls)
                    .remove(position)
            }
            (State::Ready, _) => {
                let moved = tracker(&mut self.tasks, &mut self.nodes);
                self.queues.ready_mut(point).remove(position, moved);
            }
            _ => {}
        }
    }

    /// For a leaf that is in no queue.
    #[inline]
    pub(super) fn mark_due(&mut self, node: NodeId) {
        self.nodes[node].state = State::Due;
        self.nodes.activate(node);
    }

    /// Whether the leaf is over as of the drain under way.
    #[inline(always)]
    pub(super) fn is_due(&self, leaf: &Node) -> bool {
        match leaf.state {
            State::Polls => leaf.point == self.current.point && leaf.made != self.current.tick,
            filed => filed == State::Due,
        }
    }

    /// Visits the leaves at or below `node` in argument order. `visit` leaves the tree's shape alone.
    pub(super) fn edit_leaves(&mut self, node: NodeId, visit: &mut dyn FnMut(&mut Self, NodeId)) {
        match self.nodes[node].branch() {
            Some(branch) => (branch.children()).for_each(|child| self.edit_leaves(child, visit)),
            None if self.nodes[node].is_leaf() => visit(self, node),
            None => {}
        }
    }

    /// Turns the waits for `goal` with this value into waits for `then`.
    #[inline]
    pub(super) fn wake(&mut self, goal: Goal, value: u64, then: Goal) {
        if let Some(first) = self.nodes.take_waiters(goal, value) {
            self.wake_from(first, then);
        }
    }

    #[inline(never)]
    fn wake_from(&mut self, first: NodeId, then: Goal) {
        let mut next = Some(first);
        while let Some(leaf) = next {
            next = self.nodes.next_waiter(leaf);
            self.refile_as(leaf, then);
        }
    }

    pub(crate) fn wake_future(&mut self, token: u64) {
        self.wake(Goal::Future, token, Goal::Drain);
    }

    /// Wakes those that wait for `signal`, and counts the live tasks among them.
    pub(crate) fn notify(&mut self, signal: Signal) -> usize {
        slab::reserve(&mut self.scratch, 1, self.tasks.peak());
        for leaf in self.nodes.waiters(Goal::Signal, signal.id()) {
            let task = self.nodes[leaf].task;
            if self.tasks[task].is_live() {
                slab::push(&mut self.scratch, task, self.tasks.peak());
            }
        }
        self.wake(Goal::Signal, signal.id(), Goal::Tick);
        // Several parts of one combinator may have waited for it.
        self.scratch.sort_unstable_by_key(|task| task.index());
        self.scratch.dedup();
        self.scratch.drain(..).len()
    }
}
