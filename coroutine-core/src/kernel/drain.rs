//! The order of one drain, and the turn of one task.
//!
//! Opening a drain fixes who is due. It then merges three sorted sources by order: the point's tick
//! queue, its poll queue, and the *due list* of what has left its ready list and its timer wheels.
//! It stays with one source for a *batch*, until another has an earlier order.

use alloc::vec::Vec;

use super::Kernel;
use super::goal::Goal;
use super::nodes::NodeId;
use super::tasks::TaskId;
use super::waits::{Cadence, Location, Who, tracker};
use crate::base::clock::{Clock, Unit};
use crate::base::id::{MachineId, PoolId};
use crate::base::point::ResumePoint;
use crate::base::slab::{self, Id, NONE};
use crate::base::wait::{Wait, WaitKind};
use crate::queues::{Order, Waiter};

/// Orders are given out afresh from here, which leaves a drain more than it can use.
pub(super) const RENUMBER_AT: Order = 1 << 31;

/// A task and its order, in one number that sorts by the order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Due(u64);

impl Due {
    #[inline(always)]
    fn new(order: Order, task: TaskId) -> Self {
        Self(u64::from(order) << 32 | u64::from(task.index()))
    }

    #[inline(always)]
    fn order(self) -> Order {
        (self.0 >> 32) as Order
    }

    #[inline(always)]
    fn task(self) -> TaskId {
        TaskId::new(self.0 as u32)
    }
}

pub(super) struct Drain {
    /// False for the drains of an extra frame, which have only a due list.
    is_open: bool,
    due: Vec<Due>,
    next_due: usize,
    /// The timers that are expiring.
    expired: Vec<Waiter>,
    /// The source of the batch: a queue, or else the due list.
    source: Option<Cadence>,
    /// The latest order that the batch may take.
    limit: Order,
    /// The wait with which an entry of that queue stays where it is.
    stays: Option<WaitKind>,
    /// The same, if nothing has to run between two turns.
    runs_on: Option<WaitKind>,
    allows_runs: bool,
}

impl Drain {
    pub(super) fn new() -> Self {
        Self {
            is_open: false,
            due: Vec::new(),
            next_due: 0,
            expired: Vec::new(),
            source: None,
            limit: 0,
            stays: None,
            runs_on: None,
            allows_runs: false,
        }
    }

    #[inline(always)]
    pub(super) fn is_open(&self) -> bool {
        self.is_open
    }
}

/// The task that is running or cleaning up.
pub(super) struct Current {
    task: TaskId,
    /// The home point, outside a drain or a `start`.
    pub(super) point: ResumePoint,
    /// The low bits of the tick of `point`, in a drain.
    pub(super) tick: u32,
    /// See [`branches`](super::branches). `NONE` while it has no nodes.
    pub(super) node: NodeId,
    /// The branch of the combinator that suspended last in this turn.
    pub(super) suspended: NodeId,
    pub(super) in_race: bool,
    /// Those of [`Drain`], for as long as they hold for this turn.
    stays: Option<WaitKind>,
    runs_on: Option<WaitKind>,
}

impl Current {
    #[inline(always)]
    pub(super) fn new(point: ResumePoint) -> Self {
        Self {
            task: TaskId::new(NONE),
            point,
            tick: 0,
            node: NodeId::NONE,
            suspended: NodeId::NONE,
            in_race: false,
            stays: None,
            runs_on: None,
        }
    }

    /// The scheduler has work to do before the next turn.
    #[inline(always)]
    pub(super) fn end_run(&mut self) {
        self.runs_on = None;
    }

    /// The wait that it came from has left its queue.
    pub(super) fn lose_wait(&mut self) {
        (self.stays, self.runs_on, self.node) = (None, None, NodeId::NONE);
    }

    /// Whether `wait` stands for the branch at `node`. A coroutine written by hand may return a
    /// combinator's wait in a later turn, when it means nothing.
    #[inline(always)]
    pub(super) fn has_branch_at(&self, node: NodeId, wait: &Wait) -> bool {
        matches!(wait.kind, WaitKind::Parts | WaitKind::PartsAgain)
            && self.suspended == node
            && node != NodeId::NONE
    }

    #[inline(always)]
    pub(super) fn has_branch_for(&self, wait: &Wait) -> bool {
        self.has_branch_at(self.node, wait)
    }
}

impl Kernel {
    #[inline(always)]
    pub(crate) fn current_task(&self) -> Option<TaskId> {
        Some(self.current.task).filter(|task| task.index() != NONE)
    }

    #[inline(always)]
    pub(super) fn is_current(&self, task: TaskId) -> bool {
        self.current.task == task
    }

    /// The running task, or an id that no table has anything for.
    #[inline(always)]
    pub(super) fn current_or_nobody(&self) -> TaskId {
        self.current.task
    }

    #[inline(always)]
    pub(crate) fn point(&self) -> ResumePoint {
        self.current.point
    }

    /// Whether no drain and no turn is under way.
    pub(crate) fn is_idle(&self) -> bool {
        self.current_task().is_none() && !self.drain.is_open
    }

