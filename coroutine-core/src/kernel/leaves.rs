//! Filing the leaves of a wait, and waking them.

use super::Kernel;
use super::goal::{Awaited, Goal};
use super::nodes::{Branch, Node, NodeId, State};
use super::stations::{Cadence, Track, Who, tracker};
use super::tasks::TaskId;
use crate::base::clock::{Clock, Unit};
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
        let made = (self.own_tick(task, point)).wrapping_sub((!awaited.owes_tick).into());
        let (station, leaf) = (self.station_of(task, point), &mut self.nodes[node]);
        (leaf.station, leaf.goal, leaf.made) = (station, awaited.goal, made);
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
            None => self.take_out(node),
        }
        self.nodes[node].state = State::Vacant;
    }

    pub(super) fn remove_root(&mut self, root: NodeId) {
        self.vacate(root);
        self.nodes.remove_block(root, 1);
    }

    /// What `Node::made` would be for a wait made now.
    #[inline(always)]
    fn own_tick(&self, task: TaskId, point: ResumePoint) -> u32 {
        self.own_reading(task, Clock::of(point, Unit::Ticks)) as u32
    }

    /// Whether the tick in which the leaf was made is still going on, and holds it back.
    #[inline]
    pub(super) fn owes_tick(&self, node: NodeId) -> bool {
        let leaf = &self.nodes[node];
        match (leaf.state, leaf.goal) {
            (_, Goal::Drain | Goal::Future) => false,
            (State::Polls, _) => leaf.made == self.queues.stamp(leaf.station),
            _ => leaf.made == self.own_tick(leaf.task, leaf.station.point()),
        }
    }

    pub(super) fn awaited(&self, node: NodeId) -> Awaited {
        let Node {
            station,
            goal,
            value,
            ..
        } = self.nodes[node];
        let (point, owes_tick) = (station.point(), self.owes_tick(node));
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
            task,
            station,
            goal,
            value,
            ..
        } = self.nodes[node];
        let station = self.station_of(task, station.point());
        (self.nodes[node].station, self.nodes[node].state) = (station, State::Unfiled);
        match goal {
            Goal::Signal | Goal::Task | Goal::Future => self.file_waiter(node),
            // Extra frames go on for as long as anything is polled, so there a poll stays awake.
            Goal::Poll if value != 0 && station.track() != Track::Skip => {
                self.dozers.file(self.tasks[task].order);
                self.file_waiter(node);
            }
            Goal::Timer(unit) => self.file_timer(node, unit),
            _ => self.file_awake(node),
        }
    }

    #[inline]
    fn file_waiter(&mut self, node: NodeId) {
        self.nodes.add_waiter(node, self.tasks.peak());
        self.nodes[node].state = State::Waiters;
    }

    #[inline]
    fn file_timer(&mut self, node: NodeId, unit: Unit) {
        let Node {
            task,
            station,
            value,
            ..
        } = self.nodes[node];
        let clock = Clock::of(station.point(), unit);
        let own = self.own_reading(task, clock);
        if value <= own {
            (self.nodes[node].goal, self.nodes[node].value) = (Goal::Tick, 0);
            return self.file_awake(node);
        }
        match self.clocks.alarm(task, clock, (own, value), &self.tracks) {
            Some(alarm) => {
                let position = self.push_timer(Who::Leaf(node), station, unit, alarm);
                self.nodes[node].set_position(position);
                self.nodes[node].state = State::Timers;
            }
            None => self.clocks.watch(task),
        }
    }

    /// For a leaf that needs no more than a tick.
    fn file_awake(&mut self, node: NodeId) {
        let Node { task, station, .. } = self.nodes[node];
        self.clocks.watch(task);
        if self.clocks.rate(task).paused {
            return;
        }
        if self.owes_tick(node) {
            let position = self.push_ordered(Who::Leaf(node), station, Cadence::Polls);
            self.nodes[node].set_position(position);
            self.nodes[node].made = self.queues.stamp(station);
            self.nodes.set_polled(node);
        } else {
            let position = self.push_ready(Who::Leaf(node), station);
            self.nodes[node].set_position(position);
            self.nodes[node].state = State::Ready;
        }
    }

    /// Files a leaf that is in no queue and has reached its goal, under what it needs now.
    pub(super) fn refile_as(&mut self, node: NodeId, goal: Goal) {
        let leaf = &mut self.nodes[node];
        (leaf.goal, leaf.value) = (goal, 0);
        self.file(node);
    }

    /// Takes a leaf out of its queue, so that it can be filed again.
    pub(super) fn unfile(&mut self, node: NodeId) {
        let leaf = self.nodes[node];
        if leaf.state == State::Polls {
            let tick = self.own_tick(leaf.task, leaf.station.point());
            self.nodes[node].made = tick.wrapping_sub((!self.owes_tick(node)).into());
        }
        self.take_out(node);
        self.nodes[node].state = State::Unfiled;
    }

    /// The same, but for its state, which the caller sets.
    #[inline]
    fn take_out(&mut self, node: NodeId) {
        let leaf = self.nodes[node];
        let (station, position) = (leaf.station, leaf.position());
        match (leaf.state, leaf.goal) {
            (State::Waiters, _) => self.nodes.remove_waiter(node),
            (State::Timers, Goal::Timer(unit)) => {
                let moved = tracker(&mut self.tasks, &mut self.nodes);
                self.queues
                    .timers_mut(station, unit)
                    .remove(position, moved);
            }
            (State::Polls, _) => {
                (self.queues.ordered_mut(station, Cadence::Polls)).remove(position);
            }
            (State::Ready, _) => {
                let moved = tracker(&mut self.tasks, &mut self.nodes);
                self.queues.ready_mut(station).remove(position, moved);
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
            State::Polls => {
                self.drain.stations.has(leaf.station)
                    && leaf.made != self.queues.stamp(leaf.station)
            }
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
