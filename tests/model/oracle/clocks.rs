//! Time in the model: every coroutine carries its own clocks, and each is advanced in each tick.

use std::time::Duration;

use coroutine_core::ResumePoint;

use crate::scene::{Span, Timer};

/// The parts of a nanosecond in which a scaled time is exact.
const FINE: u128 = 1 << 48;

fn times(time: Duration, scale: f32) -> u128 {
    (time.as_nanos()).saturating_mul((f64::from(scale) * FINE as f64) as u128)
}

const DAY: Duration = Duration::from_secs(86_400);
pub const YEAR: Duration = DAY.saturating_mul(365);

/// T8: what a tick of `length` adds to a clock.
pub fn capped(length: Duration, reading: Duration) -> Duration {
    length.min(match reading {
        _ if reading < YEAR * 100 => YEAR,
        _ if reading < YEAR * 500 => DAY,
        _ => Duration::from_secs(1),
    })
}

fn whole(fine: u128) -> Duration {
    Duration::from_nanos(u64::try_from(fine / FINE).unwrap_or(u64::MAX))
}

/// Unspecified: a delta is rounded to the nearest nanosecond.
pub fn scaled(time: Duration, scale: f32) -> Duration {
    whole(times(time, scale).saturating_add(FINE / 2))
}

/// What one kind of tick has added up to.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub ticks: u64,
    pub scaled: Duration,
    pub unscaled: Duration,
    /// Unspecified: a part of a nanosecond is carried, until the clock's rate changes.
    pub carry: u128,
}

impl Clock {
    /// Says whether any of it was too long to count.
    pub fn tick(&mut self, unscaled: Duration, scaled: Duration, scale: f32) -> bool {
        let fine = self.carry.saturating_add(times(scaled, scale));
        let counted = (
            capped(whole(fine), self.scaled),
            capped(unscaled, self.unscaled),
        );
        self.ticks += 1;
        self.scaled += counted.0;
        self.unscaled += counted.1;
        self.carry = fine % FINE;
        counted != (whole(fine), unscaled)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Clocks {
    pub frames: Clock,
    pub steps: Clock,
}

impl Clocks {
    /// T1, T3.
    pub fn at(&self, point: ResumePoint) -> &Clock {
        match point {
            ResumePoint::FixedStep => &self.steps,
            _ => &self.frames,
        }
    }
}

/// A time that has passed, as seen from one point.
pub struct Passed {
    pub ticks: u64,
    scaled: Duration,
    unscaled: Duration,
}

impl Passed {
    /// T3: unscaled time is that of the home point.
    pub fn between(start: &Clocks, now: &Clocks, point: ResumePoint, home: ResumePoint) -> Self {
        Self {
            ticks: now.at(point).ticks - start.at(point).ticks,
            scaled: now.at(point).scaled - start.at(point).scaled,
            unscaled: now.at(home).unscaled - start.at(home).unscaled,
        }
    }

    /// K1: the length of a timer and how much has passed, in ticks or in nanoseconds.
    fn against(&self, timer: Timer) -> (u128, u128) {
        match timer {
            Timer::Ticks(count, _) => (count.max(1).into(), self.ticks.into()),
            Timer::Scaled(span, _) => (nanos(span), self.scaled.as_nanos()),
            Timer::Unscaled(span, _) => (nanos(span), self.unscaled.as_nanos()),
        }
    }

    /// T4, T7: whether it covers so many of these lengths.
    pub fn covers(&self, count: u128, timer: Timer) -> bool {
        let (length, passed) = self.against(timer);
        let length = length.saturating_mul(count);
        match timer {
            Timer::Ticks(..) => passed >= length,
            _ => passed >= length - (length / 1_000_000).min(1_000_000),
        }
    }

    /// A tween's `t`.
    pub fn share_of(&self, timer: Timer) -> f32 {
        let (length, passed) = self.against(timer);
        if self.covers(1, timer) {
            return 1.0;
        }
        // Only the last is 1.
        ((passed as f64 / length as f64) as f32).min(1.0_f32.next_down())
    }
}

/// T5: the cast turns negative and NaN into zero, and saturates.
fn nanos(span: Span) -> u128 {
    (span.seconds() * 1e9).round() as u128
}

/// An `every`, from its first wait on.
#[derive(Clone, Copy)]
pub struct Beat {
    pub period: Timer,
    pub origin: Clocks,
    pub reported: u64,
}

impl Beat {
    /// T7: how many beats have fallen in all.
    pub fn fallen(&self, since_origin: &Passed) -> u64 {
        let (period, passed) = since_origin.against(self.period);
        if period == 0 || matches!(self.period, Timer::Ticks(..=1, _)) {
            // Unspecified: a move from steps to frames, which may be fewer, does not stall it.
            return since_origin.ticks.max(self.reported + 1);
        }
        let mut beats = passed / period;
        while since_origin.covers(beats + 1, self.period) {
            beats += 1;
        }
        beats as u64
    }
}
