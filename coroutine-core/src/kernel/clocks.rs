//! The clocks of tasks that have been paused or scaled, and those that groups of them share.
//!
//! Most tasks have no row here, and read the pausable [track](super::tracks). An owner with a pause
//! or a time scale has a *pace*: clocks for all the tasks below it, down to the next such owner.
//! A change of rate is noted on the pace, and reaches only the members that it *watches*:
//!
//! - those that are awake, or whose waits are set aside until it runs again;
//! - those whose clocks do not stand on the pace's. One that joins carries its own part of a
//!   nanosecond until the next change, and one that is paused by its handle has another rate.
//!
//! The rest sleep on. Their timers are set for the earliest moment at which they could be due,
//! and are filed again if they turn out to be early.

use super::stations::Track;
use super::tasks::TaskId;
use super::tracks::Tracks;
use crate::base::clock::{Clock, LATEST, NEVER, Readings, longest_tick};
use crate::base::id::Owner;
use crate::base::own_clocks::{ClockRate, OwnClocks};
use crate::base::slab::{Column, Id, Linked, NONE, Slab, id};

id!(pub(super) struct PaceId);
id!(struct MemberId);

#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub(super) owner: Owner,
    /// On the pausable track. Their rate has those of the owners above applied.
    clocks: OwnClocks,
    /// No member's timer is late while the scale is at most two to this power.
    speed_limit: u32,
    pub(super) members: u32,
    first_watched: u32,
}

#[derive(Clone, Copy)]
struct Member {
    task: TaskId,
    clocks: OwnClocks,
    track: Track,
    ignores_pause_all: bool,
    pace: Option<PaceId>,
    /// Whether the base of its clocks is the pace rather than the track.
    stands_on_pace: bool,
    is_watched: bool,
    /// Its neighbours among those that its pace watches.
    previous: u32,
    next: u32,
}

impl Pace {
    /// Its clocks are [restarted](Clocks::restart_paces) long before they could overflow.
    #[inline(always)]
    fn read(&self, clock: Clock, now: u64) -> u64 {
        let nth = clock as usize;
        self.clocks.own[nth] + self.clocks.follow(clock, now - self.clocks.since[nth])
    }
}

impl Linked for Pace {
    fn link(&self) -> u32 {
        self.first_watched
    }

    fn set_link(&mut self, link: u32) {
        self.first_watched = link;
    }
}

impl Linked for Member {
    fn link(&self) -> u32 {
        self.next
    }

    fn set_link(&mut self, link: u32) {
        self.next = link;
    }
}

/// All that there is to know of one task's clocks, with the track for their base.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Standing {
    pub(super) clocks: OwnClocks,
    pub(super) track: Track,
    pub(super) ignores_pause_all: bool,
    pub(super) pace: Option<PaceId>,
}

impl Standing {
    pub(super) const PLAIN: Self = Self {
        clocks: OwnClocks::IN_STEP,
        track: Track::Pausable,
        ignores_pause_all: false,
        pace: None,
    };
}

#[derive(Default)]
pub(super) struct Clocks {
    of_task: Column<TaskId, Option<MemberId>>,
    members: Slab<MemberId, Member>,
    paces: Slab<PaceId, Pace>,
    /// No time scale of a member or a pace is greater, and it is at least 1 if there is any.
    fastest: f32,
    /// No reading of a member or a pace is later than both this and its track's.
    latest: u64,
}

/// Which clocks a task has. Code that is inlined for [`Self::PLAIN`] asks nothing more.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Clockwork(Option<MemberId>);

impl Clockwork {
    pub(super) const PLAIN: Self = Self(None);
}

/// A task, or its [`Clockwork`] if that has been looked up.
pub(super) trait Whose: Copy {
    fn clockwork(self, clocks: &Clocks) -> Clockwork;
}

impl Whose for TaskId {
    #[inline(always)]
    fn clockwork(self, clocks: &Clocks) -> Clockwork {
        Clockwork(clocks.of_task.get(self))
    }
}

impl Whose for Clockwork {
    #[inline(always)]
    fn clockwork(self, _: &Clocks) -> Clockwork {
        self
    }
}

/// The least power of two that is neither below `scale` nor below 1.
fn speed_limit_for(scale: f32) -> u32 {
    (scale.to_bits().div_ceil(1 << 23)).saturating_sub(127)
}

