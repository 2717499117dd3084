//! A coroutine's own view of the clocks, under pauses and time scales.

use super::clock::{Clock, LATEST, Time, advance};

/// How fast clocks run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ClockRate {
    /// Stops them all.
    pub(crate) paused: bool,
    /// Multiplies the scaled ones. Finite and not negative.
    pub(crate) scale: f32,
}

impl ClockRate {
    pub(crate) const NORMAL: Self = Self {
        paused: false,
        scale: 1.0,
    };

    /// This rate, for clocks that already run at `outer`.
    pub(crate) fn under(self, outer: Self) -> Self {
        Self {
            paused: self.paused || outer.paused,
            scale: (self.scale * outer.scale).min(f32::MAX),
        }
    }
}

/// A time scale as `times / 2^shift`. Integers keep it exact at any reading, on every platform.
#[derive(Clone, Copy)]
pub(crate) struct Ratio {
    times: u64,
    shift: u32,
}

impl Ratio {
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
    /// Its readings when its rate last changed.
    pub(crate) own: [u64; 5],
    /// The scheduler's readings at that moment.
    pub(crate) since: [u64; 5],
    pub(crate) rate: ClockRate,
}

impl OwnClocks {
    /// Reads as the scheduler's clocks do.
    pub(crate) const IN_STEP: Self = Self {
        own: [0; 5],
        since: [0; 5],
        rate: ClockRate::NORMAL,
    };

    fn ratio(&self, clock: Clock) -> Ratio {
        match clock {
            _ if self.rate.paused => Ratio::STOPPED,
            Clock::FrameTime | Clock::StepTime => Ratio::of(self.rate.scale),
            _ => Ratio::NORMAL,
        }
    }

    pub(crate) fn read(&self, clock: Clock, time: &Time) -> u64 {
        let passed = time.read(clock).saturating_sub(self.since[clock as usize]);
        let mut reading = self.own[clock as usize];
        advance(&mut reading, self.ratio(clock).floor(passed));
        reading
    }

    /// The scheduler's reading when this one reaches `deadline`, if it ever does at this rate.
    pub(crate) fn when(&self, clock: Clock, deadline: u64) -> Option<u64> {
        let ahead = deadline.saturating_sub(self.own[clock as usize]);
        self.since[clock as usize].checked_add(self.ratio(clock).needed_for(ahead)?)
    }

    pub(crate) fn set_rate(&mut self, rate: ClockRate, time: &Time) {
        *self = Self {
            own: Clock::ALL.map(|clock| self.read(clock, time)),
            since: time.readings,
            rate,
        };
    }

    /// Winds stopped clocks on by `frames` frames, each of one step of `length`.
    pub(crate) fn wind(&mut self, frames: u64, length: u64) {
        for clock in Clock::ALL {
            let by = match clock {
                Clock::Frames | Clock::Steps => frames,
                _ => frames.saturating_mul(length),
            };
            advance(&mut self.own[clock as usize], by);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ratio_and_its_inverse_agree() {
        for scale in [1e-9, 0.1, 0.7, 1.0, 3.5, 1e9, f32::MAX] {
            let ratio = Ratio::of(scale);
            for scaled in [1, 999, 16_666_667, 5_000_000_000] {
                let needed = ratio.needed_for(scaled).unwrap();
                assert!(ratio.floor(needed) >= scaled && ratio.floor(needed - 1) < scaled);
            }
        }
        assert_eq!(Ratio::of(1.0).nearest(LATEST), LATEST);
        assert_eq!(Ratio::of(0.0).needed_for(1), None);
    }
}
