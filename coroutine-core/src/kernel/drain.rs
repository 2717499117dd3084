//! The order of one drain.
//!
//! Opening a drain fixes who is due. It then merges sorted sources by order: the tick queue and the
//! poll queue of each of its stations, and the *due list* of what has left their ready lists and
//! timer wheels. It stays with one source for a *batch*, until another has an earlier order.

use alloc::vec::Vec;

use super::Kernel;
use super::current::Current;
use super::nodes::NodeId;
use super::rates::Refile;
use super::stations::{Cadence, Station, Stations, Track, Who, tracker};
use super::tasks::TaskId;
use super::waits::Location;
use crate::base::clock::{Clock, Unit};
use crate::base::id::{MachineId, PoolId};
use crate::base::point::ResumePoint;
use crate::base::ranked::{self, Ranked};
use crate::base::slab::{self, Id};
use crate::base::wait::{ByKind, Head, Wait};
use crate::queues::{Entry, Order};

/// Orders are given out afresh from here, which leaves a drain more than it can use.
pub(super) const RENUMBER_AT: Order = 1 << 31;

/// How many turns pass while a machine comes from memory.
const LOOK_AHEAD: usize = 6;

/// The machines of fewer tasks are likely to be in the cache.
const CROWD: usize = 4096;

/// Where the turns of a batch come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Due,
    Ticks,
    Polls,
}

/// What stays the same over a batch, so that its loop can keep it in registers.
#[derive(Clone, Copy)]
pub(crate) struct Batch {
    station: Station,
    stamp: u32,
}

/// The same for a [run](Kernel::next_in_run).
pub(crate) struct Run {
    batch: Batch,
    pool: PoolId,
    pub(crate) slot: u32,
    /// In a span, the running task, and how many more follow it.
    task: u32,
    more: u32,
}

#[derive(Default)]
pub(super) struct Drain {
    is_open: bool,
    /// Those whose waits it takes.
    pub(super) stations: Stations,
    /// Those of them that had any when it opened.
    occupied: Stations,
    /// That of the batch, unless it comes from the due list.
    station: Station,
    /// The task whose turn is waiting for the end of an interlude.
    pub(super) interrupted: Option<TaskId>,
    /// Tasks, ranked by their orders.
    due: Vec<Ranked>,
    next_due: usize,
    /// Whether their rows and machines lie in no order, and are unlikely to be in the cache.
    is_scattered: bool,
    sorting: Vec<Ranked>,
    /// The leaves whose timers are expiring.
    expired: Vec<NodeId>,
    /// The latest order that the batch may take.
    limit: Order,
    /// It has come to the orders before this. A [run](Kernel::next_in_run) does not keep it up.
    passed: Order,
}

impl Drain {
    /// Whether it is under way, and has yet to come to `order`.
    #[inline]
    pub(super) fn is_ahead(&self, order: Order) -> bool {
        self.is_open && self.passed <= order
    }
}

impl Kernel {
    #[inline(always)]
    pub(crate) fn current_task(&self) -> Option<TaskId> {
        Some(self.current.task).filter(|&task| task != TaskId::NONE)
    }