impl Clocks {
    #[inline(always)]
    fn member(&self, task: impl Whose) -> Option<&Member> {
        Some(&self.members[task.clockwork(self).0?])
    }

    /// Whether it reads the pausable track as that is.
    #[inline(always)]
    pub(super) fn is_plain(&self, task: TaskId) -> bool {
        self.of_task.get(task).is_none()
    }

    #[inline(always)]
    pub(super) fn track(&self, task: impl Whose) -> Track {
        self.member(task)
            .map_or(Track::Pausable, |member| member.track)
    }

    #[inline(always)]
    pub(super) fn pace_of(&self, task: impl Whose) -> Option<PaceId> {
        self.member(task)?.pace
    }

    #[inline]
    pub(super) fn ignores_pause_all(&self, task: TaskId) -> bool {
        self.member(task)
            .is_some_and(|member| member.ignores_pause_all)
    }

    #[inline(always)]
    fn shared(&self, member: &Member) -> Option<&Pace> {
        let pace = member.pace.filter(|_| member.stands_on_pace)?;
        Some(&self.paces[pace])
    }

    /// The rate of the task's clocks against its track.
    #[inline(always)]
    pub(super) fn rate(&self, task: impl Whose) -> ClockRate {
        self.member(task).map_or(ClockRate::NORMAL, |member| {
            (self.shared(member)).map_or(member.clocks.rate, |pace| pace.clocks.rate)
        })
    }

    /// A clock as the task sees it.
    #[inline(always)]
    pub(super) fn read(&self, task: impl Whose, clock: Clock, tracks: &Tracks) -> u64 {
        match task.clockwork(self).0 {
            None => tracks.read(Track::Pausable, clock),
            Some(member) => self.read_apart(member, clock, tracks),
        }
    }

    #[inline(never)]
    fn read_apart(&self, id: MemberId, clock: Clock, tracks: &Tracks) -> u64 {
        let now = tracks.read(self.members[id].track, clock);
        self.read_at(Clockwork(Some(id)), clock, now)
    }

    /// The same, when that clock of its track reads `now`.
    #[inline(always)]
    pub(super) fn read_at(&self, task: impl Whose, clock: Clock, now: u64) -> u64 {
        let (Some(member), nth) = (self.member(task), clock as usize) else {
            return now;
        };
        match self.shared(member) {
            Some(pace) => {
                let passed = pace.read(clock, now) - member.clocks.since[nth];
                member.clocks.own[nth].saturating_add(passed).min(LATEST)
            }
            None => member.clocks.read(clock, now),
        }
    }

    /// A reading of its track after `now`, before which the task's clock cannot get from `own` to
    /// `deadline`. `None` if that stands still.
    #[inline(always)]
    pub(super) fn alarm(
        &self,
        task: impl Whose,
        clock: Clock,
        (own, deadline): (u64, u64),
        now: u64,
    ) -> Option<u64> {
        let Some(member) = self.member(task).filter(|_| deadline != NEVER) else {
            return Some(deadline);
        };
        let Some(pace) = self.shared(member) else {
            return member.clocks.when(clock, deadline);
        };
        let (rate, left) = (pace.clocks.rate, deadline - own);
        let soonest = match clock {
            _ if rate.paused => return None,
            Clock::FrameTime | Clock::StepTime if rate.scale == 0.0 => return None,
            Clock::FrameTime | Clock::StepTime => left.checked_shr(pace.speed_limit).unwrap_or(0),
            _ => left,
        };
        Some(now.saturating_add(soonest.max(1)))
    }

    pub(super) fn standing(&self, task: TaskId) -> Standing {
        let Some(member) = self.member(task) else {
            return Standing::PLAIN;
        };
        Standing {
            clocks: self.shared(member).map_or(member.clocks, |pace| OwnClocks {
                own: member.clocks.read_all(&pace.clocks.own),
                ..pace.clocks
            }),
            track: member.track,
            ignores_pause_all: member.ignores_pause_all,
            pace: member.pace,
        }
    }

