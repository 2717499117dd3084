//! Filing a task's wait in the queue that suits it, and taking it out again.
//!
//! The commonest waits lie in a queue as the task itself. All others are [nodes](super::nodes),
//! which behave the same and cost more.

use core::array;

use super::Kernel;
use super::goal::{Awaited, Goal};
use super::nodes::{NodeId, Nodes};
use super::tasks::{TaskId, Tasks};
use crate::base::clock::{Clock, Unit};
use crate::base::id::Ended;
use crate::base::point::ResumePoint;
use crate::base::slab::Id;
use crate::base::wait::{Wait, WaitKind};
use crate::queues::{Entry, Order, OrderedQueue, Position, ReadyList, TimerWheel, Waiter};

/// What holds a task's wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Location {
    /// It has been cancelled, or its wait is being replaced.
    Nowhere,
    /// It has been spawned, and is in the ready list.
    Ready,
    /// The drain under way has taken it from the ready list.
    DueFirst,
    /// The drain under way has taken it from a wheel.
    DueTimer,
    Ticks,
    Polls,
    Timers(Unit),
    /// Its position is its root node.
    Nodes,
}

impl Location {
    #[inline(always)]
    pub(super) fn is_due(self) -> bool {
        matches!(self, Self::DueFirst | Self::DueTimer)
    }
}

/// Which of a point's two [`OrderedQueue`]s.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cadence {
    /// Next-tick waits, each of which takes a new order.
    Ticks,
    /// Polled waits, which keep theirs.
    Polls,
}

impl Cadence {
    pub(super) const ALL: [Self; 2] = [Self::Ticks, Self::Polls];
}

/// What a [`Waiter`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Who {
    Task(TaskId),
    Leaf(NodeId),
}

const LEAF: u32 = 1 << 31;

impl Who {
    #[inline(always)]
    pub(super) fn of(Waiter(number): Waiter) -> Self {
        match number & LEAF {
            0 => Self::Task(TaskId::new(number)),
            _ => Self::Leaf(NodeId::new(number & !LEAF)),
        }
    }

    #[inline(always)]
    pub(super) fn task(self) -> Option<TaskId> {
        match self {
            Self::Task(task) => Some(task),
            Self::Leaf(_) => None,
        }
    }

    #[inline(always)]
    pub(super) fn leaf(self) -> Option<NodeId> {
        match self {
            Self::Task(_) => None,
            Self::Leaf(leaf) => Some(leaf),
        }
    }

    #[inline(always)]
    pub(super) fn waiter(self) -> Waiter {
        match self {
            Self::Task(task) => Waiter(task.index()),
            Self::Leaf(leaf) => Waiter(leaf.index() | LEAF),
        }
    }
}

/// Records where a queue has put a waiter.
#[inline(always)]
pub(super) fn tracker(tasks: &mut Tasks, nodes: &mut Nodes) -> impl FnMut(Waiter, Position) {
    |waiter, position| match Who::of(waiter) {
        Who::Task(task) => tasks[task].position = position,
        Who::Leaf(leaf) => nodes[leaf].set_position(position),
    }
}

/// The queues of the four points.
pub(super) struct Queues {
    ready: [ReadyList; 4],
    /// By point, but for those of `front`, which have changed places with the first.
    ordered: [[OrderedQueue; 2]; 4],
    front: usize,
    timers: [[TimerWheel; 3]; 4],
}

impl Queues {
    pub(super) fn new() -> Self {
        Self {
            ready: Default::default(),
            ordered: Default::default(),
            front: 0,
            timers: array::from_fn(|_| Unit::ALL.map(TimerWheel::new)),
        }
    }

    #[inline(always)]
    pub(super) fn ready(&self, point: ResumePoint) -> &ReadyList {
        &self.ready[point as usize]
    }

    #[inline(always)]
    pub(super) fn ready_mut(&mut self, point: ResumePoint) -> &mut ReadyList {
        &mut self.ready[point as usize]
    }

    #[inline(always)]
    fn place_of(&self, point: ResumePoint) -> usize {
        match point as usize {
            point if point == self.front => 0,
            0 => self.front % 4,
            point => point,
        }
    }