    /// Whether its turn has begun and not ended.
    #[inline(always)]
    pub(crate) fn is_current(&self, task: TaskId) -> bool {
        self.current.task == task || self.drain.interrupted == Some(task)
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
    /// Says whether there may be anything to do. If not, the drain is over.
    #[inline(always)]
    pub(crate) fn open_drain(&mut self, point: ResumePoint) -> bool {
        let mut stations = Stations::NONE.with(Station::new(Track::Exempt, point));
        if !self.tracks.stands(Track::Pausable) {
            stations = stations.with(Station::new(Track::Pausable, point));
        }
        self.open_stations(point, stations)
    }

    #[inline(always)]
    pub(super) fn open_stations(&mut self, point: ResumePoint, stations: Stations) -> bool {
        let (occupied, first_time) = self.queues.open(stations);
        let has_work = occupied != Stations::NONE || self.next_cleanup().is_some();
        if has_work {
            (self.drain.stations, self.drain.occupied) = (stations, occupied);
            self.collect_due(point, first_time);
        }
        has_work
    }

    fn collect_due(&mut self, point: ResumePoint, first_time: Stations) {
        self.enter_point(point);
        (self.drain.is_open, self.drain.passed) = (true, 0);
        for station in self.drain.occupied {
            for unit in Unit::ALL {
                if self.queues.timers(station, unit).len() > 0 {
                    self.collect_timers(station, unit);
                }
            }
            if !self.queues.ready(station).waiters().is_empty() {
                self.collect_ready(station);
            }
            // Those in the ordered queues have one turn in a tick.
            if first_time.has(station) {
                self.open_ordered(station);
            }
        }
        let (drain, peak) = (&mut self.drain, self.tasks.peak());
        let has_moved =
            drain.due.len() > 1 && ranked::sort(&mut drain.due, &mut drain.sorting, peak);
        drain.is_scattered = has_moved && peak >= CROWD;
    }

    #[inline]
    fn open_ordered(&mut self, station: Station) {
        for entry in (self.queues.ordered_mut(station, Cadence::Polls)).newcomers() {
            if let Who::Leaf(leaf) = Who::of(entry.waiter) {
                entry.order = self.tasks[self.nodes[leaf].task].order;
            }
        }
        (self.queues.ordered_mut(station, Cadence::Ticks)).look_for_spans();
        let first_of_tick = self.queues.first_order_of_tick(station);
        for cadence in Cadence::ALL {
            let (peak, moved) = (self.tasks.peak(), tracker(&mut self.tasks, &mut self.nodes));
            (self.queues.ordered_mut(station, cadence)).open(first_of_tick, peak, moved);
        }
    }

    /// Begins a drain or a `start`.
    #[inline]
    fn enter_point(&mut self, point: ResumePoint) {
        if self.next_order >= RENUMBER_AT {
            self.renumber();
        }
        self.current = Current::new(point);
    }

    fn collect_timers(&mut self, station: Station, unit: Unit) {
        let (dial, peak) = (self.dial(station, unit), self.tasks.peak());
        let Drain { due, expired, .. } = &mut self.drain;
        (self.queues.timers_mut(station, unit)).expire(dial.now, |waiter, stays_at| {
            match (Who::of(waiter), stays_at) {
                (_, Some(at)) => tracker(&mut self.tasks, &mut self.nodes)(waiter, at),
                (Who::Task(task), None) => {
                    slab::push(due, self.tasks.take_due(task, Location::DueAgain), peak);
                }
                (Who::Leaf(leaf), None) => _ = slab::push(expired, leaf, peak),
            }
        });
        for nth in 0..self.drain.expired.len() {
            self.ring(self.drain.expired[nth], dial);
        }
        self.drain.expired.clear();
    }

    fn collect_ready(&mut self, station: Station) {
        let (mut ready, peak) = (
            core::mem::take(self.queues.ready_mut(station)),
            self.tasks.peak(),
        );
        let (mut due, tick) = (
            core::mem::take(&mut self.drain.due),
            self.dial(station, Unit::Ticks).now,
        );
        let first_of_tick = self.queues.first_order_of_tick(station);
        let needed = due.len() + ready.waiters().len();
        slab::reserve(&mut due, needed, peak);
        ready.retain(|waiter, position| {
            let task = match Who::of(waiter) {
                Who::Task(task) => {
                    let row = &mut self.tasks[task];
                    let turn = match row.location {
                        Location::Ready => Location::DueFirst,
                        _ if row.order < first_of_tick => Location::DueAgain,
                        _ => {
                            row.position = position;
                            return true;
                        }
                    };
                    due.push(self.tasks.take_due(task, turn));
                    return false;
                }
                Who::Leaf(leaf) => {
                    let node = &mut self.nodes[leaf];
                    let (task, clock) = (node.task, Clock::of(station.point(), Unit::Ticks));
                    if node.owes(self.clocks.read_at(task, clock, tick)) {
                        node.set_position(position);
                        return true;
                    }
                    self.nodes.set_due(leaf, true);
                    task
                }
            };
            due.push(Ranked::new(self.tasks[task].order, task.index()));
            false
        });
        self.drain.due = due;
        *self.queues.ready_mut(station) = ready;
    }

    /// For a leaf that is in no queue, while the drain opens.
    #[inline(always)]
    pub(super) fn take_due_leaf(&mut self, leaf: NodeId) {
        let task = self.nodes[leaf].task;
        self.nodes.set_due(leaf, true);
        let due = Ranked::new(self.tasks[task].order, task.index());
        slab::push(&mut self.drain.due, due, self.tasks.peak());
    }

    /// Gives a task a turn in the drain under way, which has not come to its order.
    pub(super) fn insert_due(&mut self, task: TaskId) {
        let (drain, due) = (
            &mut self.drain,
            Ranked::new(self.tasks[task].order, task.index()),
        );
        let place = drain.due[drain.next_due..].partition_point(|&other| other < due);
        drain.due.insert(drain.next_due + place, due);
        drain.limit = drain.limit.min(due.rank().saturating_sub(1));
    }

    /// Ends a drain or a `start`.
    #[inline]
    pub(crate) fn close_drain(&mut self) {
        for station in core::mem::take(&mut self.drain.occupied) {
            self.queues.close(station);
        }
        self.drain.due.clear();
        (self.drain.is_open, self.drain.next_due) = (false, 0);
        self.drain.stations = Stations::NONE;
        self.current = Current::new(self.time.home);
    }

    /// Takes their turns from those on the pausable track that the drain has yet to come to.
    pub(super) fn withhold_turns(&mut self) {
        let station = Station::new(Track::Pausable, self.current.point);
        if !self.drain.stations.has(station) {
            return;
        }
        self.leave_span();
        let withhold = |kernel: &mut Self, task| {
            if kernel.clocks.track(task) == Track::Pausable {
                kernel.refile(task, Refile::Awake);
            }
        };
        for task in self
            .current_task()
            .into_iter()
            .chain(self.drain.interrupted)
        {
            withhold(self, task);
        }
        for nth in self.drain.next_due..self.drain.due.len() {
            withhold(self, TaskId::new(self.drain.due[nth].index()));
        }
        for cadence in Cadence::ALL {
            let mut nth = 0;
            while let Some(&entry) = self.queues.ordered(station, cadence).still_to_come(nth) {
                match Who::of(entry.waiter) {
                    _ if entry.is_gap() => {}
                    Who::Task(task) => withhold(self, task),
                    Who::Leaf(leaf) => withhold(self, self.nodes[leaf].task),
                }
                nth += 1;
            }
        }
        self.drain.stations = self.drain.stations.without(station);
    }

    /// Chooses the source with the earliest order, unless all are spent.
    #[inline]
    pub(crate) fn begin_batch(&mut self) -> Option<Source> {
        self.current.end_turn();
        let drain = &mut self.drain;
        let due = (drain.due.get(drain.next_due)).map_or(Order::MAX, |due| due.rank());
        let (mut source, mut first, mut limit) = (Source::Due, due, Order::MAX);
        for station in drain.occupied {
            for (cadence, other) in [
                (Cadence::Polls, Source::Polls),
                (Cadence::Ticks, Source::Ticks),
            ] {
                let head = self.queues.ordered(station, cadence).peek();
                let order = head.map_or(Order::MAX, |entry| entry.order);
                if order < first {
                    // A task that is on the due list too has its turn from there.
                    (limit, first) = (first.min(due - 1), order);
                    (source, drain.station) = (other, station);
                } else {
                    limit = limit.min(order);
                }
            }
        }
        drain.limit = limit;
        (first != Order::MAX).then_some(source)
    }

    #[inline(always)]
    pub(crate) fn batch(&self) -> Batch {
        let station = self.drain.station;
        let stamp = self.queues.stamp(station);
        Batch { station, stamp }
    }

    /// Begins the next turn of the batch. The one before has ended, or [runs on](Self::runs_on).
    #[inline(always)]
    pub(crate) fn next_turn(&mut self, source: Source, batch: Batch) -> Option<MachineId> {
        let Batch { station, stamp } = batch;
        loop {
            let (limit, current) = (self.drain.limit, &mut self.current);
            let turn = match source {
                Source::Due => {
                    let due = *self.drain.due.get(self.drain.next_due)?;
                    (due.rank() <= limit).then(|| self.drain.next_due += 1)?;
                    self.drain.passed = due.rank() + 1;
                    self.turn_of_due(TaskId::new(due.index()))
                }
                Source::Ticks => {
                    let ticks = self.queues.ordered_mut(station, Cadence::Ticks);
                    ticks.next_single(limit)?.map(|entry| {
                        // Most will stay, so it gets its next order now.
                        self.drain.passed =
                            core::mem::replace(&mut entry.order, self.next_order) + 1;
                        self.next_order += 1;
                        current.task = TaskId::new(entry.waiter.0);
                        current.stay_with(Head::NEXT_TICK);
                        entry.machine()
                    })
                }
                Source::Polls => {
                    let polls = self.queues.ordered_mut(station, Cadence::Polls);
                    polls.next_single(limit)?.and_then(|entry| {
                        self.drain.passed = entry.order + 1;
                        current.enter_poll(entry.waiter, &self.nodes, stamp)?;
                        Some(entry.machine())
                    })
                }
            };
            if turn.is_some() {
                return turn;
            }
        }
    }

    /// It may have had its turn or been cancelled or paused since, and its row may have a new tenant.
    #[inline(always)]
    fn turn_of_due(&mut self, task: TaskId) -> Option<MachineId> {
        let machine = self.machine(task);
        if !self.tasks[task].location.is_due() {
            self.current.node = self.root_of(task).filter(|&root| self.has_due_leaf(root))?;
        }
        self.current.task = task;
        Some(machine)
    }

    /// Begins the first turn of a task that has just been admitted, unless it is paused.
    pub(crate) fn begin_start(&mut self, task: TaskId) -> bool {
        let is_ready = self.tasks[task].location == Location::Ready && !self.is_paused(task);
        if is_ready {
            self.enter_point(self.tasks[task].station.point());
            self.dequeue(task);
            self.current.task = task;
        }
        is_ready
    }

    /// Begins the turn of the [next clean-up](Self::next_cleanup).
    pub(crate) fn begin_cleanup(&mut self, task: TaskId) {
        self.current.task = task;
    }

    /// Whether the running task has yielded the wait that it came from, and has left no other work.
    /// Then its turn needs no ending.
    #[inline(always)]
    pub(crate) fn runs_on(&self, wait: Wait) -> bool {
        self.current.runs_on(wait.head())
    }

    /// For the turn that has begun.
    #[inline(always)]
    pub(crate) fn begin_run(&self, MachineId { pool, slot }: MachineId) -> Run {
        let (batch, task, more) = (self.batch(), 0, 0);
        Run {
            batch,
            pool,
            slot,
            task,
            more,
        }
    }

    /// Ends any span at the running task. Until then the tick queue says that the whole span has
    /// had its turn, so this comes before anything asks the queue, and before a turn that does not
    /// [run on](Self::runs_on) is ended.
    #[inline]
    pub(crate) fn leave_span(&mut self) {
        if self.current.is_ticking() {
            let position = self.tasks[self.current.task].position;
            (self.queues.ordered_mut(self.drain.station, Cadence::Ticks)).go_back_to(position);
            self.current.end_run();
        }
    }

    /// Begins the next turn of the batch, if this one [runs on](Self::runs_on), and that has the
    /// same kind of wait and a machine in the same pool. `prefetch` gets a later slot.
    ///
    /// Each kind has an arm, so that a script's loop keeps only those that the script can yield.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn next_in_run(
        &mut self,
        wait: Wait,
        run: &mut Run,
        prefetch: impl FnOnce(u32),
    ) -> Option<()> {
        let (Batch { station, stamp }, pool) = (run.batch, run.pool);
        let (current, nodes, limit) = (&mut self.current, &self.nodes, self.drain.limit);
        let fits = |entry: &Entry| entry.pool == pool && entry.order <= limit;
        run.slot = match wait.head() {
            Head::NEXT_TICK if current.runs_on(Head::NEXT_TICK) => {
                let mut slot = run.slot + 1;
                if run.more > 0 {
                    (run.task, run.more) = (run.task + 1, run.more - 1);
                } else {
                    let ticks = self.queues.ordered_mut(station, Cadence::Ticks);
                    let (head, more) = ticks.next_span(&mut self.next_order, fits)?;
                    (slot, run.task, run.more) = (head.slot, head.waiter.0, more);
                }
                current.task = TaskId::new(run.task);
                slot
            }
            Head::POLL_AGAIN if current.runs_on(Head::POLL_AGAIN) => {
                let polls = self.queues.ordered_mut(station, Cadence::Polls);
                if let Some(later) = polls.ahead(LOOK_AHEAD) {
                    prefetch(later.slot);
                }
                polls.next_if(|entry| {
                    fits(entry).then_some(())?;
                    current.task = Who::of(entry.waiter).task()?;
                    Some(entry.slot)
                })?
            }
            Head::PARTS_AGAIN if current.runs_on(Head::PARTS_AGAIN) => {
                let polls = self.queues.ordered_mut(station, Cadence::Polls);
                if let Some(later) = polls.ahead(LOOK_AHEAD) {
                    prefetch(later.slot);
                    Who::of(later.waiter)
                        .leaf()
                        .inspect(|&leaf| nodes.prefetch(leaf));
                }
                polls.next_if(|entry| {
                    let leaf = Who::of(entry.waiter).leaf().filter(|_| fits(entry))?;
                    current.enter_leaf(leaf, nodes, stamp)?;
                    Some(entry.slot)
                })?
            }
            _ => return None,
        };
        Some(())
    }