    /// Does not move the waits that are on its clocks.
    pub(super) fn set_standing(&mut self, task: TaskId, standing: Standing, peak: usize) {
        self.forget(task);
        if standing == Standing::PLAIN {
            return;
        }
        let member = Member {
            task,
            clocks: standing.clocks,
            track: standing.track,
            ignores_pause_all: standing.ignores_pause_all,
            pace: standing.pace,
            stands_on_pace: false,
            is_watched: false,
            previous: NONE,
            next: NONE,
        };
        self.of_task
            .set(task, Some(self.members.insert(member, peak)), peak);
        self.fastest = self.fastest.max(standing.clocks.rate.scale).max(1.0);
        if let Some(pace) = standing.pace {
            self.paces[pace].members += 1;
            self.watch(task);
        }
    }

    #[inline(always)]
    pub(super) fn forget(&mut self, task: TaskId) {
        if let Some(member) = self.of_task.take(task) {
            self.remove(member);
        }
    }

    #[inline(never)]
    fn remove(&mut self, id: MemberId) {
        let member = self.members[id];
        self.members.remove(id);
        let Some(pace) = member.pace.map(|pace| &mut self.paces[pace]) else {
            return;
        };
        pace.members -= 1;
        if member.is_watched {
            match member.previous {
                NONE => pace.first_watched = member.next,
                previous => self.members[MemberId(previous)].next = member.next,
            }
            if member.next != NONE {
                self.members[MemberId(member.next)].previous = member.previous;
            }
        }
    }

    /// Has the next change of the task's pace reach it, if it has one.
    #[inline(always)]
    pub(super) fn watch(&mut self, task: impl Whose) {
        if let Some(id) = task.clockwork(self).0
            && let member = &mut self.members[id]
            && let Some(pace) = member.pace.filter(|_| !member.is_watched)
        {
            let next = core::mem::replace(&mut self.paces[pace].first_watched, id.index());
            (member.is_watched, member.previous, member.next) = (true, NONE, next);
            if next != NONE {
                self.members[MemberId(next)].previous = id.index();
            }
        }
    }

    #[inline]
    pub(super) fn pace(&self, pace: PaceId) -> &Pace {
        &self.paces[pace]
    }

    #[inline]
    pub(super) fn rate_of_pace(&self, pace: Option<PaceId>) -> ClockRate {
        pace.map_or(ClockRate::NORMAL, |pace| self.paces[pace].clocks.rate)
    }

    pub(super) fn add_pace(
        &mut self,
        owner: Owner,
        rate: ClockRate,
        now: &Readings,
        peak: usize,
    ) -> PaceId {
        let pace = Pace {
            owner,
            clocks: OwnClocks {
                own: [0; 5],
                since: *now,
                rate,
            },
            speed_limit: speed_limit_for(rate.scale),
            members: 0,
            first_watched: NONE,
        };
        self.fastest = self.fastest.max(rate.scale).max(1.0);
        self.paces.insert(pace, peak)
    }

    /// Removes a pace that has no members.
    pub(super) fn remove_pace(&mut self, pace: PaceId) {
        self.paces[pace].clocks.rate = ClockRate::NORMAL;
        self.paces.remove(pace);
    }

    /// Removes every pace. None may have members.
    pub(super) fn remove_all_paces(&mut self) {
        self.paces = Slab::default();
    }

    /// Changes a pace's rate. The caller must then attend to those that it watched.
    #[inline]
    pub(super) fn set_rate(&mut self, pace: PaceId, rate: ClockRate, now: &Readings) -> Change {
        let pace = &mut self.paces[pace];
        let own = core::array::from_fn(
            #[inline(always)]
            |nth| pace.read(Clock::ALL[nth], now[nth]),
        );
        pace.clocks = OwnClocks {
            own,
            since: *now,
            rate,
        };
        if rate.scale > self.fastest {
            self.fastest = rate.scale;
        }
        let needed = speed_limit_for(rate.scale);
        let breaks_limit = needed > pace.speed_limit;
        // A scale that eases to and fro must not break the limit each time.
        if breaks_limit || needed + 2 < pace.speed_limit {
            pace.speed_limit = needed;
        }
        Change {
            watched: core::mem::replace(&mut pace.first_watched, NONE),
            breaks_limit,
        }
    }

    /// The next of the members that a change must reach, which is watched no longer.
    #[inline]
    pub(super) fn next_watched(&mut self, change: &mut Change) -> Option<TaskId> {
        let member = self.members.items_mut().get_mut(change.watched as usize)?;
        (member.is_watched, change.watched) = (false, member.next);
        Some(member.task)
    }

