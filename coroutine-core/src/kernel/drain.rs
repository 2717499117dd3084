//! The order of one drain, and the turn of one task.
//!
//! Opening a drain fixes who is due. It then merges three sorted sources by order: the point's tick
//! queue, its poll queue, and the *due list* of what has left its ready list and its timer wheels.
//! It stays with one source for a *batch*, until another has an earlier order.

use alloc::vec::Vec;

use super::Kernel;
use super::due::{self, Due};
use super::goal::Goal;
use super::nodes::{NodeId, Nodes, SolePart};
use super::tasks::TaskId;
use super::waits::{Cadence, Location, Who, tracker};
use crate::base::clock::{Clock, Unit};
use crate::base::id::{MachineId, PoolId};
use crate::base::point::ResumePoint;
use crate::base::slab::{self, Id, NONE};
use crate::base::wait::{Head, Wait, WaitKind};
use crate::queues::{Entry, Order, Waiter};

/// Orders are given out afresh from here, which leaves a drain more than it can use.
pub(super) const RENUMBER_AT: Order = 1 << 31;

/// How many turns pass while a machine comes from memory.
const LOOK_AHEAD: usize = 6;

pub(super) struct Drain {
    /// False for the drains of an extra frame, which have only a due list.
    is_open: bool,
    due: Vec<Due>,
    next_due: usize,
    merging: Vec<Due>,
    /// The timers that are expiring.
    expired: Vec<Waiter>,
    /// The source of the batch: a queue, or else the due list.
    source: Option<Cadence>,
    /// The latest order that the batch may take.
    limit: Order,
}

impl Drain {
    pub(super) fn new() -> Self {
        Self {
            is_open: false,
            due: Vec::new(),
            next_due: 0,
            merging: Vec::new(),
            expired: Vec::new(),
            source: None,
            limit: 0,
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
    /// The leaf that the turn came from, until a combinator takes it, if it is a sole part.
    pub(super) sole_part: SolePart,
    pub(super) sole_leaf: NodeId,
    pub(super) in_race: bool,
    /// The wait with which it stays where it is in its queue, if it came from one.
    stays: Head,
    /// The same, unless the scheduler has work to do before the next turn.
    runs_on: Head,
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
            sole_part: SolePart::NONE,
            sole_leaf: NodeId::NONE,
            in_race: false,
            stays: Head::NONE,
            runs_on: Head::NONE,
        }
    }

    /// The scheduler has work to do before the next turn.
    #[inline(always)]
    pub(super) fn end_run(&mut self) {
        self.runs_on = Head::NONE;
    }

    /// The wait that it came from has left its queue.
    #[inline]
    pub(super) fn lose_wait(&mut self) {
        self.sole_part = SolePart::NONE;
        self.stay_with(Head::NONE);
    }

    #[inline(always)]
    fn stay_with(&mut self, wait: Head) {
        (self.stays, self.runs_on) = (wait, wait);
    }

    /// Begins the turn of an entry of the poll queue, unless its task has had that for another leaf.
    #[inline(always)]
    fn enter_poll(&mut self, waiter: Waiter, nodes: &Nodes) -> Option<()> {
        match Who::of(waiter) {
            Who::Task(task) => {
                (self.task, self.node, self.sole_part) = (task, NodeId::NONE, SolePart::NONE);
                self.stay_with(Head::of(WaitKind::PollAgain));
            }
            Who::Leaf(leaf) if nodes[leaf].made == self.tick => return None,
            Who::Leaf(leaf) => {
                (self.node, self.sole_part) = nodes.root_and_sole_part(leaf);
                (self.task, self.sole_leaf) = (nodes[leaf].task, leaf);
                self.stay_with(Head::of(WaitKind::PartsAgain));
            }
        }
        Some(())
    }

    /// Begins the turn of an entry of the tick queue. Most will stay, so it gets its next order now.
    #[inline(always)]
    fn enter_tick(&mut self, entry: &mut Entry, next_order: &mut Order) {
        (entry.order, self.task) = (*next_order, TaskId::new(entry.waiter.0));
        *next_order += 1;
    }

