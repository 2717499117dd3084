//! Filing a task's wait in the queue that suits it, and taking it out again.
//!
//! The commonest waits lie in a queue as the task itself. All others are [nodes](super::nodes),
//! which behave the same and cost more.

use super::Kernel;
use super::clocks::{Clockwork, Whose};
use super::goal::{Awaited, Goal};
use super::nodes::NodeId;
use super::stations::{Cadence, Station, Who, timer_tracker, tracker};
use super::tasks::TaskId;
use crate::base::clock::{Clock, Unit};
use crate::base::id::Ended;
use crate::base::point::ResumePoint;
use crate::base::slab::Id;
use crate::base::wait::{Fields, Head, Wait, WaitKind};
use crate::queues::{Entry, Order, Position, Topic};

/// What holds a task's wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Location {
    /// It has been cancelled, or its wait is being replaced.
    Nowhere,
    /// It has been spawned, and is in the ready list.
    Ready,
    /// Its signal has come, and it is in the ready list.
    Woken,
    /// The drain under way is to give it its first turn.
    DueFirst,
    /// The same for a later one.
    DueAgain,
    /// The same for one whose signal has come within its [limit](super::limits).
    DueInTime,
    Signal,
    Ticks,
    Polls,
    // A field for the unit would make each test of a location take six instructions more.
    TickTimers,
    ScaledTimers,
    UnscaledTimers,
    /// Its position is its root node.
    Nodes,
}

impl Location {
    #[inline(always)]
    pub(super) fn timers(unit: Unit) -> Self {
        match unit {
            Unit::Ticks => Self::TickTimers,
            Unit::Scaled => Self::ScaledTimers,
            Unit::Unscaled => Self::UnscaledTimers,
        }
    }

    /// That of the wheel, if it is one.
    #[inline(always)]
    pub(super) fn unit(self) -> Option<Unit> {
        Unit::ALL
            .into_iter()
            .find(|&unit| self == Self::timers(unit))
    }

    /// Whether the drain has taken all its wait from the queues. `DueInTime` still has a limit to drop.
    #[inline(always)]
    pub(super) fn is_due(self) -> bool {
        matches!(self, Self::DueFirst | Self::DueAgain)
    }
}

/// One of a station's timer wheels, and the clock of the track that it goes by.
#[derive(Clone, Copy)]
pub(super) struct Dial {
    pub(super) station: Station,
    pub(super) unit: Unit,
    pub(super) clock: Clock,
    pub(super) now: u64,
}