    /// Puts the queues of `point` at a fixed place, so that a batch can keep them in registers.
    pub(super) fn bring_to_front(&mut self, point: ResumePoint) {
        for place in [self.front, point as usize] {
            self.ordered.swap(0, place);
        }
        self.front = point as usize;
    }

    #[inline(always)]
    pub(super) fn front(&mut self, cadence: Cadence) -> &mut OrderedQueue {
        &mut self.ordered[0][cadence as usize]
    }

    #[inline(always)]
    pub(super) fn ordered(&self, point: ResumePoint, cadence: Cadence) -> &OrderedQueue {
        &self.ordered[self.place_of(point)][cadence as usize]
    }

    #[inline(always)]
    pub(super) fn ordered_mut(
        &mut self,
        point: ResumePoint,
        cadence: Cadence,
    ) -> &mut OrderedQueue {
        &mut self.ordered[self.place_of(point)][cadence as usize]
    }

    #[inline(always)]
    pub(super) fn timers(&self, point: ResumePoint, unit: Unit) -> &TimerWheel {
        &self.timers[point as usize][unit as usize]
    }

    #[inline(always)]
    pub(super) fn timers_mut(&mut self, point: ResumePoint, unit: Unit) -> &mut TimerWheel {
        &mut self.timers[point as usize][unit as usize]
    }

    pub(super) fn footprint(&self) -> usize {
        let wheels = self.timers.as_flattened().iter();
        wheels.map(TimerWheel::footprint).sum()
    }

    pub(super) fn copy_from(&mut self, other: &Self, load: usize) {
        for point in ResumePoint::ALL {
            self.ready_mut(point).copy_from(other.ready(point), load);
            for cadence in Cadence::ALL {
                (self.ordered_mut(point, cadence)).copy_from(other.ordered(point, cadence), load);
            }
            for unit in Unit::ALL {
                (self.timers_mut(point, unit)).copy_from(other.timers(point, unit), load);
            }
        }
    }
}

impl Kernel {
    /// What `wait` means if it is made now. A combinator's is not one wait, and counts as a tick.
    #[inline(always)]
    pub(super) fn meaning(&self, wait: Wait) -> Awaited {
        let wait = wait.fields();
        let timer = |unit| match wait.value {
            0 => (Goal::Tick, 0),
            length => (Goal::Timer(unit), length),
        };
        let (goal, value) = match wait.kind {
            WaitKind::NextTick | WaitKind::Parts | WaitKind::PartsAgain => (Goal::Tick, 0),
            WaitKind::Poll | WaitKind::PollAgain => (Goal::Poll, 0),
            WaitKind::Ticks => timer(Unit::Ticks),
            WaitKind::Scaled => timer(Unit::Scaled),
            WaitKind::Unscaled => timer(Unit::Unscaled),
            WaitKind::Signal => (Goal::Signal, wait.value),
            WaitKind::NextDrain => (Goal::Drain, 0),
            WaitKind::Future | WaitKind::FutureAgain => (Goal::Future, wait.value),
            WaitKind::Task if self.tasks.find(wait.value).is_some() => (Goal::Task, wait.value),
            WaitKind::Task => (Goal::Ended(Ended::Unknown), 0),
        };
        Awaited {
            point: wait.point.unwrap_or(self.current.point),
            goal,
            value,
            owes_tick: true,
        }
    }

    /// Files the running task's timer and says so, if it came from the due list and its clocks are
    /// the scheduler's.
    #[inline(always)]
    pub(super) fn sleep_again(&mut self, unit: Unit, length: u64) -> bool {
        let task = self.current.task;
        let is_plain = self.tasks[task].location.is_due() && self.clocks.get(task).is_none();
        if is_plain && length > 0 {
            let (order, now) = (self.take_order(), self.time.read(self.current.clock(unit)));
            self.enqueue_timer(task, order, self.current.point, unit, now, length);
        }
        is_plain && length > 0
    }

    /// Files the wait that the running task has yielded, in place of the one that it came from.
    pub(super) fn replace_wait(&mut self, task: TaskId, wait: Wait) {
        if !self.tasks[task].is_live() {
            return self.dequeue(task);
        }
        let has_branch =
            (self.root_of(task)).is_some_and(|root| self.keep_parts(root, wait).is_some());
        if !has_branch {
            self.dequeue(task);
        }
        let awaited = self.meaning(wait);
        let goes_on = matches!(
            wait.fields().kind,
            WaitKind::PollAgain | WaitKind::FutureAgain | WaitKind::PartsAgain
        );
        let keeps_order = goes_on && awaited.point == self.current.point;
        if !keeps_order {
            self.tasks[task].order = self.take_order();
        }
        match has_branch {
            true => {}
            // A queue tells an old order's tick by whether a real drain has opened it.
            false if keeps_order && !self.drain.is_open => self.arm(task, &[awaited]),
            false => self.enqueue(task, awaited),
        }
    }