    /// Fixes who is due at `point`. Whatever is spawned or woken from now on is not.
    ///
    /// With `allows_runs`, a pool may [go on](Self::run_on) from one turn to the next by itself.
    pub(crate) fn open_drain(&mut self, point: ResumePoint, allows_runs: bool) {
        self.enter_point(point);
        (self.drain.is_open, self.drain.allows_runs) = (true, allows_runs);
        for unit in Unit::ALL {
            if self.queues.timers(point, unit).len() > 0 {
                self.collect_timers(point, unit);
            }
        }
        if !self.queues.ready(point).waiters().is_empty() {
            self.collect_ready(point);
        }
        self.sort_due();
        for entry in self.queues.ordered_mut(point, Cadence::Polls).newcomers() {
            if let Who::Leaf(leaf) = Who::of(entry.waiter) {
                entry.order = self.tasks[self.nodes[leaf].task].order;
            }
        }
        for cadence in Cadence::ALL {
            let (load, moved) = (self.tasks.peak(), tracker(&mut self.tasks, &mut self.nodes));
            self.queues.ordered_mut(point, cadence).open(load, moved);
        }
    }

    /// Begins a drain or a `start`.
    pub(super) fn enter_point(&mut self, point: ResumePoint) {
        if self.next_order >= RENUMBER_AT {
            self.renumber();
        }
        (self.current.point, self.current.tick) = (point, self.tick(point));
    }

    fn collect_timers(&mut self, point: ResumePoint, unit: Unit) {
        let (mut expired, load) = (core::mem::take(&mut self.drain.expired), self.tasks.peak());
        self.queues.timers_mut(point, unit).expire(
            self.time.read(Clock::of(point, unit)),
            |waiter| _ = slab::push(&mut expired, waiter, load),
            tracker(&mut self.tasks, &mut self.nodes),
        );
        for waiter in expired.drain(..) {
            match Who::of(waiter) {
                Who::Task(task) => {
                    self.tasks[task].location = Location::DueTimer;
                    self.push_due(task);
                }
                Who::Leaf(leaf) => self.refile_as(leaf, Goal::Tick),
            }
        }
        self.drain.expired = expired;
    }

    fn collect_ready(&mut self, point: ResumePoint) {
        let mut ready = core::mem::take(self.queues.ready_mut(point));
        for waiter in ready.drain() {
            match Who::of(waiter) {
                Who::Task(task) => {
                    self.tasks[task].location = Location::DueFirst;
                    self.push_due(task);
                }
                Who::Leaf(leaf) => {
                    self.mark_due(leaf);
                    self.push_due(self.nodes[leaf].task);
                }
            }
        }
        *self.queues.ready_mut(point) = ready;
    }

    #[inline(always)]
    pub(super) fn push_due(&mut self, task: TaskId) {
        let due = Due::new(self.tasks[task].order, task);
        slab::push(&mut self.drain.due, due, self.tasks.peak());
    }

    pub(super) fn sort_due(&mut self) {
        self.drain.due.sort_unstable();
    }

    /// Ends a drain or a `start`.
    pub(crate) fn close_drain(&mut self) {
        for cadence in Cadence::ALL {
            self.queues.ordered_mut(self.current.point, cadence).close();
        }
        self.drain.due.clear();
        (self.drain.is_open, self.drain.next_due) = (false, 0);
        (self.drain.source, self.drain.limit) = (None, 0);
        self.current.point = self.time.home;
    }

    /// Begins the turn of whoever is next in the drain.
    #[inline(always)]
    pub(crate) fn next_turn(&mut self) -> Option<(TaskId, MachineId)> {
        loop {
            let limit = self.drain.limit;
            let turn = match self.drain.source {
                Some(cadence) => {
                    let queue = self.queues.ordered_mut(self.current.point, cadence);
                    let Some(&entry) = queue.peek().filter(|entry| entry.order <= limit) else {
                        self.begin_batch()?;
                        continue;
                    };
                    queue.advance();
                    match Who::of(entry.waiter) {
                        Who::Task(task) => {
                            self.current.stays = self.drain.stays;
                            self.current.runs_on = self.drain.runs_on;
                            Some((task, entry.machine))
                        }
                        Who::Leaf(_) if entry.waiter == Waiter::NOBODY => None,
                        Who::Leaf(leaf) => self.turn_of_leaf(leaf),
                    }
                }
                None => {
                    let due = self.drain.due.get(self.drain.next_due);
                    let Some(&due) = due.filter(|due| due.order() <= limit) else {
                        self.begin_batch()?;
                        continue;
                    };
                    self.drain.next_due += 1;
                    self.turn_of_due(due.task())
                }
            };
            if let Some((task, _)) = turn {
                self.current.task = task;
                return turn;
            }
        }
    }

