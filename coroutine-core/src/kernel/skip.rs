//! The extra frames of a fast-forward.
//!
//! A family that is skipping is moved to a [track](super::tracks) of its own. The extra frames tick
//! and drain that track alone, so nobody else sees time pass.

use core::cmp::Reverse;

use super::Kernel;
use super::stations::{Station, Stations, Track};
use crate::base::clock::{Clock, SECOND, Unit, longest_tick};
use crate::base::id::TaskHandle;
use crate::base::point::ResumePoint;

impl Kernel {
    /// Comes before the skips of a drain. Gives the last handle that may have one, if any may.
    #[inline(always)]
    pub(crate) fn prepare_skips(&mut self) -> Option<TaskHandle> {
        (!self.families.fast_forwarded.is_empty()).then(|| self.list_skips())
    }

    #[inline(never)]
    fn list_skips(&mut self) -> TaskHandle {
        self.prune_fast_forwarded();
        let families = &mut self.families;
        (families.to_skip).extend(families.fast_forwarded.iter().copied().map(Reverse));
        families.skips_under_way = true;
        self.tasks.latest
    }

    /// Begins the skip of the first family after `previous`, up to `last`, that is fast-forwarded.
    #[inline]
    pub(crate) fn begin_skip(
        &mut self,
        previous: TaskHandle,
        last: TaskHandle,
    ) -> Option<TaskHandle> {
        let root = loop {
            let Some(Reverse(handle)) = self.families.to_skip.pop() else {
                self.families.skips_under_way = false;
                return None;
            };
            if (previous < handle && handle <= last)
                && let Some(task) = self.fast_forwarded(handle)
                && (self.families.parent(task)).is_none_or(|it| !self.switches(it).fast_forward)
            {
                break task;
            }
        };
        self.tracks.reset(Track::Skip);
        self.families.skip_root = Some(root);
        self.spread_status(root);
        Some(self.handle(root))
    }

    pub(crate) fn end_skip(&mut self) {
        if let Some(root) = self.families.skip_root.take() {
            self.spread_status(root);
        }
    }

    /// Brings the family that is skipping up to date, after a pause has begun or ended.
    pub(super) fn update_skipping_family(&mut self) {
        if let Some(root) = self.families.skip_root {
            self.for_each_in_family(root, Self::update_rate);
        }
    }

    /// Begins the next extra frame in which anything can be due, or the last of the `most` that are
    /// left. Says how many frames that took, or `None` if no number of them would make a difference.
    #[inline]
    pub(crate) fn begin_extra_frame(&mut self, most: u64) -> Option<u64> {
        let so_far = self.tracks.read(Track::Skip, Clock::FrameTime);
        let step = self.time.fixed_step.min(longest_tick(so_far));
        let stations = self.queues.occupied_of(Track::Skip);
        let frames = match { stations }.any(|station| self.queues.awake(station) > 0) {
            true => 1,
            false => self.frames_to_first_timer(stations, step)?,
        };
        // Steps that may have to be capped are taken one at a time.
        let frames = frames.min(if step > SECOND { 1 } else { most }).min(most);
        let time = frames * step;
        (frames > 0).then(|| {
            let by = [frames, frames, time, time, time];
            self.tick_track(Track::Skip, by, step, &ResumePoint::ALL);
            frames
        })
    }

    fn frames_to_first_timer(&self, stations: Stations, step: u64) -> Option<u64> {
        let wheels = stations.flat_map(|station| Unit::ALL.map(|unit| (station, unit)));
        let frames = wheels.filter_map(|(station, unit)| {
            let earliest = self.queues.timers(station, unit).earliest()?;
            let left = earliest.saturating_sub(self.dial(station, unit).now);
            Some(if unit == Unit::Ticks {
                left
            } else {
                left.div_ceil(step)
            })
        });
        Some(frames.min()?.max(1))
    }

    /// As [`open_drain`](Self::open_drain), for the family that is skipping.
    #[inline]
    pub(crate) fn open_extra_drain(&mut self, point: ResumePoint) -> bool {
        self.open_stations(point, Stations::NONE.with(Station::new(Track::Skip, point)))
    }
}
