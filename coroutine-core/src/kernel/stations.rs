//! The queues of each point of each [track](super::tracks), and who lies in them.

use core::array;

use super::limits::Limit;
use super::nodes::{NodeId, Nodes};
use super::tasks::{TaskId, Tasks};
use crate::base::clock::Unit;
use crate::base::point::ResumePoint;
use crate::base::slab::{Column, Id};
use crate::queues::{Order, OrderedQueue, Position, ReadyList, TimerWheel, Waiter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Track {
    /// Where nearly all tasks are. It stands still under `pause_all`.
    Pausable,
    /// For those that ignore `pause_all`. Its clocks are the scheduler's.
    Exempt,
    /// For the family that is being given [extra frames](super::skip).
    Skip,
}

/// One point of one track.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Station(u8);

const STATIONS: usize = 12;

impl Station {
    #[inline(always)]
    pub(super) const fn new(track: Track, point: ResumePoint) -> Self {
        Self(4 * track as u8 + point as u8)
    }

    #[inline(always)]
    pub(super) fn track(self) -> Track {
        match self.0 >> 2 {
            0 => Track::Pausable,
            1 => Track::Exempt,
            _ => Track::Skip,
        }
    }

    #[inline(always)]
    pub(super) fn point(self) -> ResumePoint {
        match self.0 % 4 {
            0 => ResumePoint::Update,
            1 => ResumePoint::LateUpdate,
            2 => ResumePoint::FixedStep,
            _ => ResumePoint::EndOfFrame,
        }
    }

    /// Its place in a table.
    #[inline(always)]
    fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// A set of stations.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Stations(u16);

impl Stations {
    pub(super) const NONE: Self = Self(0);

    #[inline(always)]
    pub(super) fn with(self, station: Station) -> Self {
        Self(self.0 | 1 << station.0)
    }

    #[inline(always)]
    pub(super) fn without(self, station: Station) -> Self {
        Self(self.0 & !(1 << station.0))
    }

    #[inline(always)]
    pub(super) fn has(self, station: Station) -> bool {
        self.0 >> station.0 & 1 != 0
    }
}

impl Iterator for Stations {
    type Item = Station;

    #[inline(always)]
    fn next(&mut self) -> Option<Station> {
        let first = (self.0 != 0).then(|| Station(self.0.trailing_zeros() as u8))?;
        self.0 &= self.0 - 1;
        Some(first)
    }
}

/// Which of a station's two [`OrderedQueue`]s.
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

/// The same for a wheel, where a task lies as itself or for its [limit](super::limits).
#[inline(always)]
pub(super) fn timer_tracker(
    tasks: &mut Tasks,
    nodes: &mut Nodes,
    limits: &mut Column<TaskId, Limit>,
) -> impl FnMut(Waiter, Position) {
    |waiter, position| match (Who::of(waiter).task()).and_then(|task| limits.get_mut(task)) {
        Some(Limit::Timer(_, timer)) => timer.0 = position,
        _ => tracker(tasks, nodes)(waiter, position),
    }
}

struct StationQueues {
    ready: ReadyList,
    ordered: [OrderedQueue; 2],
    timers: [TimerWheel; 3],
}

/// The present tick of each station.
#[derive(Clone, Copy, Default)]
struct Ticks {
    /// Changes with each tick, which tells a wait made in this one from an older one.
    stamps: [u32; STATIONS],
    /// The order of the first wait that was made in it.
    first_orders: [Order; STATIONS],
    /// The stations that a drain has opened in this tick.
    opened: Stations,
}

pub(super) struct Queues {
    stations: [StationQueues; STATIONS],
    ticks: Ticks,
    /// The stations that may have waits. A drain of any other does nothing.
    occupied: Stations,
    /// The stations that have had waits. The others need no copying.
    used: Stations,
}

impl Queues {
    pub(super) fn new() -> Self {
        Self {
            stations: array::from_fn(|_| StationQueues {
                ready: ReadyList::default(),
                ordered: Default::default(),
                timers: Unit::ALL.map(TimerWheel::new),
            }),
            ticks: Ticks::default(),
            occupied: Stations::NONE,
            used: Stations::NONE,
        }
    }

    #[inline(always)]
    pub(super) fn begin_tick(&mut self, station: Station, next_order: Order) {
        let ticks = &mut self.ticks;
        ticks.stamps[station.index()] = ticks.stamps[station.index()].wrapping_add(1);
        ticks.first_orders[station.index()] = next_order;
        ticks.opened = ticks.opened.without(station);
    }

    #[inline(always)]
    pub(super) fn stamp(&self, station: Station) -> u32 {
        self.ticks.stamps[station.index()]
    }

    #[inline(always)]
    pub(super) fn first_order_of_tick(&self, station: Station) -> Order {
        self.ticks.first_orders[station.index()]
    }

    #[inline(always)]
    pub(super) fn was_opened(&self, station: Station) -> bool {
        self.ticks.opened.has(station)
    }

    /// Notes that a drain has come to `stations`. Gives those that may have waits, and those to
    /// which no drain had come in this tick.
    #[inline(always)]
    pub(super) fn open(&mut self, stations: Stations) -> (Stations, Stations) {
        let first_time = Stations(stations.0 & !self.ticks.opened.0);
        self.ticks.opened.0 |= stations.0;
        (Stations(stations.0 & self.occupied.0), first_time)
    }

    /// Whether an entry of an ordered queue must see a new tick before it is due.
    pub(super) fn owes_tick(&self, station: Station, cadence: Cadence, at: Position) -> bool {
        let queue = self.ordered(station, cadence);
        match self.was_opened(station) {
            true => !queue.is_ahead(at),
            false => queue.order_at(at) >= self.first_order_of_tick(station),
        }
    }

    /// Comes before a wait is put in any of the station's queues.
    #[inline(always)]
    pub(super) fn occupy(&mut self, station: Station) {
        self.occupied = self.occupied.with(station);
    }

    #[inline(always)]
    pub(super) fn push_ready(&mut self, who: Who, station: Station, peak: usize) -> Position {
        self.occupy(station);
        self.ready_mut(station).push(who.waiter(), peak)
    }

    #[inline]
    pub(super) fn occupied_of(&self, track: Track) -> Stations {
        Stations(self.occupied.0 & 0xf << (4 * track as u8))
    }

    /// How many waits it has that need only a tick or a drain.
    #[inline]
    pub(super) fn awake(&self, station: Station) -> usize {
        let StationQueues { ready, ordered, .. } = &self.stations[station.index()];
        ready.waiters().len() + ordered[0].len() + ordered[1].len()
    }

    #[inline]
    pub(super) fn len(&self, station: Station) -> usize {
        let timers = self.stations[station.index()].timers.iter();
        self.awake(station) + timers.map(TimerWheel::len).sum::<usize>()
    }

    /// Ends a drain of the station.
    #[inline]
    pub(super) fn close(&mut self, station: Station) {
        for cadence in Cadence::ALL {
            self.ordered_mut(station, cadence).close();
        }
        if self.len(station) == 0 {
            (self.occupied, self.used) = (self.occupied.without(station), self.used.with(station));
        }
    }

    #[inline(always)]
    pub(super) fn ready(&self, station: Station) -> &ReadyList {
        &self.stations[station.index()].ready
    }

    #[inline(always)]
    pub(super) fn ready_mut(&mut self, station: Station) -> &mut ReadyList {
        &mut self.stations[station.index()].ready
    }

    #[inline(always)]
    pub(super) fn ordered(&self, station: Station, cadence: Cadence) -> &OrderedQueue {
        &self.stations[station.index()].ordered[cadence as usize]
    }

    #[inline(always)]
    pub(super) fn ordered_mut(&mut self, station: Station, cadence: Cadence) -> &mut OrderedQueue {
        &mut self.stations[station.index()].ordered[cadence as usize]
    }

    #[inline(always)]
    pub(super) fn timers(&self, station: Station, unit: Unit) -> &TimerWheel {
        &self.stations[station.index()].timers[unit as usize]
    }

    #[inline(always)]
    pub(super) fn timers_mut(&mut self, station: Station, unit: Unit) -> &mut TimerWheel {
        &mut self.stations[station.index()].timers[unit as usize]
    }

    /// Those whose queues may hold anything, if only gaps.
    pub(super) fn in_use(&self) -> Stations {
        Stations(self.used.0 | self.occupied.0)
    }

    /// Replaces each order by another, without changing how they compare.
    pub(super) fn renumber(&mut self, new: impl Fn(Order) -> Order) {
        self.ticks.first_orders = self.ticks.first_orders.map(&new);
        for station in &mut self.stations {
            (station.ordered.iter_mut()).for_each(|queue| queue.renumber(&new));
        }
    }

    pub(super) fn footprint(&self) -> usize {
        let wheels = self
            .in_use()
            .flat_map(|station| &self.stations[station.index()].timers);
        wheels.map(TimerWheel::footprint).sum()
    }

    pub(super) fn copy_from(&mut self, other: &Self, peak: usize) {
        for station in Stations(self.in_use().0 | other.in_use().0) {
            let (to, from) = (
                &mut self.stations[station.index()],
                &other.stations[station.index()],
            );
            to.ready.copy_from(&from.ready, peak);
            for (to, from) in to.ordered.iter_mut().zip(&from.ordered) {
                to.copy_from(from, peak);
            }
            for (to, from) in to.timers.iter_mut().zip(&from.timers) {
                to.copy_from(from, peak);
            }
        }
        (self.ticks, self.occupied, self.used) = (other.ticks, other.occupied, other.used);
    }
}
