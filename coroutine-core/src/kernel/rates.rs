//! Keeping a task's clocks, and the waits on them, in line with its owner and its family.

use super::Kernel;
use super::clocks::{Change, PaceId, Standing, Whose};
use super::goal::Goal;
use super::limits::Limit;
use super::nodes::{NodeId, State};
use super::stations::{Station, Track};
use super::tasks::TaskId;
use super::waits::Location;
use crate::base::clock::{Clock, Readings, Unit, YEAR, longest_tick};
use crate::base::own_clocks::{ClockRate, OwnClocks, Ratio};
use crate::base::point::ResumePoint;
use crate::base::slab::Id;

/// Which of a task's waits are filed again, besides those whose clocks have stopped or moved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Refile {
    NoOthers,
    Timers,
    /// Those that are awake, which lose their turn in the drain under way.
    Awake,
}

impl Kernel {
    /// A clock as the task sees it.
    #[inline(always)]
    pub(super) fn own_reading(&self, task: impl Whose, clock: Clock) -> u64 {
        self.clocks.read(task, clock, &self.tracks)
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
        match self.current.task {
            task if self.clocks.is_plain(task) => nanos,
            task if self.families.status(task).skipping => self.time.fixed_step.min(YEAR),
            task => (Ratio::of(self.clocks.rate(task).scale).nearest(nanos)).min(YEAR),
        }
    }

    /// Whether the task is paused: by its handle, an ancestor's, its owner, or `pause_all`.
    #[inline]
    pub(crate) fn is_paused(&self, task: TaskId) -> bool {
        self.clocks.rate(task).paused || self.tracks.stands(self.clocks.track(task))
    }

    /// The track that a live task should be on, and how fast its clocks should run against that.
    pub(super) fn due_rate(&self, task: TaskId, pace: Option<PaceId>) -> (Track, ClockRate) {
        let (status, mut rate) = (self.families.status(task), self.clocks.rate_of_pace(pace));
        rate.paused |= status.inherited.paused;
        let track = match self.clocks.ignores_pause_all(task) {
            true => Track::Exempt,
            false => Track::Pausable,
        };
        match status.skipping && !rate.paused && !self.tracks.stands(track) {
            true => (Track::Skip, ClockRate::NORMAL),
            false => (track, rate),
        }
    }

    /// Brings a task's clocks, and the waits on them, into line with its owner and its family.
    pub(super) fn update_rate(&mut self, task: TaskId) {
        if !self.tasks[task].is_live() {
            return;
        }
        let (old, pace) = (
            self.clocks.standing(task),
            self.owners.pace(self.owner_of(task)),
        );
        let (track, rate) = self.due_rate(task, pace);
        let mut new = Standing { track, pace, ..old };
        if (track, rate) != (old.track, old.clocks.rate) {
            new.clocks = OwnClocks {
                own: old.clocks.read_all(self.tracks.readings(old.track)),
                since: *self.tracks.readings(track),
                rate,
            };
        }
        // Even the same rate may have another cause now, and so no longer follow the pace.
        self.clocks.set_standing(task, new, self.tasks.peak());
        if new != old {
            self.refile(task, Refile::Timers);
        }
    }

    /// Gives a pace a new rate, and says whether the timers of all its members must be set again.
    #[inline(always)]
    pub(super) fn set_rate_of_pace(&mut self, pace: PaceId, rate: ClockRate) -> bool {
        let change = (self.clocks).set_rate(pace, rate, self.tracks.readings(Track::Pausable));
        if change.reaches_any() {
            self.reach_watched(change);
        }
        change.breaks_limit
    }

    #[inline(never)]
    fn reach_watched(&mut self, mut change: Change) {
        let now = *self.tracks.readings(Track::Pausable);
        while let Some(task) = self.clocks.next_watched(&mut change) {
            let status = self.families.status(task);
            let has_own_rate = status.inherited.paused || status.skipping;
            if has_own_rate || self.clocks.track(task) != Track::Pausable {
                self.update_rate(task);
                self.clocks.watch(task);
            } else if self.clocks.stand_on_pace(task, &now) {
                self.refile(task, Refile::Timers);
            } else {
                self.refile(task, Refile::NoOthers);
            }
        }
    }

