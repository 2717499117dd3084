//! The scheduler's clocks.

use core::time::Duration;

use super::point::ResumePoint;

/// A length, or a deadline, that no clock reaches.
pub(crate) const NEVER: u64 = u64::MAX;

/// Where clocks saturate: short of any deadline that means never.
pub(crate) const LATEST: u64 = NEVER - 1;

pub(crate) const SECOND: u64 = 1_000_000_000;
const DAY: u64 = 86_400 * SECOND;
pub(crate) const YEAR: u64 = 365 * DAY;

/// The most that one tick adds to a clock. A clock holds 584 years, so the limit falls as it fills.
#[inline]
pub(crate) fn longest_tick(reading: u64) -> u64 {
    match reading {
        _ if reading < 100 * YEAR => YEAR,
        _ if reading < 500 * YEAR => DAY,
        _ => SECOND,
    }
}

/// A reading of each clock, indexed by [`Clock`].
pub(crate) type Readings = [u64; 5];

/// The readings of a scheduler's clocks. No owner's time scale or pause is applied to them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct GameTime {
    /// The scaled length of this frame.
    pub delta: Duration,
    /// The sum of the scaled frames.
    pub elapsed: Duration,
    /// The real length of this frame.
    pub unscaled_delta: Duration,
    /// The sum of the real frames.
    pub unscaled_elapsed: Duration,
    /// The length of the latest fixed step.
    pub step_delta: Duration,
    /// The sum of the fixed steps.
    pub step_elapsed: Duration,
}

/// What a timer counts. With the point that it comes back at, this decides its [`Clock`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unit {
    Ticks,
    Scaled,
    Unscaled,
}

impl Unit {
    pub(crate) const ALL: [Self; 3] = [Self::Ticks, Self::Scaled, Self::Unscaled];
}

/// An index into [`Time::readings`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Clock {
    Frames,
    Steps,
    FrameTime,
    StepTime,
    /// Real frame time, or step time if the home point is `FixedStep`.
    Unscaled,
}

impl Clock {
    pub(crate) const ALL: [Self; 5] = [
        Self::Frames,
        Self::Steps,
        Self::FrameTime,
        Self::StepTime,
        Self::Unscaled,
    ];

    #[inline(always)]
    pub(crate) fn of(point: ResumePoint, unit: Unit) -> Self {
        Self::all_of(point)[unit as usize]
    }

    /// By unit.
    #[inline(always)]
    pub(crate) fn all_of(point: ResumePoint) -> &'static [Self; 3] {
        const BY_FRAME: [Clock; 3] = [Clock::Frames, Clock::FrameTime, Clock::Unscaled];
        const BY_STEP: [Clock; 3] = [Clock::Steps, Clock::StepTime, Clock::Unscaled];
        // By the discriminants of the points.
        const CLOCKS: &[[Clock; 3]; 4] = &[BY_FRAME, BY_FRAME, BY_STEP, BY_FRAME];

        &CLOCKS[point as usize]
    }
}

/// The clocks and their settings. Lengths are nanoseconds, and none is above [`LATEST`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Time {
    /// `Update` or `FixedStep`.
    pub(crate) home: ResumePoint,
    pub(crate) readings: Readings,
    pub(crate) real_elapsed: u64,
    pub(crate) real_delta: u64,
    pub(crate) delta: u64,
    pub(crate) step_delta: u64,
    /// Finite and not negative.
    pub(crate) scale: f32,
    /// Not zero.
    pub(crate) fixed_step: u64,
    pub(crate) max_steps: u32,
    /// Scaled time that `run_frame` has not yet spent on a step.
    pub(crate) carry: u64,
}

/// Adds a tick of length `by` to a clock, and says how much it counted for.
#[inline]
pub(crate) fn advance(reading: &mut u64, by: u64) -> u64 {
    let by = by.min(longest_tick(*reading)).min(LATEST - *reading);
    *reading += by;
    by
}

impl Time {
    pub(crate) fn new(home: ResumePoint) -> Self {
        Self {
            home,
            readings: [0; 5],
            real_elapsed: 0,
            real_delta: 0,
            delta: 0,
            step_delta: 0,
            scale: 1.0,
            // Rounded down, so that a sixtieth of a second owes a step however it was rounded.
            fixed_step: 1_000_000_000 / 60,
            max_steps: 8,
            carry: 0,
        }
    }

    #[inline]
    pub(crate) fn read(&self, clock: Clock) -> u64 {
        self.readings[clock as usize]
    }

    #[inline]
    pub(crate) fn frames(&self) -> u64 {
        self.read(Clock::Frames)
    }

    #[inline]
    pub(crate) fn steps(&self) -> u64 {
        self.read(Clock::Steps)
    }

    /// Says how far each clock has gone, as [`begin_step`](Self::begin_step) does.
    #[inline]
    pub(crate) fn begin_frame(&mut self, real: u64, scaled: u64) -> Readings {
        self.real_delta = advance(&mut self.real_elapsed, real);
        self.delta = advance(&mut self.readings[Clock::FrameTime as usize], scaled);
        let unscaled = self.advance_unscaled(ResumePoint::Update, real);
        self.readings[Clock::Frames as usize] += 1;
        [1, 0, self.delta, 0, unscaled]
    }

    #[inline]
    pub(crate) fn begin_step(&mut self, real: u64, step: u64) -> Readings {
        self.step_delta = advance(&mut self.readings[Clock::StepTime as usize], step);
        let unscaled = self.advance_unscaled(ResumePoint::FixedStep, real);
        self.readings[Clock::Steps as usize] += 1;
        [0, 1, 0, self.step_delta, unscaled]
    }

    #[inline]
    fn advance_unscaled(&mut self, home: ResumePoint, real: u64) -> u64 {
        match self.home == home {
            true => advance(&mut self.readings[Clock::Unscaled as usize], real),
            false => 0,
        }
    }

    /// How many steps this frame runs. Whole steps past the limit are dropped.
    #[inline]
    pub(crate) fn take_steps_owed(&mut self) -> u64 {
        let owed = self.carry.saturating_add(self.delta);
        self.carry = owed % self.fixed_step;
        (owed / self.fixed_step).min(self.max_steps.into())
    }

    /// Whether the timer's clock moves only when `point` ticks, so that it cannot end in the tick
    /// that made it.
    #[inline]
    pub(crate) fn moves_with_ticks(&self, point: ResumePoint, unit: Unit) -> bool {
        let stepped = |point| point == ResumePoint::FixedStep;
        unit != Unit::Unscaled || stepped(point) == stepped(self.home)
    }

    pub(crate) fn game_time(&self) -> GameTime {
        GameTime {
            delta: Duration::from_nanos(self.delta),
            elapsed: Duration::from_nanos(self.read(Clock::FrameTime)),
            unscaled_delta: Duration::from_nanos(self.real_delta),
            unscaled_elapsed: Duration::from_nanos(self.real_elapsed),
            step_delta: Duration::from_nanos(self.step_delta),
            step_elapsed: Duration::from_nanos(self.read(Clock::StepTime)),
        }
    }
}

/// Refuses what is not a time scale, and makes negative zero plain zero.
#[track_caller]
pub(crate) fn checked_scale(scale: f32) -> f32 {
    assert!(
        scale.is_finite() && scale >= 0.0,
        "a time scale must be finite and not negative, but it is {scale}"
    );
    scale + 0.0
}
