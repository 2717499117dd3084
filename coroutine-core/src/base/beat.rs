//! A beat that does not drift.

use core::fmt;

use super::clock::{NEVER, Unit};
use super::length::{apply_tolerance, in_seconds, longest_over};
use super::point::ResumePoint;
use super::timing::{Length, Timing};
use super::wait::{Wait, write_point};

/// A steady beat, made by [`every`].
///
/// It is not `Copy`, since a loop that waited on copies would lose the beat without a word.
#[derive(Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use = "a beat does nothing until it is yielded"]
pub struct Every {
    /// In ticks or nanoseconds.
    period: u64,
    began: Option<Origin>,
    reported: u64,
    at: Timing,
}

/// The coroutine's own clocks at the first wait. Later waits may come back at either kind of point.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Origin {
    frame_clock: u64,
    step_clock: u64,
}

/// A beat that falls at whole multiples of `period` after its first wait began.
///
/// `yield_!(&mut beat)` comes back once a beat not yet reported has passed, and evaluates to the
/// number of such beats. Unlike a loop of plain waits, it does not add up each wait's overshoot.
/// A period of zero is one beat a tick. It counts on the clock that its [`Length`] names.
///
/// ```
/// use coroutine_core::prelude::*;
/// use std::time::Duration;
///
/// #[co::coroutine]
/// fn turret(#[world] shots: &mut u32) {
///     let mut beat = every(0.25);
///     loop {
///         let beats = yield_!(&mut beat);
///         *shots += beats;
///     }
/// }
///
/// let (mut scheduler, mut shots) = (Scheduler::new(), 0);
/// scheduler.start(turret(), &mut shots);
/// for _ in 0..100 {
///     scheduler.run_frame(Duration::from_millis(100), &mut shots);
/// }
/// assert_eq!(shots, 40);
/// ```
#[track_caller]
pub fn every(period: impl Length) -> Every {
    let (period, at) = Timing::of(period);
    Every {
        period,
        began: None,
        reported: 0,
        at,
    }
}

impl Every {
    /// Every wait on it comes back at `point`.
    pub fn at(mut self, point: ResumePoint) -> Self {
        self.at.point = Some(point);
        self
    }

    pub(crate) fn point(&self) -> Option<ResumePoint> {
        self.at.point
    }

    /// Never zero.
    fn period(&self) -> (u64, Unit) {
        match self.period {
            0 => (1, Unit::Ticks),
            period => (period, self.at.unit),
        }
    }

    /// `reading` gives the coroutine's own clocks.
    fn elapsed(&mut self, point: ResumePoint, reading: impl Fn(ResumePoint, Unit) -> u64) -> u64 {
        let (_, unit) = self.period();
        let origin = self.began.get_or_insert_with(|| Origin {
            frame_clock: reading(ResumePoint::Update, unit),
            step_clock: reading(ResumePoint::FixedStep, unit),
        });
        reading(point, unit).saturating_sub(match point {
            ResumePoint::FixedStep => origin.step_clock,
            _ => origin.frame_clock,
        })
    }

    /// The wait for the next beat that has not been reported, on the clock of `point`.
    pub(crate) fn wait(
        &mut self,
        point: ResumePoint,
        reading: impl Fn(ResumePoint, Unit) -> u64,
    ) -> Wait {
        let (elapsed, (period, unit)) = (self.elapsed(point, reading), self.period());
        let left = match period.saturating_mul(self.reported.saturating_add(1)) {
            // One beat a tick does not stall when it moves to a point with fewer ticks.
            _ if (period, unit) == (1, Unit::Ticks) => 1,
            NEVER => NEVER,
            next if unit == Unit::Ticks => next.saturating_sub(elapsed),
            next => apply_tolerance(next).saturating_sub(elapsed),
        };
        Wait::exactly(left, unit)
    }

    /// Counts the beats since the last report, once the wait is over.
    pub(crate) fn report(
        &mut self,
        point: ResumePoint,
        reading: impl Fn(ResumePoint, Unit) -> u64,
    ) -> u32 {
        let passed = match (self.elapsed(point, reading), self.period()) {
            (ticks, (period, Unit::Ticks)) => ticks / period,
            (nanos, (period, _)) => longest_over(nanos) / period,
        };
        let fresh = passed.saturating_sub(self.reported).max(1);
        self.reported = self.reported.saturating_add(fresh);
        u32::try_from(fresh).unwrap_or(u32::MAX)
    }
}

impl fmt::Debug for Every {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.at.unit {
            Unit::Ticks => write!(f, "every(ticks({}))", self.period),
            Unit::Scaled => write!(f, "every({:?})", in_seconds(self.period)),
            Unit::Unscaled => write!(f, "every(unscaled_seconds({:?}))", in_seconds(self.period)),
        }?;
        write_point(self.at.point, f)
    }
}