/// A task that is in no queue, and is to have a single wait.
#[derive(Clone, Copy)]
struct Lone {
    task: TaskId,
    /// A vacant one that it has, or `NONE`.
    root: NodeId,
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
            WaitKind::Doze | WaitKind::DozeAgain => (Goal::Poll, wait.value),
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
            // A poll for nothing must leave no trace, or a rollback would change the checksum.
            owes_tick: wait.kind != WaitKind::DozeAgain,
        }
    }

    /// Files the wait that the running task has yielded, in place of the one that it came from.
    #[inline(always)]
    pub(super) fn replace_wait(&mut self, task: TaskId, wait: Wait) {
        let row = &self.tasks[task];
        let mut root = NodeId::NONE;
        if row.location.is_due() {
            // The drain has taken it from its queue.
        } else if let Some(own) = self.root_of(task).filter(|_| row.is_live()) {
            root = own;
        } else {
            self.dequeue(task);
            if !self.tasks[task].is_live() {
                return;
            }
        }
        let has_branch = self.keep_parts(root, wait).is_some();
        let Fields { kind, point, .. } = wait.fields();
        let goes_on = matches!(
            kind,
            WaitKind::PollAgain
                | WaitKind::DozeAgain
                | WaitKind::FutureAgain
                | WaitKind::PartsAgain
        );
        let keeps_order = goes_on && point.is_none();
        if !keeps_order {
            self.tasks[task].order = self.next_order;
            self.next_order += 1;
        }
        if !has_branch {
            // It keeps its root, which the next wait may well need.
            if root != NodeId::NONE {
                self.vacate(root);
            }
            let lone = Lone { task, root };
            match task.clockwork(&self.clocks) {
                Clockwork::PLAIN => self.enqueue_wait(lone, Clockwork::PLAIN, wait, keeps_order),
                clockwork => self.enqueue_wait(lone, clockwork, wait, keeps_order),
            }
        }
        if has_branch || matches!(kind, WaitKind::Doze | WaitKind::DozeAgain) {
            self.dozers.settle(self.tasks[task].order);
        }
    }

    #[inline(always)]
    fn enqueue_wait(&mut self, lone: Lone, clockwork: Clockwork, wait: Wait, keeps_order: bool) {
        let awaited = self.meaning(wait);
        // A queue tells an old order's tick by whether a drain has opened it.
        let needs_node = keeps_order
            && !self
                .queues
                .was_opened(self.station_of(clockwork, awaited.point));
        self.enqueue(lone, clockwork, awaited, needs_node);
        let limit = match wait.head() {
            Head::SIGNAL => self.current.limit_of_signal,
            _ => wait.time_limit(),
        };
        if let Some(limit) = limit {
            self.limit(lone.task, awaited.point, limit);
        }
    }

    #[inline(always)]
    pub(super) fn station_of(&self, task: impl Whose, point: ResumePoint) -> Station {
        Station::new(self.clocks.track(task), point)
    }

    /// Files a new wait of a task that has its order.
    #[inline(always)]
    fn enqueue(&mut self, lone: Lone, clockwork: Clockwork, awaited: Awaited, needs_node: bool) {
        let (Lone { task, root }, station) = (lone, self.station_of(clockwork, awaited.point));
        let location = match awaited.goal {
            _ if needs_node || self.clocks.rate(clockwork).paused => Location::Nodes,
            Goal::Timer(unit)
                if self.clocks.pace_of(clockwork).is_none()
                    && self.time.moves_with_ticks(awaited.point, unit) =>
            {
                Location::timers(unit)
            }
            Goal::Signal if self.clocks.pace_of(clockwork).is_none() => Location::Signal,
            Goal::Drain => Location::Ready,
            Goal::Tick => Location::Ticks,
            Goal::Poll if awaited.value == 0 => Location::Polls,
            _ => Location::Nodes,
        };
        if location == Location::Nodes {
            let root = match root {
                NodeId::NONE => self.add_root(task),
                root => root,
            };
            return self.add_leaf_on(clockwork, root, awaited);
        }
        if root != NodeId::NONE {
            self.nodes.remove_block(root, 1);
        }
        self.clocks.watch(clockwork);
        let who = Who::Task(task);
        if let Goal::Timer(unit) = awaited.goal {
            return self.enqueue_timer(task, station, unit, awaited.value);
        }
        let position = match location {
            Location::Ticks => self.push_ordered(who, station, Cadence::Ticks),
            Location::Polls => self.push_ordered(who, station, Cadence::Polls),
            Location::Signal => (self.waiters).add(
                Topic::Signal,
                awaited.value,
                who.waiter(),
                self.tasks.peak(),
            ),
            _ => self.queues.push_ready(who, station, self.tasks.peak()),
        };
        self.locate(task, location, station, position);
    }

    /// The same where it is rare, for a task that waits nowhere.
    #[inline(never)]
    pub(super) fn enqueue_new(&mut self, task: TaskId, awaited: Awaited) {
        let root = NodeId::NONE;
        self.enqueue(
            Lone { task, root },
            task.clockwork(&self.clocks),
            awaited,
            false,
        );
    }

    #[inline(always)]
    pub(super) fn enqueue_ready(&mut self, task: TaskId, station: Station) {
        let position = self
            .queues
            .push_ready(Who::Task(task), station, self.tasks.peak());
        self.locate(task, Location::Ready, station, position);
    }

    /// `length` is not zero, and the task's clock for it runs as the track's does.
    #[inline(always)]
    fn enqueue_timer(&mut self, task: TaskId, station: Station, unit: Unit, length: u64) {
        let dial = self.dial(station, unit);
        let position = self.push_timer(Who::Task(task), dial, dial.now.saturating_add(length));
        self.locate(task, Location::timers(unit), station, position);
    }

    #[inline(always)]
    pub(super) fn dial(&self, station: Station, unit: Unit) -> Dial {
        let clock = Clock::of(station.point(), unit);
        Dial {
            station,
            unit,
            clock,
            now: self.tracks.read(station.track(), clock),
        }
    }

    #[inline(always)]
    fn locate(&mut self, task: TaskId, location: Location, station: Station, at: Position) {
        let task = &mut self.tasks[task];
        (task.location, task.station, task.position) = (location, station, at);
    }

    /// A leaf's entry gets its order when the next drain opens, since its task may not have it yet.
    pub(super) fn push_ordered(
        &mut self,
        who: Who,
        station: Station,
        cadence: Cadence,
    ) -> Position {
        self.queues.occupy(station);
        let task = match who {
            Who::Task(task) => &self.tasks[task],
            Who::Leaf(leaf) => &self.tasks[self.nodes[leaf].task],
        };
        let entry = Entry::new(task.order, who.waiter(), task.machine());
        let (peak, moved) = (self.tasks.peak(), tracker(&mut self.tasks, &mut self.nodes));
        (self.queues.ordered_mut(station, cadence)).push(entry, peak, moved)
    }

    /// Sets a timer for a reading of the track's clock.
    #[inline(always)]
    pub(super) fn push_timer(&mut self, who: Who, dial: Dial, deadline: u64) -> Position {
        let Dial {
            station, unit, now, ..
        } = dial;
        self.queues.occupy(station);
        let (wheel, peak) = (self.queues.timers_mut(station, unit), self.tasks.peak());
        (wheel.insert_near(who.waiter(), deadline, now, peak)).unwrap_or_else(|| {
            let moved = timer_tracker(&mut self.tasks, &mut self.nodes, &mut self.limits);
            wheel.insert_far(who.waiter(), deadline, peak, moved)
        })
    }

    #[inline]
    pub(super) fn remove_timer(&mut self, station: Station, unit: Unit, position: Position) {
        let moved = timer_tracker(&mut self.tasks, &mut self.nodes, &mut self.limits);
        (self.queues.timers_mut(station, unit)).remove(position, moved);
    }

    /// Takes a task's wait out of every queue. It keeps its order.
    #[inline(always)]
    pub(super) fn dequeue(&mut self, task: TaskId) {
        let location = core::mem::replace(&mut self.tasks[task].location, Location::Nowhere);
        // A drain sees that a due task is no longer there.
        if !location.is_due() && location != Location::Nowhere {
            self.remove_from(location, task);
        }
    }

    #[inline(never)]
    fn remove_from(&mut self, location: Location, task: TaskId) {
        if location == Location::Ticks {
            self.leave_span();
        }
        if self.is_current(task) {
            self.current.lose_wait();
            self.current.node = NodeId::NONE;
        }
        self.drop_limit(task);
        let (station, position) = (self.tasks[task].station, self.tasks[task].position);
        let (tasks, nodes) = (&mut self.tasks, &mut self.nodes);
        match location {
            Location::Nowhere | Location::DueFirst | Location::DueAgain | Location::DueInTime => {}
            Location::Ready | Location::Woken => {
                (self.queues.ready_mut(station)).remove(position, tracker(tasks, nodes));
            }
            Location::Signal => self.waiters.remove(Topic::Signal, position),
            Location::TickTimers => self.remove_timer(station, Unit::Ticks, position),
            Location::ScaledTimers => self.remove_timer(station, Unit::Scaled, position),
            Location::UnscaledTimers => self.remove_timer(station, Unit::Unscaled, position),
            Location::Polls => {
                (self.queues.ordered_mut(station, Cadence::Polls)).remove(position);
            }
            Location::Ticks => {
                let entry = (self.queues.ordered_mut(station, Cadence::Ticks)).remove(position);
                tasks[task].order = entry.order;
            }
            Location::Nodes => self.remove_root(NodeId::new(position.0)),
        }
    }

    #[inline(always)]
    pub(super) fn root_of(&self, task: TaskId) -> Option<NodeId> {
        let task = &self.tasks[task];
        (task.location == Location::Nodes).then_some(NodeId::new(task.position.0))
    }

    /// Gives a task that waits nowhere a vacant root node.
    #[inline]
    pub(super) fn add_root(&mut self, task: TaskId) -> NodeId {
        let root = self.nodes.add_block(1, task, None, self.tasks.peak());
        self.locate(
            task,
            Location::Nodes,
            self.tasks[task].station,
            Position(root.index()),
        );
        root
    }

    /// Turns a task's wait into a node, which can follow the task's own clocks.
    pub(super) fn make_node_of_wait(&mut self, task: TaskId) {
        self.leave_span();
        match (self.own_wait(task), self.timer_of_limit(task)) {
            (Some(first), Some(timer)) => self.make_nodes_of_race(task, first, timer),
            (Some(awaited), None) => {
                self.dequeue(task);
                self.arm(task, &[awaited]);
            }
            (None, _) => {}
        }
    }

    #[inline]
    pub(super) fn order_of(&self, task: TaskId) -> Order {
        let task = &self.tasks[task];
        match task.location {
            Location::Ticks => {
                (self.queues.ordered(task.station, Cadence::Ticks)).order_at(task.position)
            }
            _ => task.order,
        }
    }

    /// The wait of a task that has no nodes.
    #[inline]
    fn own_wait(&self, task: TaskId) -> Option<Awaited> {
        let task = &self.tasks[task];
        let (station, point, position) = (task.station, task.station.point(), task.position);
        let owes_tick = |cadence| self.queues.owes_tick(station, cadence, position);
        let is_of_this_tick = || task.order >= self.queues.first_order_of_tick(station);
        Some(match task.location {
            Location::Nowhere | Location::Nodes => return None,
            Location::Ready | Location::DueFirst => Awaited::plain(point, Goal::Drain, false),
            Location::DueAgain | Location::DueInTime => Awaited::plain(point, Goal::Tick, false),
            Location::Woken => Awaited::plain(point, Goal::Tick, is_of_this_tick()),
            Location::Signal => Awaited {
                value: self.waiters.get(position).1,
                ..Awaited::plain(point, Goal::Signal, is_of_this_tick())
            },
            Location::Ticks => Awaited::plain(point, Goal::Tick, owes_tick(Cadence::Ticks)),
            Location::Polls => Awaited::plain(point, Goal::Poll, owes_tick(Cadence::Polls)),
            timers => self.timer_at(station, timers.unit()?, position),
        })
    }

    /// The timer that a task has in a wheel.
    #[inline]
    pub(super) fn timer_at(&self, station: Station, unit: Unit, position: Position) -> Awaited {
        let (_, deadline) = self.queues.timers(station, unit).get(position);
        Awaited::timer(
            station.point(),
            unit,
            deadline,
            self.dial(station, unit).now,
        )
    }

    /// Shows a task's waits, in argument order.
    #[inline]
    pub(super) fn for_each_wait(&self, task: TaskId, mut visit: impl FnMut(Awaited)) {
        match self.root_of(task) {
            Some(root) => (self.nodes).for_each_leaf(root, &mut |leaf| visit(self.awaited(leaf))),
            None => {
                self.own_wait(task).map(&mut visit);
                self.timer_of_limit(task).map(visit);
            }
        }
    }

    /// Where a task is running, or else where its first wait comes back.
    pub(super) fn point_of(&self, task: TaskId) -> ResumePoint {
        let mut first = self.is_current(task).then_some(self.current.point);
        if let (None, Some(root)) = (first, self.root_of(task)) {
            (self.nodes).for_each_leaf(root, &mut |leaf| {
                first.get_or_insert(self.nodes[leaf].station.point());
            });
        }
        first.unwrap_or(self.tasks[task].station.point())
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
