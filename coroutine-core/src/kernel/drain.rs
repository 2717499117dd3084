//! Opening and closing a drain.
//!
//! Opening fixes who is due: those in the tick queue and the poll queue of each of its stations, and
//! the *due list* of what has left their ready lists and timer wheels. [`batches`](super::batches)
//! then gives them their turns.

use alloc::vec::Vec;

use super::Kernel;
use super::current::Current;
use super::limits::{Limit, Unaligned};
use super::nodes::NodeId;
use super::rates::Refile;
use super::stations::{Cadence, Station, Stations, Track, Who, timer_tracker, tracker};
use super::tasks::TaskId;
use super::waits::Location;
use crate::base::clock::{Clock, Unit};
use crate::base::point::ResumePoint;
use crate::base::ranked::{self, Ranked};
use crate::base::slab::{self, Id};
use crate::queues::Order;

/// Orders are given out afresh from here, which leaves a drain more than it can use.
pub(super) const RENUMBER_AT: Order = 1 << 31;

/// The machines of fewer tasks are likely to be in the cache.
pub(super) const CROWD: usize = 4096;

#[derive(Default)]
pub(super) struct Drain {
    is_open: bool,
    /// Whether its first batch has begun.
    pub(super) has_begun: bool,
    /// The stations whose waits it takes.
    pub(super) stations: Stations,
    /// Those stations that had any waits when it opened.
    pub(super) occupied: Stations,
    /// The station of the batch, unless the batch comes from the due list.
    pub(super) station: Station,
    /// The task whose turn is waiting for the end of an interlude.
    pub(super) interrupted: Option<TaskId>,
    /// Tasks, ranked by their orders.
    pub(super) due: Vec<Ranked>,
    pub(super) next_due: usize,
    /// Whether their rows and machines lie in no order, and are unlikely to be in the cache.
    pub(super) is_scattered: bool,
    sorting: Vec<Ranked>,
    /// The leaves whose timers are expiring.
    expired: Vec<NodeId>,
    /// The latest order that the batch may take.
    pub(super) limit: Order,
    /// The order that the latest turn, or its span, came from. No other wait has one within a span.
    /// It means nothing before the first turn.
    pub(super) passed: Order,
}

impl Drain {
    /// Whether it is under way, and has yet to come to `order`.
    #[inline]
    pub(super) fn is_ahead(&self, order: Order) -> bool {
        self.is_open && (self.passed < order || !self.has_begun)
    }
}

impl Kernel {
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
        (self.drain.is_open, self.drain.has_begun) = (true, false);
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
    pub(super) fn enter_point(&mut self, point: ResumePoint) {
        if self.next_order >= RENUMBER_AT {
            self.renumber();
        }
        self.current = Current::new(point);
    }

    fn collect_timers(&mut self, station: Station, unit: Unit) {
        let (dial, peak) = (self.dial(station, unit), self.tasks.peak());
        let Drain { due, expired, .. } = &mut self.drain;
        (self.queues.timers_mut(station, unit)).expire(
            dial.now,
            #[inline(always)]
            |waiter, stays_at| {
                match (Who::of(waiter), stays_at) {
                    (_, Some(at)) => {
                        timer_tracker(&mut self.tasks, &mut self.nodes, &mut self.limits)(
                            waiter, at,
                        );
                    }
                    (Who::Task(task), None) => {
                        let row = &mut self.tasks[task];
                        match self.limits.get_mut(task) {
                            // Its signal may yet come, until its turn.
                            Some(limit @ Limit::Timer(..)) => {
                                *limit = Limit::Deadline(unit, Unaligned(0))
                            }
                            _ => row.location = Location::DueAgain,
                        }
                        slab::push(due, Ranked::new(row.order, task.index()), peak);
                    }
                    (Who::Leaf(leaf), None) => _ = slab::push(expired, leaf, peak),
                }
            },
        );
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
                        _ if row.order < first_of_tick => self.take_signalled(task),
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
