//! Time in the model: every coroutine carries its own clocks, and each is advanced in each tick.

use std::time::Duration;

use coroutine_core::ResumePoint;

use crate::scene::{Scale, Span};

/// What one kind of tick has added up to.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub ticks: u64,
    pub scaled: Duration,
    pub unscaled: Duration,
}

impl Clock {
    pub fn tick(&mut self, unscaled: Duration, scaled: Duration, scale: Scale) {
        self.ticks += 1;
        self.scaled += scale.of(scaled);
        self.unscaled += unscaled;
    }

    fn since(self, start: Self) -> Self {
        Self {
            ticks: self.ticks - start.ticks,
            scaled: self.scaled - start.scaled,
            unscaled: self.unscaled - start.unscaled,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Clocks {
    pub frames: Clock,
    pub steps: Clock,
}

impl Clocks {
    /// T1, T3.
    pub fn at(self, point: ResumePoint) -> Clock {
        match point {
            ResumePoint::FixedStep => self.steps,
            _ => self.frames,
        }
    }

    pub fn since(self, start: Self) -> Self {
        Self {
            frames: self.frames.since(start.frames),
            steps: self.steps.since(start.steps),
        }
    }
}

/// T5: the cast turns negative and NaN into zero, and saturates.
pub fn nanos(span: Span) -> u128 {
    (span.seconds() * 1e9).round() as u128
}

/// T4.
pub fn has_passed(length: u128, elapsed: Duration) -> bool {
    elapsed.as_nanos() >= length - (length / 1_000_000).min(1_000_000)
}

/// An `every`, from its first wait on.
#[derive(Clone, Copy)]
pub struct Beat {
    pub period: Span,
    pub origin: Clocks,
    pub reported: u64,
}

impl Beat {
    /// T7: how many beats have fallen in all.
    pub fn fallen(self, now: Clocks, point: ResumePoint) -> u64 {
        let (period, elapsed) = (nanos(self.period), now.since(self.origin).at(point));
        if period == 0 {
            // Unspecified: a move from steps to frames, which may be fewer, does not stall it.
            return elapsed.ticks.max(self.reported + 1);
        }
        let mut beats = elapsed.scaled.as_nanos() / period;
        while has_passed((beats + 1) * period, elapsed.scaled) {
            beats += 1;
        }
        beats as u64
    }
}
