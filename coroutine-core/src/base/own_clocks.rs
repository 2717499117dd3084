//! Clocks that follow others, under a pause or a time scale.

use super::clock::{Clock, LATEST, NEVER, Readings};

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
    #[inline]
    pub(crate) fn of(scale: f32) -> Self {
        // The shift that puts all 24 bits of the significand before the point.
        let exponent = scale.to_bits() >> 23 & 0xff;
        if let shift @ ..=63 = 150_u32.wrapping_sub(exponent) {
            let times = u64::from(scale.to_bits() & 0x7f_ffff | 0x80_0000);
            return Self { times, shift };
        }
        let shift = 150_u32.saturating_sub(exponent).min(63);
        let times = (f64::from(scale) * (1_u64 << shift) as f64) as u64;
        Self { times, shift }
    }

    #[inline]
    fn scale_from(self, nanos: u64, bias: u128) -> u64 {
        let scaled = (u128::from(nanos) * u128::from(self.times) + bias) >> (self.shift % 64);
        scaled.min(LATEST.into()) as u64
    }

    #[inline]
    fn floor(self, nanos: u64) -> u64 {
        self.scale_from(nanos, 0)
    }

    #[inline]
    pub(crate) fn nearest(self, nanos: u64) -> u64 {
        self.scale_from(nanos, 1 << self.shift >> 1)
    }

    /// The least length whose [`floor`](Self::floor) reaches `scaled`, or `NEVER`. `None` at a scale of zero.
    fn needed_for(self, scaled: u64) -> Option<u64> {
        if self.times == 0 {
            return None;
        }
        let needed = (u128::from(scaled) << self.shift).div_ceil(self.times.into());
        Some(u64::try_from(needed).unwrap_or(NEVER))
    }
}

/// Clocks that run at some rate against others, their *base*.
///
/// The part of a nanosecond that a scale leaves over is carried until the rate next changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OwnClocks {
    /// Their readings when their rate last changed.
    pub(crate) own: Readings,
    /// The base's readings at that moment.
    pub(crate) since: Readings,
    pub(crate) rate: ClockRate,
}

impl OwnClocks {
    /// Reads as its base does.
    pub(crate) const IN_STEP: Self = Self {
        own: [0; 5],
        since: [0; 5],
        rate: ClockRate::NORMAL,
    };

    #[inline(always)]
    fn is_scaled(&self, clock: Clock) -> bool {
        matches!(clock, Clock::FrameTime | Clock::StepTime)
            && self.rate.scale.to_bits() != 1.0_f32.to_bits()
    }

    /// How far one of them goes while its base goes `by`.
    #[inline(always)]
    pub(crate) fn follow(&self, clock: Clock, by: u64) -> u64 {
        match by {
            _ if self.rate.paused => 0,
            by if self.is_scaled(clock) => Ratio::of(self.rate.scale).floor(by),
            by => by,
        }
    }

    /// One of them, when the same of its base reads `base`.
    #[inline]
    pub(crate) fn read(&self, clock: Clock, base: u64) -> u64 {
        let passed = self.follow(clock, base.saturating_sub(self.since[clock as usize]));
        self.own[clock as usize].saturating_add(passed).min(LATEST)
    }

    pub(crate) fn read_all(&self, base: &Readings) -> Readings {
        Clock::ALL.map(|clock| self.read(clock, base[clock as usize]))
    }

    /// The base's reading when this one reaches `deadline`, unless it stands still.
    pub(crate) fn when(&self, clock: Clock, deadline: u64) -> Option<u64> {
        let needed = match deadline.saturating_sub(self.own[clock as usize]) {
            _ if self.rate.paused => return None,
            ahead if self.is_scaled(clock) => Ratio::of(self.rate.scale).needed_for(ahead)?,
            ahead => ahead,
        };
        Some(self.since[clock as usize].saturating_add(needed))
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