    /// For a member of a pace whose rate has just changed, and is to be the member's. Puts its
    /// clocks on the pace, and says whether they had another base.
    #[inline]
    pub(super) fn stand_on_pace(&mut self, task: TaskId, now: &Readings) -> bool {
        let member = &mut self.members[self.of_task.get(task).expect("it has a pace")];
        let Some(pace) = member.pace.filter(|_| !member.stands_on_pace) else {
            return false;
        };
        member.stands_on_pace = true;
        member.clocks = OwnClocks {
            own: member.clocks.read_all(now),
            since: self.paces[pace].clocks.own,
            rate: ClockRate::NORMAL,
        };
        true
    }

    /// Notes that a track which reads `now` goes on `by` ticks, none longer than `tick`. Says
    /// whether that could be [too long](longest_tick) for the clocks of some member or pace.
    #[inline(always)]
    pub(super) fn may_overrun(&mut self, now: &Readings, by: &Readings, tick: u64) -> bool {
        if self.fastest == 0.0 {
            return false;
        }
        // Generous, to cover the rounding.
        let scaled = |length: u64| (length as f64 * f64::from(self.fastest) * 1.001 + 1.0) as u64;
        let before = now.iter().copied().fold(self.latest, u64::max);
        self.latest = before.saturating_add(scaled(by.iter().copied().fold(0, u64::max)));
        scaled(tick) > longest_tick(before)
    }

    /// Assumes the worst of the members' readings, after they have come from an image.
    pub(super) fn distrust_readings(&mut self) {
        self.latest = LATEST;
    }

    /// One more than the highest task that may have a row here.
    pub(super) fn task_count(&self) -> u32 {
        self.of_task.values().len() as u32
    }

    /// For when no member stands on a pace. Lets go of what a huge time scale has left behind.
    pub(super) fn restart_paces(&mut self, now: &Readings, latest: u64) {
        for pace in self.paces.items_mut() {
            (pace.clocks.own, pace.clocks.since) = ([0; 5], *now);
        }
        let members = self.of_task.values().iter().flatten();
        let of_members = members.map(|&member| self.members[member].clocks.rate);
        let rates = of_members.chain(self.paces.items().iter().map(|pace| pace.clocks.rate));
        self.fastest = rates.map(|rate| rate.scale.max(1.0)).fold(0.0, f32::max);
        self.latest = latest;
    }

    pub(super) fn copy_from(&mut self, other: &Self, peak: usize) {
        self.of_task.copy_from(&other.of_task, peak);
        self.members.copy_from(&other.members, peak);
        self.paces.copy_from(&other.paces, peak);
        (self.fastest, self.latest) = (other.fastest, other.latest);
    }

    /// Whether a change of its pace would reach the task, and whether its clocks stand on that.
    #[cfg(feature = "__testing")]
    pub(super) fn ties_to_pace(&self, task: TaskId) -> Option<(bool, bool)> {
        let member = self.member(task)?;
        let pace = &self.paces[member.pace?];
        let next = |&member: &u32| Some(self.members.items().get(member as usize)?.next);
        let id = self.of_task.get(task)?.index();
        let mut watched = core::iter::successors(Some(pace.first_watched), next);
        assert_eq!(member.is_watched, watched.any(|other| other == id));
        Some((member.is_watched, member.stands_on_pace))
    }
}

/// What a new rate leaves to do.
#[derive(Clone, Copy)]
pub(super) struct Change {
    watched: u32,
    /// The timers of all the pace's members may be late now.
    pub(super) breaks_limit: bool,
}

impl Change {
    #[inline(always)]
    pub(super) fn reaches_any(self) -> bool {
        self.watched != NONE
    }
}

#[cfg(test)]
mod tests {
    use super::speed_limit_for;

    #[test]
    fn a_speed_limit_is_the_least_power_of_two_that_is_enough() {
        let scales = [0.0, 0.3, 1.0, 1.0_f32.next_up(), 2.0, 3.0, 1024.0, f32::MAX];
        assert_eq!(scales.map(speed_limit_for), [0, 0, 0, 1, 1, 2, 10, 128]);
    }
}
