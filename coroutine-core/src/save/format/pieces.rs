//! The pieces of a readable save, most of which all formats have in common.
//!
//! Every name here is in players' files. A change takes a new version, and these must still load.

use serde::{Deserialize, Serialize};

use crate::base::clock::{Clock, Time, Unit};
use crate::base::id::{Ended, Signal};
use crate::base::own_clocks::{ClockRate, OwnClocks};
use crate::base::point::ResumePoint;
use crate::kernel::goal::{self, Awaited};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "the settings")]
pub(super) struct Settings {
    pub(super) home: ResumePoint,
    pub(super) time_scale: f32,
    pub(super) fixed_step: u64,
    pub(super) max_steps_per_frame: u32,
}

/// Lengths of time are nanoseconds, here and throughout.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "the clocks")]
pub(super) struct SavedTime {
    pub(super) frame: u64,
    pub(super) step: u64,
    pub(super) delta: u64,
    pub(super) elapsed: u64,
    pub(super) unscaled_delta: u64,
    pub(super) unscaled_elapsed: u64,
    pub(super) step_delta: u64,
    pub(super) step_elapsed: u64,
    /// Scaled time that `run_frame` has not yet spent on a step.
    pub(super) carry: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a coroutine's clocks")]
pub(super) struct SavedClocks {
    pub(super) stopped: bool,
    pub(super) time_scale: f32,
    /// Its own readings when either of those last changed.
    pub(super) own: Readings,
    /// The scheduler's at that moment.
    pub(super) since: Readings,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "the readings of the clocks")]
pub(super) struct Readings {
    pub(super) frame: u64,
    pub(super) step: u64,
    pub(super) elapsed: u64,
    pub(super) step_elapsed: u64,
    /// What unscaled seconds are read off.
    pub(super) unscaled: u64,
}

impl Readings {
    /// From the order of [`Clock`].
    pub(super) fn of([frame, step, elapsed, step_elapsed, unscaled]: [u64; 5]) -> Self {
        Self {
            frame,
            step,
            elapsed,
            step_elapsed,
            unscaled,
        }
    }

    pub(super) fn by_clock(self) -> [u64; 5] {
        [
            self.frame,
            self.step,
            self.elapsed,
            self.step_elapsed,
            self.unscaled,
        ]
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "the state of `pause_all`")]
pub(super) struct SavedPauseAll {
    pub(super) on: bool,
    /// How much of each clock has passed under it.
    pub(super) missed: Readings,
}

/// What the clean-up of a cancelled coroutine hands on to those that it spawns.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a bequest")]
pub(super) struct SavedBequest {
    pub(super) at: ResumePoint,
    #[serde(default, skip_serializing_if = "is_false")]
    pub(super) disowned: bool,
}

impl SavedClocks {
    pub(super) fn of(clocks: &OwnClocks) -> Self {
        Self {
            stopped: clocks.rate.paused,
            time_scale: clocks.rate.scale,
            own: Readings::of(clocks.own),
            since: Readings::of(clocks.since),
        }
    }

    pub(super) fn clocks(&self) -> OwnClocks {
        OwnClocks {
            own: self.own.by_clock(),
            since: self.since.by_clock(),
            rate: ClockRate {
                paused: self.stopped,
                scale: self.time_scale,
            },
        }
    }
}

impl Settings {
    pub(super) fn of(time: &Time) -> Self {
        Self {
            home: time.home,
            time_scale: time.scale,
            fixed_step: time.fixed_step,
            max_steps_per_frame: time.max_steps,
        }
    }
}

impl SavedTime {
    pub(super) fn of(time: &Time) -> Self {
        Self {
            frame: time.read(Clock::Frames),
            step: time.read(Clock::Steps),
            delta: time.delta,
            elapsed: time.read(Clock::FrameTime),
            unscaled_delta: time.real_delta,
            unscaled_elapsed: time.real_elapsed,
            step_delta: time.step_delta,
            step_elapsed: time.read(Clock::StepTime),
            carry: time.carry,
        }
    }

    pub(super) fn time(&self, settings: &Settings) -> Time {
        Time {
            home: settings.home,
            readings: self.readings(settings.home).by_clock(),
            real_elapsed: self.unscaled_elapsed,
            real_delta: self.unscaled_delta,
            delta: self.delta,
            step_delta: self.step_delta,
            scale: settings.time_scale,
            fixed_step: settings.fixed_step,
            max_steps: settings.max_steps_per_frame,
            carry: self.carry,
        }
    }

    fn readings(&self, home: ResumePoint) -> Readings {
        Readings {
            frame: self.frame,
            step: self.step,
            elapsed: self.elapsed,
            step_elapsed: self.step_elapsed,
            unscaled: match home {
                ResumePoint::FixedStep => self.step_elapsed,
                _ => self.unscaled_elapsed,
            },
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a wait")]
pub(super) struct SavedWait<H> {
    pub(super) at: ResumePoint,
    #[serde(rename = "for")]
    pub(super) goal: Goal<H>,
    /// Whether it must also see a new tick of its point.
    #[serde(default, skip_serializing_if = "is_false")]
    pub(super) owes_tick: bool,
}

/// What a wait still needs, where `H` is a handle.
/// A timer holds what is left of it, and `u64::MAX` means never.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Goal<H> {
    /// The first resume after a spawn, or the first poll of a future.
    Drain,
    Tick,
    Condition,
    Ticks(u64),
    Scaled(u64),
    Unscaled(u64),
    Signal(Signal),
    Coroutine(H),
    /// The coroutine that it waited for has ended, in this way.
    Ended(Ended),
}

impl SavedWait<u64> {
    /// A future has been refused before.
    pub(super) fn of(awaited: &Awaited) -> Self {
        let goal = match awaited.goal {
            goal::Goal::Drain | goal::Goal::Future => Goal::Drain,
            goal::Goal::Tick => Goal::Tick,
            goal::Goal::Poll => Goal::Condition,
            goal::Goal::Timer(Unit::Ticks) => Goal::Ticks(awaited.value),
            goal::Goal::Timer(Unit::Scaled) => Goal::Scaled(awaited.value),
            goal::Goal::Timer(Unit::Unscaled) => Goal::Unscaled(awaited.value),
            goal::Goal::Signal => Goal::Signal(Signal::new(awaited.value)),
            goal::Goal::Task => Goal::Coroutine(awaited.value),
            goal::Goal::Ended(ended) => Goal::Ended(ended),
        };
        Self {
            at: awaited.point,
            goal,
            owes_tick: awaited.owes_tick,
        }
    }
}

impl<H: Copy> SavedWait<H> {
    pub(super) fn awaited(&self, serial: impl Fn(H) -> u64) -> Awaited {
        let (goal, value) = match self.goal {
            Goal::Drain => (goal::Goal::Drain, 0),
            Goal::Tick => (goal::Goal::Tick, 0),
            Goal::Condition => (goal::Goal::Poll, 0),
            Goal::Ticks(left) => (goal::Goal::Timer(Unit::Ticks), left),
            Goal::Scaled(left) => (goal::Goal::Timer(Unit::Scaled), left),
            Goal::Unscaled(left) => (goal::Goal::Timer(Unit::Unscaled), left),
            Goal::Signal(signal) => (goal::Goal::Signal, signal.id()),
            Goal::Coroutine(handle) => (goal::Goal::Task, serial(handle)),
            Goal::Ended(ended) => (goal::Goal::Ended(ended), 0),
        };
        Awaited {
            point: self.at,
            goal,
            value,
            owes_tick: self.owes_tick,
        }
    }
}

pub(super) fn is_false(flag: &bool) -> bool {
    !flag
}