    /// Whether `wait` is `head`. A coroutine written by hand may return a combinator's wait in a later
    /// turn, when it means nothing.
    #[inline(always)]
    fn has_yielded(&self, wait: Wait, head: Head) -> bool {
        wait.head() == head
            && (head != Head::of(WaitKind::PartsAgain) || self.suspended == self.node)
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
    pub(crate) fn open_drain(&mut self, point: ResumePoint) {
        self.enter_point(point);
        self.drain.is_open = true;
        self.queues.bring_to_front(point);
        for unit in Unit::ALL {
            if self.queues.timers(point, unit).len() > 0 {
                self.collect_timers(point, unit);
            }
        }
        if !self.queues.ready(point).waiters().is_empty() {
            self.collect_ready(point);
        }
        self.sort_due();
        for entry in self.queues.front(Cadence::Polls).newcomers() {
            if let Who::Leaf(leaf) = Who::of(entry.waiter) {
                entry.order = self.tasks[self.nodes[leaf].task].order;
            }
        }
        for cadence in Cadence::ALL {
            let (load, moved) = (self.tasks.peak(), tracker(&mut self.tasks, &mut self.nodes));
            self.queues.front(cadence).open(load, moved);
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
        for (index, &waiter) in expired.iter().enumerate() {
            if let Some(Who::Task(later)) =
                expired.get(index + 2 * LOOK_AHEAD).copied().map(Who::of)
            {
                self.tasks.prefetch(later);
            }
            match Who::of(waiter) {
                Who::Task(task) => {
                    self.tasks[task].location = Location::DueTimer;
                    self.push_due(task);
                }
                Who::Leaf(leaf) => self.refile_as(leaf, Goal::Tick),
            }
        }
        expired.clear();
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
        if self.drain.due.len() > 1 {
            due::sort(
                &mut self.drain.due,
                &mut self.drain.merging,
                self.tasks.peak(),
            );
        }
    }

    /// Ends a drain or a `start`.
    pub(crate) fn close_drain(&mut self) {
        for cadence in Cadence::ALL {
            self.queues.front(cadence).close();
        }
        self.drain.due.clear();
        (self.drain.is_open, self.drain.next_due) = (false, 0);
        (self.drain.source, self.drain.limit) = (None, 0);
        self.current.point = self.time.home;
    }

    /// Begins the turn of whoever is next in the drain.
    #[inline(always)]
    pub(crate) fn next_turn(&mut self) -> Option<MachineId> {
        loop {
            let limit = self.drain.limit;
            let turn = if let Some(cadence) = self.drain.source {
                let (current, nodes) = (&mut self.current, &self.nodes);
                let turn = self.queues.front(cadence).next_if(|entry| {
                    (entry.order <= limit).then(|| {
                        match cadence {
                            _ if entry.is_gap() => return None,
                            Cadence::Polls => current.enter_poll(entry.waiter, nodes)?,
                            Cadence::Ticks => {
                                current.enter_tick(entry, &mut self.next_order);
                                current.stay_with(Head::of(WaitKind::NextTick));
                            }
                        }
                        Some(entry.machine)
                    })
                });
                let Some(turn) = turn else {
                    self.begin_batch()?;
                    continue;
                };
                turn
            } else {
                let due = self.drain.due.get(self.drain.next_due);
                let Some(&due) = due.filter(|due| due.order() <= limit) else {
                    self.begin_batch()?;
                    continue;
                };
                self.drain.next_due += 1;
                self.turn_of_due(due.task())
            };
            if turn.is_some() {
                return turn;
            }
        }
    }

    /// Chooses the source with the earliest order, unless all are spent.
    #[inline]
    fn begin_batch(&mut self) -> Option<()> {
        let mut head =
            |cadence| (self.queues.front(cadence).peek()).map_or(Order::MAX, |entry| entry.order);
        let (ticks, polls) = (head(Cadence::Ticks), head(Cadence::Polls));
        let drain = &mut self.drain;
        let due = (drain.due.get(drain.next_due)).map_or(Order::MAX, |due| due.order());
        (drain.source, drain.limit) = if due <= ticks.min(polls) {
            (None, ticks.min(polls))
        } else if polls <= ticks {
            // A task that is on the due list too has its turn from there.
            (Some(Cadence::Polls), (due - 1).min(ticks))
        } else {
            (Some(Cadence::Ticks), due.min(polls))
        };
        (due.min(ticks).min(polls) != Order::MAX).then_some(())
    }

    /// It may have had its turn or been cancelled or paused since, and its row may have a new tenant.
    #[inline(always)]
    fn turn_of_due(&mut self, task: TaskId) -> Option<MachineId> {
        if !matches!(
            self.tasks[task].location,
            Location::DueFirst | Location::DueTimer
        ) {
            self.current.node = self.root_of(task).filter(|&root| self.has_due_leaf(root))?;
        }
        self.current.task = task;
        Some(self.machine(task))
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

    /// Ends the running task's turn and begins the next in one step, if it has yielded the wait that
    /// it came from, the batch goes on, and the next machine is in `pool`, or in any for `None`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn run_on(&mut self, wait: Wait, pool: Option<PoolId>) -> Option<MachineId> {
        let (current, limit) = (&mut self.current, self.drain.limit);
        let accepts = |entry: &Entry| {
            pool.map_or(!entry.is_gap(), |pool| entry.machine.pool == pool) && entry.order <= limit
        };
        if !current.has_yielded(wait, current.runs_on) {
            None
        } else if wait.head() == Head::of(WaitKind::NextTick) {
            self.queues.front(Cadence::Ticks).next_if(|entry| {
                accepts(entry).then(|| current.enter_tick(entry, &mut self.next_order))?;
                Some(entry.machine)
            })
        } else {
            if pool.is_none() {
                self.queues.front(Cadence::Polls).skip_gaps();
            }
            self.queues.front(Cadence::Polls).next_if(|entry| {
                match accepts(entry).then_some(Who::of(entry.waiter))? {
                    // The rest is as it was for the turn before.
                    Who::Task(task) if wait.head() == Head::of(WaitKind::PollAgain) => {
                        current.task = task
                    }
                    _ => current.enter_poll(entry.waiter, &self.nodes)?,
                }
                Some(entry.machine)
            })
        }
    }

    /// The machine of a turn that will soon come, if `wait` goes on with a batch of polls.
    #[inline(always)]
    pub(crate) fn upcoming_poll(&mut self, wait: Wait) -> Option<MachineId> {
        if wait.head() == Head::of(WaitKind::NextTick) {
            return None;
        }
        let entry = *self.queues.front(Cadence::Polls).ahead(LOOK_AHEAD)?;
        if let Who::Leaf(leaf) = Who::of(entry.waiter) {
            self.nodes.prefetch(leaf);
        }
        Some(entry.machine)
    }

    /// The machine of a turn that will soon come from the due list.
    #[inline(always)]
    pub(crate) fn upcoming_due(&self) -> Option<MachineId> {
        let due = self.drain.due.get(self.drain.next_due + LOOK_AHEAD)?;
        Some(self.machine(due.task()))
    }

    /// Ends the turn of the running task, which has yielded `wait`.
    #[inline(always)]
    pub(crate) fn suspend(&mut self, mut wait: Wait) {
        if wait.fields().point == Some(self.current.point) {
            wait = wait.at_chosen(None);
        }
        if !self.current.has_yielded(wait, self.current.stays) {
            self.replace_wait(self.current.task, wait);
        } else if wait.head() == Head::of(WaitKind::NextTick) {
            // What it has spawned comes before it.
            let order = self.take_order();
            self.queues.front(Cadence::Ticks).reorder_current(order);
        }
        self.end_turn();
    }

    #[inline(always)]
    pub(crate) fn end_turn(&mut self) {
        self.asides.clear();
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
