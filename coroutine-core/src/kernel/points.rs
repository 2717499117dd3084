//! The queues of the four points, and who lies in them.

use core::array;

use super::nodes::{NodeId, Nodes};
use super::tasks::{TaskId, Tasks};
use crate::base::clock::Unit;
use crate::base::point::ResumePoint;
use crate::base::slab::Id;
use crate::queues::{OrderedQueue, Position, ReadyList, TimerWheel, Waiter};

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
