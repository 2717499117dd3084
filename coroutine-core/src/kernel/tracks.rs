//! The three sets of clocks that tasks count on, and their ticks.
//!
//! Each *track* has clocks and [queues](super::stations) of its own. So all its tasks are paused by
//! leaving it alone, and fast-forwarded by ticking and draining no other.

use super::Kernel;
use super::stations::{Station, Track};
use crate::base::clock::{Clock, Readings};
use crate::base::point::ResumePoint;

#[derive(Clone, Copy, Default)]
pub(super) struct Tracks {
    readings: [Readings; 3],
    all_paused: bool,
}

/// What `pause_all` has done to a scheduler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PauseAll {
    pub(crate) is_on: bool,
    /// How much of each of the scheduler's clocks has passed under it, and so no more than those read.
    pub(crate) missed: Readings,
}

impl Tracks {
    pub(super) fn new(scheduler: Readings, pause_all: PauseAll) -> Self {
        let pausable =
            core::array::from_fn(|nth| scheduler[nth].saturating_sub(pause_all.missed[nth]));
        Self {
            readings: [pausable, scheduler, [0; 5]],
            all_paused: pause_all.is_on,
        }
    }

    pub(super) fn pause_all(&self) -> PauseAll {
        let [pausable, scheduler, _] = &self.readings;
        PauseAll {
            is_on: self.all_paused,
            missed: core::array::from_fn(|nth| scheduler[nth] - pausable[nth]),
        }
    }

    #[inline(always)]
    pub(super) fn readings(&self, track: Track) -> &Readings {
        &self.readings[track as usize]
    }

    #[inline(always)]
    pub(super) fn read(&self, track: Track, clock: Clock) -> u64 {
        self.readings[track as usize][clock as usize]
    }

    #[inline(always)]
    pub(super) fn stands(&self, track: Track) -> bool {
        self.all_paused && track == Track::Pausable
    }

    /// For a track that has no tasks.
    pub(super) fn reset(&mut self, track: Track) {
        self.readings[track as usize] = [0; 5];
    }
}

impl Kernel {
    #[inline]
    pub(crate) fn begin_frame(&mut self, real: u64, scaled: u64) {
        let by = self.time.begin_frame(real, scaled);
        self.tick_with_scheduler(by, &ResumePoint::OF_FRAME);
    }

    #[inline]
    pub(crate) fn begin_step(&mut self, real: u64, step: u64) {
        let by = self.time.begin_step(real, step);
        self.tick_with_scheduler(by, &[ResumePoint::FixedStep]);
    }

    #[inline(always)]
    fn tick_with_scheduler(&mut self, by: Readings, points: &[ResumePoint]) {
        let longest = by[2].max(by[3]).max(by[4]);
        self.tick_track(Track::Exempt, by, longest, points);
        if !self.tracks.all_paused {
            self.tick_track(Track::Pausable, by, longest, points);
        }
    }

    /// Moves a track's clocks on by ticks of `points`, none of which is longer than `longest`.
    #[inline(always)]
    pub(super) fn tick_track(
        &mut self,
        track: Track,
        by: Readings,
        longest: u64,
        points: &[ResumePoint],
    ) {
        if (self.clocks).may_overrun(self.tracks.readings(track), &by, longest) {
            self.cap_own_clocks(track, by);
        }
        for (reading, by) in self.tracks.readings[track as usize].iter_mut().zip(by) {
            *reading += by;
        }
        for &point in points {
            self.queues
                .begin_tick(Station::new(track, point), self.next_order);
        }
    }

    pub(crate) fn is_all_paused(&self) -> bool {
        self.tracks.all_paused
    }

    pub(crate) fn set_all_paused(&mut self, paused: bool) {
        if core::mem::replace(&mut self.tracks.all_paused, paused) == paused {
            return;
        }
        if paused {
            self.withhold_turns();
        }
        self.update_skipping_family();
    }
}