    /// Chooses the source with the earliest order, unless all are spent.
    fn begin_batch(&mut self) -> Option<()> {
        let head = |cadence| {
            let queue = self.queues.ordered(self.current.point, cadence);
            queue.peek().map_or(Order::MAX, |entry| entry.order)
        };
        let (ticks, polls) = (head(Cadence::Ticks), head(Cadence::Polls));
        let drain = &mut self.drain;
        let due = (drain.due.get(drain.next_due)).map_or(Order::MAX, |due| due.order());
        (drain.source, drain.limit, drain.stays) = if due <= ticks.min(polls) {
            (None, ticks.min(polls), None)
        } else if polls <= ticks {
            (
                Some(Cadence::Polls),
                due.min(ticks),
                Some(WaitKind::PollAgain),
            )
        } else {
            (
                Some(Cadence::Ticks),
                due.min(polls),
                Some(WaitKind::NextTick),
            )
        };
        drain.runs_on = drain.stays.filter(|_| drain.allows_runs);
        (due.min(ticks).min(polls) != Order::MAX).then_some(())
    }

    /// Its task may have had its turn already, for another leaf.
    #[inline(always)]
    fn turn_of_leaf(&mut self, leaf: NodeId) -> Option<(TaskId, MachineId)> {
        if self.nodes.leaf(leaf).made == self.current.tick {
            return None;
        }
        let task = self.nodes[leaf].task;
        self.current.node = self.root_of(task)?;
        Some((task, self.machine(task)))
    }

    /// It may also have been cancelled or paused since, and its row may even have a new tenant.
    #[inline(always)]
    fn turn_of_due(&mut self, task: TaskId) -> Option<(TaskId, MachineId)> {
        if !matches!(
            self.tasks[task].location,
            Location::DueFirst | Location::DueTimer
        ) {
            self.current.node = self.root_of(task).filter(|&root| self.has_due_leaf(root))?;
        }
        Some((task, self.machine(task)))
    }

    /// Begins the first turn of a task that has just been admitted, unless it is paused.
    pub(crate) fn begin_start(&mut self, task: TaskId) -> bool {
        let is_ready = self.tasks[task].location == Location::Ready;
        if is_ready {
            self.enter_point(self.tasks[task].point);
            self.dequeue(task);
            self.current.task = task;
        }
        is_ready
    }

    /// Begins the turn of the [next clean-up](Self::next_cleanup).
    pub(crate) fn begin_cleanup(&mut self, task: TaskId) {
        self.current.task = task;
    }

    /// Suspends the running task and begins the next turn in one step, if it has yielded the wait
    /// that it came from and the next machine is in the same pool. Gives that machine's slot.
    #[inline(always)]
    pub(crate) fn run_on(&mut self, wait: &Wait, pool: PoolId) -> Option<u32> {
        let cadence = match wait.kind {
            _ if self.current.runs_on != Some(wait.kind) || wait.point.is_some() => return None,
            WaitKind::NextTick => Cadence::Ticks,
            _ => Cadence::Polls,
        };
        let queue = self.queues.ordered_mut(self.current.point, cadence);
        let next = *queue.peek()?;
        if next.machine.pool != pool || next.order > self.drain.limit {
            return None;
        }
        if cadence == Cadence::Ticks {
            queue.reorder_current(self.next_order);
            self.next_order += 1;
        }
        queue.advance();
        // Only a task's entry names a pool.
        self.current.task = TaskId::new(next.waiter.0);
        Some(next.machine.slot)
    }

    /// Ends the turn of the running task, which has yielded `wait`.
    #[inline(always)]
    pub(crate) fn suspend(&mut self, wait: &Wait) {
        let (task, point) = (self.current.task, self.current.point);
        if self.current.stays == Some(wait.kind) && wait.point.is_none_or(|at| at == point) {
            if wait.kind == WaitKind::NextTick {
                let order = self.take_order();
                self.queues
                    .ordered_mut(point, Cadence::Ticks)
                    .reorder_current(order);
            }
        } else if !(wait.kind == WaitKind::PartsAgain
            && self.current.has_branch_for(wait)
            && self.tasks[task].is_live())
        {
            self.replace_wait(task, wait);
        }
        self.end_turn();
    }

    #[inline(always)]
    pub(crate) fn end_turn(&mut self) {
        self.current = Current {
            tick: self.current.tick,
            ..Current::new(self.current.point)
        };
    }

    /// Replaces each order by its rank. Two thousand million waits pass between calls.
    #[cold]
    fn renumber(&mut self) {
        let mut ranked = core::mem::take(&mut self.drain.due);
        slab::reserve(&mut ranked, self.running_count(), self.tasks.peak());
        ranked.extend(
            self.tasks
                .live()
                .map(|task| Due::new(self.order_of(task), task)),
        );
        ranked.sort_unstable();
        let rank = |order| ranked.partition_point(|due| due.order() < order) as Order;
        for point in ResumePoint::ALL {
            for cadence in Cadence::ALL {
                self.queues.ordered_mut(point, cadence).renumber(rank);
            }
        }
        self.next_order = 0;
        for due in ranked.drain(..) {
            self.tasks[due.task()].order = self.take_order();
        }
        self.drain.due = ranked;
    }
}
