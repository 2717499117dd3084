//! The lengths that timeouts, tweens and beats take, and the clocks that those count on.

use super::clock::Unit;
use super::length::Seconds;
use super::point::ResumePoint;
use super::wait::{Wait, seconds};

/// How long a [`timeout`](crate::timeout), a [`tween!`](crate::tween) or the period of
/// [`every`](crate::every) is, and on which clock.
///
/// It is scaled [`Seconds`], or what [`ticks`](crate::ticks), [`seconds`] or
/// [`unscaled_seconds`](crate::unscaled_seconds) return. With [`.at(..)`](Wait::at), one of those also
/// sets the point of the timer, the tween or the beat. A wait for a signal is no length, and panics.
///
/// ```
/// use coroutine_core::prelude::*;
/// use std::time::Duration;
///
/// #[co::coroutine]
/// fn flash(#[world] seen: &mut Vec<f32>) {
///     yield_!(tween!(ticks(4), |t| seen.push(t)));
/// }
///
/// let (mut scheduler, mut seen) = (Scheduler::new(), Vec::new());
/// scheduler.start(flash(), &mut seen);
/// for _ in 0..4 {
///     scheduler.run_frame(Duration::ZERO, &mut seen);
/// }
/// assert_eq!(seen, [0.25, 0.5, 0.75, 1.0]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a length of time",
    label = "expected `f32`, `f64`, `Duration`, `ticks(n)`, `seconds(x)` or `unscaled_seconds(x)`",
    note = "an integer could mean seconds or ticks: write `2.0` or `ticks(2)`"
)]
pub trait Length: Copy + sealed::Sealed {
    /// A timer of this length.
    #[doc(hidden)]
    fn into_timer(self) -> Wait;

    /// Its nanoseconds, if it is plain seconds.
    #[doc(hidden)]
    fn plain_nanos(self) -> Option<u64>;
}

mod sealed {
    pub trait Sealed {}

    impl<S: super::Seconds> Sealed for S {}
    impl Sealed for super::Wait {}
}

#[diagnostic::do_not_recommend]
impl<S: Seconds> Length for S {
    #[inline]
    fn into_timer(self) -> Wait {
        seconds(self)
    }

    #[inline]
    fn plain_nanos(self) -> Option<u64> {
        Some(self.whole_nanos())
    }
}

#[diagnostic::do_not_recommend]
impl Length for Wait {
    #[inline]
    #[track_caller]
    fn into_timer(self) -> Wait {
        assert!(
            self.length().is_some(),
            "`{self:?}` is not a length of time"
        );
        self
    }

    #[inline]
    fn plain_nanos(self) -> Option<u64> {
        None
    }
}

/// What a tween or a beat counts, and where it comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "Option<saved::Timing>", into = "Option<saved::Timing>")
)]
pub(crate) struct Timing {
    pub(crate) unit: Unit,
    /// `None` is the point that the coroutine is running at.
    pub(crate) point: Option<ResumePoint>,
}

impl Timing {
    /// Splits a length into its ticks or nanoseconds, and the rest.
    #[inline]
    #[track_caller]
    pub(crate) fn of(length: impl Length) -> (u64, Self) {
        let ((count, unit), point) = match length.plain_nanos() {
            Some(nanos) => ((nanos, Unit::Scaled), None),
            None => {
                let timer = length.into_timer();
                (
                    timer.length().unwrap_or((1, Unit::Ticks)),
                    timer.fields().point,
                )
            }
        };
        (count, Self { unit, point })
    }
}

/// Scaled time is saved as an `Option<ResumePoint>`, and the other units are further variants of that.
#[cfg(feature = "serde")]
mod saved {
    use super::{ResumePoint, Unit};

    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(rename = "ResumePoint")]
    pub(super) enum Timing {
        Update,
        LateUpdate,
        FixedStep,
        EndOfFrame,
        Ticks(Option<ResumePoint>),
        Unscaled(Option<ResumePoint>),
    }

    impl From<super::Timing> for Option<Timing> {
        fn from(super::Timing { unit, point }: super::Timing) -> Self {
            Some(match (unit, point) {
                (Unit::Ticks, _) => Timing::Ticks(point),
                (Unit::Unscaled, _) => Timing::Unscaled(point),
                (Unit::Scaled, _) => match point? {
                    ResumePoint::Update => Timing::Update,
                    ResumePoint::LateUpdate => Timing::LateUpdate,
                    ResumePoint::FixedStep => Timing::FixedStep,
                    ResumePoint::EndOfFrame => Timing::EndOfFrame,
                },
            })
        }
    }

    impl From<Option<Timing>> for super::Timing {
        fn from(saved: Option<Timing>) -> Self {
            let (unit, point) = match saved {
                None => (Unit::Scaled, None),
                Some(Timing::Update) => (Unit::Scaled, Some(ResumePoint::Update)),
                Some(Timing::LateUpdate) => (Unit::Scaled, Some(ResumePoint::LateUpdate)),
                Some(Timing::FixedStep) => (Unit::Scaled, Some(ResumePoint::FixedStep)),
                Some(Timing::EndOfFrame) => (Unit::Scaled, Some(ResumePoint::EndOfFrame)),
                Some(Timing::Ticks(point)) => (Unit::Ticks, point),
                Some(Timing::Unscaled(point)) => (Unit::Unscaled, point),
            };
            Self { unit, point }
        }
    }
}
