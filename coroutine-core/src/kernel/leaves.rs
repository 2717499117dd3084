//! Filing the leaves of a wait, and taking them out again.

use super::Kernel;
use super::clocks::{Clockwork, Whose};
use super::goal::{Awaited, Goal};
use super::nodes::{Branch, Node, NodeId, State};
use super::stations::{Cadence, Station, Track, Who, tracker};
use super::tasks::TaskId;
use super::waits::Dial;
use crate::base::clock::{Clock, Unit};
use crate::base::point::ResumePoint;
use crate::base::wait::Wait;

/// What filing a leaf needs to know of it, which is passed along rather than read again.
#[derive(Clone, Copy)]
struct Filing {
    node: NodeId,
    task: TaskId,
    clockwork: Clockwork,
    station: Station,
    /// Whether it has just been made. Such a tick or poll is likely to be made again and again.
    is_new: bool,
}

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
    #[inline(always)]
    pub(super) fn add_branch(&mut self, node: NodeId, len: u32, state: State) -> Branch {
        let (task, peak) = (self.nodes[node].task, self.tasks.peak());
        let first = self.nodes.add_block(len, task, Some(node), peak);
        self.nodes[node].set_branch(state, Branch { first, len });
        Branch { first, len }
    }

    /// Makes a node that is in no queue a leaf, and files it.
    #[inline(never)]
    pub(super) fn add_leaf(&mut self, node: NodeId, awaited: &Awaited) {
        let clockwork = self.nodes[node].task.clockwork(&self.clocks);
        self.add_leaf_on(clockwork, node, *awaited);
    }

    /// The same for a wait that the running task has just made.
    #[inline(always)]
    pub(super) fn add_leaf_for(&mut self, node: NodeId, wait: Wait) {
        match self.clocks.is_plain(self.current.task) {
            true => self.add_leaf_on(Clockwork::PLAIN, node, self.meaning(wait)),
            false => self.add_leaf(node, &self.meaning(wait)),
        }
    }

    #[inline(always)]
    pub(super) fn add_leaf_on(&mut self, clockwork: Clockwork, node: NodeId, awaited: Awaited) {
        let Awaited {
            point,
            goal,
            value,
            owes_tick,
        } = awaited;
        let station = Station::new(self.clocks.track(clockwork), point);
        let made = (self.own_tick(clockwork, point)).wrapping_sub((!owes_tick).into());
        let leaf = &mut self.nodes[node];
        (leaf.station, leaf.goal, leaf.value, leaf.made) = (station, goal, value, made);
        let filing = Filing {
            node,
            task: leaf.task,
            clockwork,
            station,
            is_new: owes_tick,
        };
        match goal {
            Goal::Timer(unit) => {
                let dial = self.dial(station, unit);
                let own = self.clocks.read_at(clockwork, dial.clock, dial.now);
                let deadline = own.saturating_add(value);
                self.nodes[node].value = deadline;
                self.file_timer(filing, dial, (own, deadline));
            }
            _ => self.file_untimed(filing, goal, value),
        }
    }

    /// Makes a node vacant.
    #[inline(always)]
    pub(super) fn vacate(&mut self, node: NodeId) {
        let state = core::mem::replace(&mut self.nodes[node].state, State::Vacant);
        if !matches!(state, State::Vacant | State::Due | State::Unfiled) {
            self.vacate_filed(node, state);
        }
    }

    #[inline(never)]
    fn vacate_filed(&mut self, node: NodeId, state: State) {
        match self.nodes[node].branch_if(state) {
            Some(branch) => {
                branch.children().for_each(|child| self.vacate(child));
                self.nodes.remove_block(branch.first, branch.len);
            }
            None => self.take_out(node, state),
        }
    }

    pub(super) fn remove_root(&mut self, root: NodeId) {
        self.vacate(root);
        self.nodes.remove_block(root, 1);
    }

    /// What `Node::made` would be for a wait made now.
    #[inline(always)]
    fn own_tick(&self, task: impl Whose, point: ResumePoint) -> u32 {
        self.own_reading(task, Clock::of(point, Unit::Ticks)) as u32
    }

    /// Whether the tick in which the leaf was made is still going on, and holds it back.
    #[inline]
    pub(super) fn owes_tick(&self, node: NodeId) -> bool {
        let leaf = &self.nodes[node];
        match leaf.state {
            State::Polls => leaf.made == self.queues.stamp(leaf.station),
            _ => leaf.owes(self.own_tick(leaf.task, leaf.station.point()).into()),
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
    #[inline(never)]
    pub(super) fn file(&mut self, node: NodeId) {
        let Node {
            task, goal, value, ..
        } = self.nodes[node];
        let clockwork = task.clockwork(&self.clocks);
        let station = self.station_of(clockwork, self.nodes[node].station.point());
        self.nodes[node].station = station;
        let filing = Filing {
            node,
            task,
            clockwork,
            station,
            is_new: false,
        };
        match goal {
            Goal::Timer(unit) => {
                let dial = self.dial(station, unit);
                let own = self.clocks.read_at(clockwork, dial.clock, dial.now);
                self.file_timer(filing, dial, (own, value));
            }
            _ => self.file_untimed(filing, goal, value),
        }
    }

    #[inline(always)]
    fn file_untimed(&mut self, filing: Filing, goal: Goal, value: u64) {
        match goal {
            Goal::Signal | Goal::Task | Goal::Future => {}
            // Extra frames go on for as long as anything is polled, so there a poll stays awake.
            Goal::Poll if value != 0 && filing.station.track() != Track::Skip => {
                self.dozers.file(self.tasks[filing.task].order);
            }
            _ => return self.file_awake(filing, goal),
        }
        let waiter = Who::Leaf(filing.node).waiter();
        let peak = self.tasks.peak();
        let awaited = (goal == Goal::Task)
            .then(|| self.tasks.find(value))
            .flatten();
        let position = (awaited.and_then(|task| self.waiters.seat(task.seat(), waiter, peak)))
            .unwrap_or_else(|| self.waiters.add(goal.topic(), value, waiter, peak));
        self.nodes[filing.node].lie_in(State::Waiters, position);
    }

    #[inline(always)]
    fn file_timer(&mut self, filing: Filing, dial: Dial, (own, deadline): (u64, u64)) {
        match own < deadline {
            true => self.set_alarm(filing.clockwork, filing.node, dial, (own, deadline)),
            false => self.refile_as(filing.node, Goal::Tick),
        }
    }

    /// Files a timer for which the task's own clock has some way to go.
    #[inline(always)]
    fn set_alarm(&mut self, clockwork: Clockwork, node: NodeId, dial: Dial, way: (u64, u64)) {
        match self.clocks.alarm(clockwork, dial.clock, way, dial.now) {
            Some(alarm) => {
                let position = self.push_timer(Who::Leaf(node), dial, alarm);
                self.nodes[node].lie_in(State::Timers, position);
            }
            None => {
                self.nodes[node].state = State::Unfiled;
                self.clocks.watch(clockwork);
            }
        }
    }

    /// For a leaf whose timer has left its wheel, which may have been early.
    #[inline(always)]
    pub(super) fn ring(&mut self, node: NodeId, dial: Dial) {
        let Node { task, value, .. } = self.nodes[node];
        let clockwork = task.clockwork(&self.clocks);
        let own = self.clocks.read_at(clockwork, dial.clock, dial.now);
        if own < value {
            self.set_alarm(clockwork, node, dial, (own, value));
        } else if self.clocks.rate(clockwork).paused
            || !self.time.moves_with_ticks(dial.station.point(), dial.unit)
        {
            self.refile_as(node, Goal::Tick);
        } else {
            (self.nodes[node].goal, self.nodes[node].value) = (Goal::Tick, 0);
            self.clocks.watch(clockwork);
            self.take_due_leaf(node);
        }
    }

    /// For a leaf that needs no more than a tick.
    #[inline(always)]
    fn file_awake(&mut self, filing: Filing, goal: Goal) {
        let Filing {
            node,
            clockwork,
            station,
            ..
        } = filing;
        self.clocks.watch(clockwork);
        if self.clocks.rate(clockwork).paused {
            self.nodes[node].state = State::Unfiled;
        } else if filing.is_new && goal != Goal::Drain {
            self.file_polled(node, station);
        } else {
            let position = self
                .queues
                .push_ready(Who::Leaf(node), station, self.tasks.peak());
            self.nodes[node].lie_in(State::Ready, position);
        }
    }

    #[inline(never)]
    fn file_polled(&mut self, node: NodeId, station: Station) {
        let position = self.push_ordered(Who::Leaf(node), station, Cadence::Polls);
        self.nodes[node].set_position(position);
        self.nodes[node].made = self.queues.stamp(station);
        self.nodes.set_polled(node);
    }

    /// Files a leaf that is in no queue and has reached its goal, under what it needs now.
    #[inline(always)]
    pub(super) fn refile_as(&mut self, node: NodeId, goal: Goal) {
        let leaf = &mut self.nodes[node];
        let Node { task, station, .. } = *leaf;
        (leaf.goal, leaf.value) = (goal, 0);
        if self.clocks.is_plain(task) {
            let position = (self.queues).push_ready(Who::Leaf(node), station, self.tasks.peak());
            leaf.lie_in(State::Ready, position);
        } else {
            self.file(node);
        }
    }

    /// Takes a leaf out of its queue, so that it can be filed again.
    pub(super) fn unfile(&mut self, node: NodeId) {
        let leaf = self.nodes[node];
        if leaf.state == State::Polls {
            let tick = self.own_tick(leaf.task, leaf.station.point());
            self.nodes[node].made = tick.wrapping_sub((!self.owes_tick(node)).into());
        } else if leaf.state == State::Due {
            self.nodes.clear_due_notes_above(node);
        }
        self.take_out(node, leaf.state);
        self.nodes[node].state = State::Unfiled;
    }

    /// The same for one that has had this `state`. The caller sets the next.
    #[inline(always)]
    fn take_out(&mut self, node: NodeId, state: State) {
        let leaf = self.nodes[node];
        let (station, position) = (leaf.station, leaf.position());
        match (state, leaf.goal) {
            (State::Waiters, goal) => self.waiters.remove(goal.topic(), position),
            (State::Timers, Goal::Timer(unit)) => self.remove_timer(station, unit, position),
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
        self.nodes.set_due(node, false);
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
}
