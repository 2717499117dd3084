//! The scheduler's clocks, and a coroutine's own view of them.

use core::time::Duration;

use crate::ResumePoint;
use crate::duration::NEVER;

/// Where clocks saturate: short of any deadline that means never.
pub(crate) const LATEST: u64 = NEVER - 1;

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    const ALL: [Self; 5] = [
        Self::Frames,
        Self::Steps,
        Self::FrameTime,
        Self::StepTime,
        Self::Unscaled,
    ];

    #[inline]
    pub(crate) fn of(point: ResumePoint, unit: Unit) -> Self {
        match (unit, point) {
            (Unit::Ticks, ResumePoint::FixedStep) => Self::Steps,
            (Unit::Ticks, _) => Self::Frames,
            (Unit::Scaled, ResumePoint::FixedStep) => Self::StepTime,
            (Unit::Scaled, _) => Self::FrameTime,
            (Unit::Unscaled, _) => Self::Unscaled,
        }
    }
}

/// The clocks and their settings. Lengths are nanoseconds, and none is above [`LATEST`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Time {
    /// `Update` or `FixedStep`.
    pub(crate) home: ResumePoint,
    pub(crate) readings: [u64; 5],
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

fn advance(reading: &mut u64, by: u64) {
    *reading = reading.saturating_add(by).min(LATEST);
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

    pub(crate) fn begin_frame(&mut self, real: u64, scaled: u64) {
        (self.real_delta, self.delta) = (real.min(LATEST), scaled.min(LATEST));
        advance(&mut self.real_elapsed, real);
        advance(&mut self.readings[Clock::Frames as usize], 1);
        advance(&mut self.readings[Clock::FrameTime as usize], scaled);
        if self.home != ResumePoint::FixedStep {
            advance(&mut self.readings[Clock::Unscaled as usize], real);
        }
    }

    pub(crate) fn begin_step(&mut self, step: u64) {
        self.step_delta = step.min(LATEST);
        advance(&mut self.readings[Clock::Steps as usize], 1);
        advance(&mut self.readings[Clock::StepTime as usize], step);
        if self.home == ResumePoint::FixedStep {
            advance(&mut self.readings[Clock::Unscaled as usize], step);
        }
    }

    /// How many steps this frame runs. Whole steps past the limit are dropped.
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

/// A time scale as `times / 2^shift`. Integers keep it exact at any reading, on every platform.
#[derive(Clone, Copy)]
pub(crate) struct Rate {
    times: u64,
    shift: u32,
}

impl Rate {
    const STOPPED: Self = Self { times: 0, shift: 0 };
    const NORMAL: Self = Self { times: 1, shift: 0 };

    pub(crate) fn of(scale: f32) -> Self {
        // The shift that puts all 24 bits of the significand before the point.
        let exponent = scale.to_bits() >> 23 & 0xff;
        let shift = 150_u32.saturating_sub(exponent).min(63);
        let times = (f64::from(scale) * (1_u64 << shift) as f64) as u64;
        Self { times, shift }
    }

    fn scale_from(self, nanos: u64, bias: u128) -> u64 {
        let scaled = (u128::from(nanos) * u128::from(self.times) + bias) >> self.shift;
        scaled.min(LATEST.into()) as u64
    }

    fn floor(self, nanos: u64) -> u64 {
        self.scale_from(nanos, 0)
    }

    pub(crate) fn nearest(self, nanos: u64) -> u64 {
        self.scale_from(nanos, 1 << self.shift >> 1)
    }

    /// The least length whose [`floor`](Self::floor) reaches `scaled`.
    fn needed_for(self, scaled: u64) -> Option<u64> {
        if self.times == 0 {
            return None;
        }
        u64::try_from((u128::from(scaled) << self.shift).div_ceil(self.times.into())).ok()
    }
}

/// The clocks of a coroutine that has been paused or scaled. Any other reads the scheduler's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OwnClocks {
    /// Its readings when its pace last changed.
    pub(crate) own: [u64; 5],
    /// The scheduler's readings at that moment.
    pub(crate) since: [u64; 5],
    /// Its owner's time scale.
    pub(crate) scale: f32,
    /// By its handle or by its owner.
    pub(crate) paused: bool,
}

impl OwnClocks {
    /// Reads as the scheduler's clocks do.
    pub(crate) const IN_STEP: Self = Self {
        own: [0; 5],
        since: [0; 5],
        scale: 1.0,
        paused: false,
    };

    fn rate(&self, clock: Clock) -> Rate {
        match clock {
            _ if self.paused => Rate::STOPPED,
            Clock::FrameTime | Clock::StepTime => Rate::of(self.scale),
            _ => Rate::NORMAL,
        }
    }

    pub(crate) fn read(&self, clock: Clock, time: &Time) -> u64 {
        let passed = time.read(clock).saturating_sub(self.since[clock as usize]);
        let mut reading = self.own[clock as usize];
        advance(&mut reading, self.rate(clock).floor(passed));
        reading
    }

    /// The scheduler's reading when this one reaches `deadline`, if it ever does at this pace.
    pub(crate) fn when(&self, clock: Clock, deadline: u64) -> Option<u64> {
        let ahead = deadline.saturating_sub(self.own[clock as usize]);
        self.since[clock as usize].checked_add(self.rate(clock).needed_for(ahead)?)
    }

    pub(crate) fn set_pace(&mut self, paused: bool, scale: f32, time: &Time) {
        *self = Self {
            own: Clock::ALL.map(|clock| self.read(clock, time)),
            since: time.readings,
            scale,
            paused,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_and_its_inverse_agree() {
        for scale in [1e-9, 0.1, 0.7, 1.0, 3.5, 1e9, f32::MAX] {
            let rate = Rate::of(scale);
            for scaled in [1, 999, 16_666_667, 5_000_000_000] {
                let needed = rate.needed_for(scaled).unwrap();
                assert!(rate.floor(needed) >= scaled && rate.floor(needed - 1) < scaled);
            }
        }
        assert_eq!(Rate::of(1.0).nearest(LATEST), LATEST);
        assert_eq!(Rate::of(0.0).needed_for(1), None);
    }
}