    /// A cancelled task keeps the rate that it had, whatever becomes of its owner.
    #[inline(always)]
    pub(super) fn leave_pace(&mut self, task: TaskId) {
        if let Some(pace) = self.clocks.pace_of(task) {
            self.step_off_pace(task, None);
            self.drop_pace_if_spent(pace);
        }
    }

    /// Gives a task's clocks the track for their base, and has it belong to `pace`.
    pub(super) fn step_off_pace(&mut self, task: TaskId, pace: Option<PaceId>) {
        let standing = Standing {
            pace,
            ..self.clocks.standing(task)
        };
        self.clocks.set_standing(task, standing, self.tasks.peak());
    }

    /// Comes before a track moves on `by` a tick that may be too long for some task's own clocks.
    #[cold]
    pub(super) fn cap_own_clocks(&mut self, track: Track, by: Readings) {
        let then = *self.tracks.readings(track);
        let now = core::array::from_fn(|nth| then[nth] + by[nth]);
        let mut latest = 0;
        for task in (0..self.clocks.task_count()).map(TaskId::new) {
            if self.clocks.is_plain(task) {
                continue;
            }
            let mut standing = self.clocks.standing(task);
            if standing.track != track {
                let own = standing
                    .clocks
                    .read_all(self.tracks.readings(standing.track));
                latest = own.into_iter().fold(latest, u64::max);
                continue;
            }
            let (before, after) = (
                standing.clocks.read_all(&then),
                standing.clocks.read_all(&now),
            );
            let own: Readings = core::array::from_fn(|nth| {
                after[nth].min(before[nth].saturating_add(longest_tick(before[nth])))
            });
            latest = own.into_iter().fold(latest, u64::max);
            if own != after {
                // A node's timer is filed again when it turns out to be early.
                self.make_node_of_wait(task);
                (standing.clocks.own, standing.clocks.since) = (own, now);
            }
            self.clocks.set_standing(task, standing, self.tasks.peak());
        }
        if track == Track::Pausable {
            self.clocks.restart_paces(&now, latest);
        }
    }

    /// Moves the waits of a task that no longer lie where its clocks say that they should.
    pub(super) fn refile(&mut self, task: TaskId, which: Refile) {
        let (track, stands) = (self.clocks.track(task), self.clocks.rate(task).paused);
        let stays = |station: Station, is_timer| {
            station.track() == track
                && match is_timer {
                    true => which != Refile::Timers,
                    false => which != Refile::Awake && !stands,
                }
        };
        let row = self.tasks[task];
        match row.location {
            Location::Nowhere => {}
            Location::Nodes => {
                self.edit_leaves(NodeId::new(row.position.0), &mut |kernel, node| {
                    let leaf = &mut kernel.nodes[node];
                    match leaf.state {
                        State::Waiters if leaf.goal != Goal::Poll || track != Track::Skip => {
                            leaf.station = Station::new(track, leaf.station.point());
                        }
                        State::Timers if stays(leaf.station, true) => {}
                        State::Polls | State::Ready | State::Due if stays(leaf.station, false) => {
                            kernel.clocks.watch(task);
                        }
                        _ => kernel.refile_leaf(node),
                    }
                });
            }
            _ if self.may_stay(task, |is_timer| stays(row.station, is_timer)) => {
                self.clocks.watch(task)
            }
            _ => self.make_node_of_wait(task),
        }
    }

    /// Whether a task can go on lying as itself. `stays` says so of a timer, or else of any other wait.
    fn may_stay(&self, task: TaskId, stays: impl Fn(bool) -> bool) -> bool {
        let location = self.tasks[task].location;
        if location.unit().is_some() {
            return stays(true);
        }
        // Asleep under a pace it would have to be watched, and so be visited at each change of rate.
        let sleeps = location == Location::Signal && !self.has_limited_turn(task);
        let has_timer = matches!(self.limits.get(task), Limit::Timer(..));
        stays(false)
            && (!has_timer || stays(true))
            && !(sleeps && self.clocks.pace_of(task).is_some())
    }

    fn refile_leaf(&mut self, node: NodeId) {
        let leaf = self.nodes[node];
        // A turn that has begun is finished.
        let stays_due = self.is_current(leaf.task) && self.is_due(&leaf);
        self.unfile(node);
        match stays_due {
            true => self.mark_due(node),
            false => self.file(node),
        }
    }
}