    /// Files a new wait of a task that waits nowhere, and has its order.
    #[inline(always)]
    pub(super) fn enqueue(&mut self, task: TaskId, awaited: Awaited) {
        let (point, rate) = (awaited.point, self.clocks.rate(task));
        match awaited.goal {
            _ if rate.paused => self.arm(task, &[awaited]),
            Goal::Timer(unit)
                if (unit != Unit::Scaled || rate.scale == 1.0)
                    && self.time.moves_with_ticks(point, unit) =>
            {
                let (order, now) = (
                    self.tasks[task].order,
                    self.time.read(Clock::of(point, unit)),
                );
                self.enqueue_timer(task, order, point, unit, now, awaited.value);
            }
            Goal::Drain => self.enqueue_ready(task, point),
            Goal::Tick => {
                let position = self.push_ordered(Who::Task(task), point, Cadence::Ticks);
                self.locate(task, Location::Ticks, point, position);
            }
            Goal::Poll => {
                let position = self.push_ordered(Who::Task(task), point, Cadence::Polls);
                self.locate(task, Location::Polls, point, position);
            }
            _ => self.arm(task, &[awaited]),
        }
    }

    #[inline(always)]
    pub(super) fn enqueue_ready(&mut self, task: TaskId, point: ResumePoint) {
        let position = self.push_ready(Who::Task(task), point);
        self.locate(task, Location::Ready, point, position);
    }

    /// `length` is not zero, and the task's clock for it runs as the scheduler's does.
    #[inline(always)]
    fn enqueue_timer(
        &mut self,
        task: TaskId,
        order: Order,
        point: ResumePoint,
        unit: Unit,
        now: u64,
        length: u64,
    ) {
        let position = self.push_timer(
            Who::Task(task),
            point,
            unit,
            now,
            now.saturating_add(length),
        );
        let row = &mut self.tasks[task];
        (row.location, row.point, row.position, row.order) =
            (Location::Timers(unit), point, position, order);
    }

    #[inline(always)]
    fn locate(&mut self, task: TaskId, location: Location, point: ResumePoint, at: Position) {
        let task = &mut self.tasks[task];
        (task.location, task.point, task.position) = (location, point, at);
    }

    #[inline]
    pub(super) fn push_ready(&mut self, who: Who, point: ResumePoint) -> Position {
        (self.queues.ready_mut(point)).push(who.waiter(), self.tasks.peak())
    }

    /// A leaf's entry gets its order when the next drain opens, since its task may not have it yet.
    pub(super) fn push_ordered(
        &mut self,
        who: Who,
        point: ResumePoint,
        cadence: Cadence,
    ) -> Position {
        let task = match who {
            Who::Task(task) => &self.tasks[task],
            Who::Leaf(leaf) => &self.tasks[self.nodes[leaf].task],
        };
        let entry = Entry {
            order: task.order,
            waiter: who.waiter(),
            machine: task.machine(),
        };
        let (load, moved) = (self.tasks.peak(), tracker(&mut self.tasks, &mut self.nodes));
        (self.queues.ordered_mut(point, cadence)).push(entry, load, moved)
    }

    /// Sets a timer for a reading of the scheduler's clock, which reads `now`.
    #[inline(always)]
    pub(super) fn push_timer(
        &mut self,
        who: Who,
        point: ResumePoint,
        unit: Unit,
        now: u64,
        deadline: u64,
    ) -> Position {
        let (wheel, load) = (self.queues.timers_mut(point, unit), self.tasks.peak());
        (wheel.insert_near(who.waiter(), deadline, now, load)).unwrap_or_else(|| {
            let moved = tracker(&mut self.tasks, &mut self.nodes);
            wheel.insert_far(who.waiter(), deadline, load, moved)
        })
    }

