//! A task's own clocks, and keeping its waits on them when its pause or time scale changes.

use super::Kernel;
use super::goal::Goal;
use super::nodes::{NodeId, State};
use super::tasks::TaskId;
use super::waits::Location;
use crate::base::clock::{Clock, Unit};
use crate::base::own_clocks::{ClockRate, OwnClocks, Ratio};
use crate::base::point::ResumePoint;
use crate::base::slab::{Column, Linked, Slab, id};

id!(struct ClocksId);

#[derive(Clone, Copy)]
struct Row {
    clocks: OwnClocks,
    link: u32,
}

impl Linked for Row {
    fn link(&self) -> u32 {
        self.link
    }

    fn set_link(&mut self, link: u32) {
        self.link = link;
    }
}

/// The clocks of the tasks that have ever been paused or scaled. The rest read the scheduler's.
#[derive(Default)]
pub(super) struct Clocks {
    of_task: Column<TaskId, Option<ClocksId>>,
    rows: Slab<ClocksId, Row>,
}

impl Clocks {
    #[inline(always)]
    pub(super) fn get(&self, task: TaskId) -> Option<&OwnClocks> {
        self.of_task.get(task).map(|row| &self.rows[row].clocks)
    }

    /// Does not move the waits that are on them.
    pub(super) fn set(&mut self, task: TaskId, clocks: OwnClocks, load: usize) {
        self.forget(task);
        let row = self.rows.insert(Row { clocks, link: 0 }, load);
        self.of_task.set(task, Some(row), load);
    }

    #[inline]
    pub(super) fn forget(&mut self, task: TaskId) {
        if let Some(row) = self.of_task.take(task) {
            self.rows.remove(row);
        }
    }

    #[inline(always)]
    pub(super) fn rate(&self, task: TaskId) -> ClockRate {
        self.get(task)
            .map_or(ClockRate::NORMAL, |clocks| clocks.rate)
    }

    /// The scheduler's reading when the task's reaches `deadline`, if it ever does at this rate.
    pub(super) fn when(&self, task: TaskId, clock: Clock, deadline: u64) -> Option<u64> {
        self.get(task)
            .map_or(Some(deadline), |own| own.when(clock, deadline))
    }

    pub(super) fn copy_from(&mut self, other: &Self, load: usize) {
        self.of_task.copy_from(&other.of_task, load);
        self.rows.copy_from(&other.rows, load);
    }
}

impl Kernel {
    /// A clock as the task sees it.
    #[inline(always)]
    pub(super) fn own_reading(&self, task: TaskId, clock: Clock) -> u64 {
        match self.clocks.get(task) {
            Some(own) => own.read(clock, &self.time),
            None => self.time.read(clock),
        }
    }

    /// The running task's own clock for waits that come back at `point`.
    #[inline(always)]
    pub(crate) fn reading(&self, point: ResumePoint, unit: Unit) -> u64 {
        self.own_reading(self.current.task, Clock::of(point, unit))
    }

    /// The same for the point that it is running at.
    #[inline(always)]
    pub(crate) fn reading_here(&self, unit: Unit) -> u64 {
        self.own_reading(self.current.task, self.current.clock(unit))
    }

    /// The length of this tick for the running task, in nanoseconds.
    #[inline]
    pub(crate) fn delta(&self) -> u64 {
        let nanos = match self.current.point {
            ResumePoint::FixedStep => self.time.step_delta,
            _ => self.time.delta,
        };
        let task = self.current.task;
        match self.clocks.get(task) {
            None => nanos,
            Some(_) if self.families.status(task).skipping => self.time.fixed_step,
            Some(own) => Ratio::of(own.rate.scale).nearest(nanos),
        }
    }

    /// By its handle, an ancestor's, or its owner.
    pub(crate) fn is_paused(&self, task: TaskId) -> bool {
        self.switches(task).paused || self.owners.inherited_rate(self.owner_of(task)).paused
    }

    /// How fast a live task's clocks should run. Those of one that is skipping are wound by hand.
    pub(super) fn due_rate(&self, task: TaskId) -> ClockRate {
        let status = self.families.status(task);
        let mut rate = self.owners.inherited_rate(self.owner_of(task));
        rate.paused |= status.inherited.paused || status.skipping;
        rate
    }

    /// Brings a task's clocks, and the waits on them, into line with its owner and its family.
    pub(super) fn update_rate(&mut self, task: TaskId) {
        if !self.tasks[task].is_live() {
            return;
        }
        let (before, rate) = (self.clocks.rate(task), self.due_rate(task));
        // A task that is paused in an extra frame loses its turn, though its clocks stood anyway.
        let is_held = rate.paused && self.is_paused(task);
        if rate == before && !is_held {
            return;
        }
        // A new scale alone must not cost a task its turn in the drain under way.
        let refiles_all = rate.paused != before.paused || is_held;
        if refiles_all || self.tasks[task].location == Location::Timers(Unit::Scaled) {
            self.make_node_of_wait(task);
        }
        if rate != before {
            let mut clocks = *self.clocks.get(task).unwrap_or(&OwnClocks::IN_STEP);
            clocks.set_rate(rate, &self.time);
            self.clocks.set(task, clocks, self.tasks.peak());
        }
        let Some(root) = self.root_of(task) else {
            return;
        };
        self.edit_leaves(root, &mut |kernel, leaf| {
            if refiles_all {
                kernel.refile_for_pause(leaf, before.paused, rate.paused);
            } else if kernel.nodes[leaf].goal == Goal::Timer(Unit::Scaled) {
                kernel.unfile(leaf);
                kernel.file(leaf);
            }
        });
    }

    fn refile_for_pause(&mut self, node: NodeId, stood: bool, stands: bool) {
        let leaf = self.nodes[node];
        // A turn that has begun is finished.
        let stays_due = self.is_current(self.nodes[node].task) && self.is_due(&leaf);
        let tick = |stands| if stands { 0 } else { self.tick(leaf.point) };
        self.nodes[node].made = (leaf.made.wrapping_sub(tick(stood))).wrapping_add(tick(stands));
        if leaf.state != State::Waiters {
            self.unfile(node);
            match stays_due {
                true => self.mark_due(node),
                false => self.file(node),
            }
        }
    }
}
