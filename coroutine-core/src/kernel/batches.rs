//! Whose turn is next.
//!
//! A drain merges its sorted sources by order. It stays with one source for a *batch*, until another
//! has an earlier order. Within a batch, turns of one type that all stay in their queue are a *run*.

use super::Kernel;
use super::drain::CROWD;
use super::stations::{Cadence, Station, Who};
use super::tasks::TaskId;
use crate::base::id::{MachineId, PoolId};
use crate::base::slab::Id;
use crate::base::wait::{Head, Wait};
use crate::queues::{Entry, Order};

/// How many turns pass while a machine comes from memory.
const LOOK_AHEAD: usize = 6;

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
    /// How many turns of its span are left, which have the next slots and the rows after `task`.
    pub(crate) rest_of_span: u32,
    task: TaskId,
}

impl Kernel {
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
        (drain.limit, drain.has_begun) = (limit, true);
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
                    self.drain.passed = due.rank();
                    self.turn_of_due(TaskId::new(due.index()))
                }
                Source::Ticks => {
                    let ticks = self.queues.ordered_mut(station, Cadence::Ticks);
                    ticks.next_single(limit)?.map(|entry| {
                        // Most will stay, so it gets its next order now.
                        self.drain.passed = core::mem::replace(&mut entry.order, self.next_order);
                        self.next_order += 1;
                        current.task = TaskId::new(entry.waiter.0);
                        current.stay_with(Head::NEXT_TICK);
                        entry.machine()
                    })
                }
                Source::Polls => {
                    let polls = self.queues.ordered_mut(station, Cadence::Polls);
                    polls.next_single(limit)?.and_then(|entry| {
                        self.drain.passed = entry.order;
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

    /// The turn of a task on the due list. Since it was listed, it may have run or been cancelled or
    /// paused, and another task may have its row.
    #[inline(always)]
    fn turn_of_due(&mut self, task: TaskId) -> Option<MachineId> {
        let machine = self.machine(task);
        if !self.tasks[task].location.is_due() && !self.has_limited_turn(task) {
            self.current.node = self.root_of(task).filter(|&root| self.has_due_leaf(root))?;
        }
        self.current.task = task;
        Some(machine)
    }

    /// Whether the running task has yielded the wait that it came from, and has left no other work.
    /// Then its turn needs no ending.
    #[inline(always)]
    pub(crate) fn runs_on(&self, wait: Wait) -> bool {
        self.current.runs_on(wait.head())
    }

    /// Begins a run with the turn that is under way.
    #[inline(always)]
    pub(crate) fn begin_run(&self, MachineId { pool, slot }: MachineId) -> Run {
        Run {
            batch: self.batch(),
            pool,
            slot,
            rest_of_span: 0,
            task: TaskId::NONE,
        }
    }

    /// Ends any span at the running task. Until then the tick queue says that the whole span has
    /// had its turn, so this comes before anything asks the queue, and before a turn that does not
    /// [run on](Self::runs_on) is ended.
    #[inline(always)]
    pub(crate) fn leave_span(&mut self) {
        if self.current.may_be_in_span() {
            self.split_span_at_current();
        }
    }

    #[cold]
    fn split_span_at_current(&mut self) {
        let position = self.tasks[self.current.task].position;
        let ticks = self.queues.ordered_mut(self.drain.station, Cadence::Ticks);
        ticks.go_back_to(position, self.drain.passed);
        self.current.end_run();
    }

    /// Begins the next turn of the span, if it has one and this one [runs on](Self::runs_on).
    #[inline(always)]
    pub(crate) fn next_in_span(&mut self, wait: Wait, run: &mut Run) -> bool {
        match wait.head() {
            Head::NEXT_TICK if self.current.runs_on(Head::NEXT_TICK) && run.rest_of_span > 0 => {
                (run.slot, run.rest_of_span) = (run.slot + 1, run.rest_of_span - 1);
                run.task = TaskId::new(run.task.index() + 1);
                self.current.task = run.task;
                true
            }
            _ => false,
        }
    }

    /// The same after a span, for a turn of the batch that has the same kind of wait and a machine
    /// in the same pool. `prefetch` gets a later slot.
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
        // As constants, these take up no registers in a loop over polls.
        (run.rest_of_span, run.task) = (0, TaskId::NONE);
        run.slot = match wait.head() {
            Head::NEXT_TICK if current.runs_on(Head::NEXT_TICK) => {
                let ticks = self.queues.ordered_mut(station, Cadence::Ticks);
                let (head, more) = ticks.next_span(&mut self.next_order, fits)?;
                (current.task, self.drain.passed) = (TaskId::new(head.waiter.0), head.order);
                if more > 0 {
                    current.has_met_span = true;
                }
                (run.rest_of_span, run.task) = (more, current.task);
                head.slot
            }
            Head::POLL_AGAIN if current.runs_on(Head::POLL_AGAIN) => {
                let polls = self.queues.ordered_mut(station, Cadence::Polls);
                if let Some(later) = polls.ahead(LOOK_AHEAD) {
                    prefetch(later.slot);
                }
                polls.next_if(|entry| {
                    fits(entry).then_some(())?;
                    current.task = Who::of(entry.waiter).task()?;
                    self.drain.passed = entry.order;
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
                // A task has an entry for each part that it polls, and one turn for all.
                while (polls.next_if(|entry| (entry.order == self.drain.passed).then_some(())))
                    .is_some()
                {}
                polls.next_if(|entry| {
                    let leaf = Who::of(entry.waiter).leaf().filter(|_| fits(entry))?;
                    current.enter_leaf(leaf, nodes, stamp)?;
                    self.drain.passed = entry.order;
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
}