    /// Takes a task's wait out of every queue. It keeps its order.
    #[inline(always)]
    pub(super) fn dequeue(&mut self, task: TaskId) {
        let location = core::mem::replace(&mut self.tasks[task].location, Location::Nowhere);
        // A drain sees that a due task is no longer there.
        if !location.is_due() {
            self.remove_from(location, task);
        }
    }

    fn remove_from(&mut self, location: Location, task: TaskId) {
        if self.is_current(task) && location != Location::Nowhere {
            self.current.lose_wait();
            self.current.node = NodeId::NONE;
        }
        let (point, position) = (self.tasks[task].point, self.tasks[task].position);
        let moved = tracker(&mut self.tasks, &mut self.nodes);
        match location {
            Location::Nowhere | Location::DueFirst | Location::DueTimer => {}
            Location::Ready => self.queues.ready_mut(point).remove(position, moved),
            Location::Timers(unit) => self.queues.timers_mut(point, unit).remove(position, moved),
            Location::Polls => {
                _ = self
                    .queues
                    .ordered_mut(point, Cadence::Polls)
                    .remove(position)
            }
            Location::Ticks => {
                drop(moved);
                let entry = self
                    .queues
                    .ordered_mut(point, Cadence::Ticks)
                    .remove(position);
                self.tasks[task].order = entry.order;
            }
            Location::Nodes => {
                drop(moved);
                self.remove_root(NodeId::new(position.0));
            }
        }
    }

    #[inline(always)]
    pub(super) fn root_of(&self, task: TaskId) -> Option<NodeId> {
        let task = &self.tasks[task];
        (task.location == Location::Nodes).then_some(NodeId::new(task.position.0))
    }

    /// Gives a task that waits nowhere a vacant root node.
    pub(super) fn add_root(&mut self, task: TaskId) -> NodeId {
        let root = self.nodes.add_block(1, task, None, self.tasks.peak());
        self.locate(
            task,
            Location::Nodes,
            self.time.home,
            Position(root.index()),
        );
        root
    }

    /// Turns a task's wait into a node, which can follow the task's own clocks.
    pub(super) fn make_node_of_wait(&mut self, task: TaskId) {
        if let Some(awaited) = self.own_wait(task) {
            self.dequeue(task);
            self.arm(task, &[awaited]);
        }
    }

    pub(super) fn order_of(&self, task: TaskId) -> Order {
        let task = &self.tasks[task];
        match task.location {
            Location::Ticks => {
                (self
                    .queues
                    .ordered(task.point, Cadence::Ticks)
                    .get(task.position))
                .order
            }
            _ => task.order,
        }
    }

    /// The wait of a task that has no nodes.
    fn own_wait(&self, task: TaskId) -> Option<Awaited> {
        let task = &self.tasks[task];
        let (point, position) = (task.point, task.position);
        let owes_tick = |cadence| self.queues.ordered(point, cadence).owes_tick(position);
        Some(match task.location {
            Location::Nowhere | Location::Nodes => return None,
            Location::Ready | Location::DueFirst => Awaited::plain(point, Goal::Drain, false),
            Location::DueTimer => Awaited::plain(point, Goal::Tick, false),
            Location::Ticks => Awaited::plain(point, Goal::Tick, owes_tick(Cadence::Ticks)),
            Location::Polls => Awaited::plain(point, Goal::Poll, owes_tick(Cadence::Polls)),
            Location::Timers(unit) => {
                let (_, deadline) = self.queues.timers(point, unit).get(position);
                Awaited::timer(
                    point,
                    unit,
                    deadline,
                    self.time.read(Clock::of(point, unit)),
                )
            }
        })
    }

    /// Shows a task's waits, in argument order.
    pub(super) fn for_each_wait(&self, task: TaskId, mut visit: impl FnMut(Awaited)) {
        match self.root_of(task) {
            Some(root) => (self.nodes).for_each_leaf(root, &mut |leaf| visit(self.awaited(leaf))),
            None => self.own_wait(task).into_iter().for_each(visit),
        }
    }

    pub(crate) fn waiting_count(&self, point: ResumePoint) -> usize {
        let waits_there = |&task: &TaskId| {
            let mut found = false;
            self.for_each_wait(task, |awaited| found |= awaited.point == point);
            found
        };
        self.tasks.live().filter(waits_there).count()
    }
}
