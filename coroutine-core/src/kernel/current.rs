//! The turn that is under way.

use super::Kernel;
use super::nodes::{NodeId, Nodes, SolePart};
use super::stations::{Cadence, Who};
use super::tasks::TaskId;
use super::waits::Location;
use crate::base::clock::{Clock, Unit};
use crate::base::point::ResumePoint;
use crate::base::wait::{ByKind, Head, Wait};
use crate::queues::Waiter;

/// The task that is running or cleaning up.
pub(super) struct Current {
    /// The home point, outside a drain or a `start`.
    pub(super) point: ResumePoint,
    /// The clocks of `point`, by unit.
    clocks: [Clock; 3],

    /// `NONE` between turns.
    pub(super) task: TaskId,
    /// See [`branches`](super::branches). `NONE` while it has no nodes.
    pub(super) node: NodeId,
    /// The branch of the combinator that suspended last in this turn.
    pub(super) suspended: NodeId,
    /// The leaf that the turn came from, until a combinator takes it, if it is a sole part.
    pub(super) sole_part: SolePart,
    pub(super) sole_leaf: NodeId,
    pub(super) in_race: bool,
    /// Whether this turn, or one that it runs on from, has been in a span.
    pub(super) has_met_span: bool,
    /// See [`interlude`](super::interlude).
    pub(super) wants_interlude: bool,
    /// The length of the [limit](super::limits) that goes with the signal that it is yielding.
    pub(super) limit_of_signal: Option<(u64, Unit)>,
    /// The wait with which it stays where it is in its queue, if it came from one.
    stays: Head,
    /// The same, unless the scheduler has work to do before the next turn.
    runs_on: Head,
}

impl Current {
    /// Nobody is running.
    #[inline(always)]
    pub(super) fn new(point: ResumePoint) -> Self {
        Self {
            point,
            clocks: *Clock::all_of(point),
            task: TaskId::NONE,
            node: NodeId::NONE,
            suspended: NodeId::NONE,
            sole_part: SolePart::NONE,
            sole_leaf: NodeId::NONE,
            in_race: false,
            has_met_span: false,
            wants_interlude: false,
            limit_of_signal: None,
            stays: Head::NONE,
            runs_on: Head::NONE,
        }
    }

    #[inline(always)]
    pub(super) fn end_turn(&mut self) {
        *self = Self {
            clocks: self.clocks,
            ..Self::new(self.point)
        };
    }

    #[inline(always)]
    pub(super) fn clock(&self, unit: Unit) -> Clock {
        self.clocks[unit as usize]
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
    pub(super) fn stay_with(&mut self, wait: Head) {
        (self.stays, self.runs_on) = (wait, wait);
    }

    /// Whether `wait` leaves it where it is in its queue.
    #[inline(always)]
    pub(super) fn stays(&self, wait: Wait) -> bool {
        self.has_yielded(wait.head(), self.stays)
    }

    /// Whether a wait with this head does, and the next turn can follow at once.
    #[inline(always)]
    pub(super) fn runs_on(&self, head: Head) -> bool {
        self.has_yielded(head, self.runs_on)
    }

    /// A coroutine written by hand may return the wait of a combinator that it has not resumed.
    #[inline(always)]
    fn has_yielded(&self, head: Head, expected: Head) -> bool {
        head == expected && (head != Head::PARTS_AGAIN || self.suspended == self.node)
    }

    /// True if it has come from the tick queue in a span, and is still there.
    #[inline(always)]
    pub(super) fn may_be_in_span(&self) -> bool {
        self.has_met_span && self.stays == Head::NEXT_TICK
    }

    /// Begins the turn of an entry of the poll queue, unless its task has had that for another leaf.
    #[inline(always)]
    pub(super) fn enter_poll(&mut self, waiter: Waiter, nodes: &Nodes, stamp: u32) -> Option<()> {
        match Who::of(waiter) {
            Who::Task(task) => {
                (self.task, self.node, self.sole_part) = (task, NodeId::NONE, SolePart::NONE);
                self.stay_with(Head::POLL_AGAIN);
            }
            Who::Leaf(leaf) => {
                self.enter_leaf(leaf, nodes, stamp)?;
                self.stay_with(Head::PARTS_AGAIN);
            }
        }
        Some(())
    }

    #[inline(always)]
    pub(super) fn enter_leaf(&mut self, leaf: NodeId, nodes: &Nodes, stamp: u32) -> Option<()> {
        (nodes[leaf].made != stamp).then(|| {
            (self.task, self.sole_leaf) = (nodes[leaf].task, leaf);
            (self.node, self.sole_part) = nodes.root_and_sole_part(leaf);
        })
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
}