    /// The machine of a turn that will soon come from `source`, unless those lie in order.
    #[inline(always)]
    pub(crate) fn upcoming(&self, source: Source, batch: Batch) -> Option<MachineId> {
        match source {
            Source::Polls if self.tasks.peak() >= CROWD => {
                let polls = self.queues.ordered(batch.station, Cadence::Polls);
                Some(polls.ahead(LOOK_AHEAD)?.machine())
            }
            Source::Due if self.drain.is_scattered => {
                let later = self
                    .drain
                    .due
                    .get(self.drain.next_due..)?
                    .get(..=2 * LOOK_AHEAD)?;
                self.tasks
                    .prefetch(TaskId::new(later[2 * LOOK_AHEAD].index()));
                let task = TaskId::new(later[LOOK_AHEAD].index());
                self.root_of(task)
                    .inspect(|&root| self.nodes.prefetch(root));
                Some(self.machine(task))
            }
            _ => None,
        }
    }

    /// Ends the turn of the running task, which has yielded `wait`.
    #[inline(never)]
    pub(crate) fn suspend(&mut self, wait: Wait) {
        struct Suspend<'a>(&'a mut Kernel);

        impl ByKind for Suspend<'_> {
            type Output = ();

            #[inline(always)]
            fn work(self, wait: Wait) {
                self.0.file_wait(wait);
                self.0.end_turn();
            }
        }

        wait.by_kind(Suspend(self));
    }

    #[inline(always)]
    fn file_wait(&mut self, mut wait: Wait) {
        if wait.fields().point == Some(self.current.point) {
            wait = wait.at_chosen(None);
        }
        if !self.current.stays(wait) {
            self.replace_wait(self.current.task, wait);
        } else if wait.head() == Head::NEXT_TICK {
            // What it has spawned comes before it.
            let order = self.take_order();
            (self.queues.ordered_mut(self.drain.station, Cadence::Ticks)).reorder_current(order);
        }
    }

    #[inline(always)]
    pub(crate) fn end_turn(&mut self) {
        self.current.end_turn();
    }

    /// Replaces each order by its rank. Two thousand million waits pass between calls.
    #[cold]
    fn renumber(&mut self) {
        let mut all = core::mem::take(&mut self.drain.due);
        slab::reserve(&mut all, self.running_count(), self.tasks.peak());
        all.extend(
            self.tasks
                .live()
                .map(|task| Ranked::new(self.order_of(task), task.index())),
        );
        all.sort_unstable();
        let rank = |order| all.partition_point(|due| due.rank() < order) as Order;
        self.queues.renumber(rank);
        self.next_order = 0;
        for due in all.drain(..) {
            self.tasks[TaskId::new(due.index())].order = self.take_order();
        }
        self.drain.due = all;
    }
}
