//! A beat that does not drift.

use core::fmt;
use core::marker::PhantomData;

use crate::duration::{NEVER, forgive, in_seconds, longest_over};
use crate::time::Unit;
use crate::wait::{WaitKind, write_point};
use crate::yieldable::{AsToolkit, Pending, Whole};
use crate::{Cx, ResumePoint, Seconds, Step, Wait, Yieldable};

/// A steady beat, made by [`every`].
///
/// It is not `Copy`, since a loop that waited on copies would lose the beat without a word.
#[derive(Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use = "a beat does nothing until it is yielded"]
pub struct Every {
    /// In nanoseconds.
    period: u64,
    began: Option<Origin>,
    reported: u64,
    at: Option<ResumePoint>,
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
/// A period of zero is one beat a tick.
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
pub fn every(period: impl Seconds) -> Every {
    Every {
        period: period.whole_nanos(),
        began: None,
        reported: 0,
        at: None,
    }
}

impl Every {
    /// Every wait on it comes back at `point`.
    pub fn at(mut self, point: ResumePoint) -> Self {
        self.at = Some(point);
        self
    }

    /// In nanoseconds, or in ticks if the period is zero.
    fn elapsed<W: ?Sized>(&mut self, point: ResumePoint, cx: &Cx<W>) -> u64 {
        let unit = match self.period {
            0 => Unit::Ticks,
            _ => Unit::Scaled,
        };
        let origin = self.began.get_or_insert_with(|| Origin {
            frame_clock: cx.own_elapsed(ResumePoint::Update, unit),
            step_clock: cx.own_elapsed(ResumePoint::FixedStep, unit),
        });
        cx.own_elapsed(point, unit).saturating_sub(match point {
            ResumePoint::FixedStep => origin.step_clock,
            _ => origin.frame_clock,
        })
    }

    fn wait<W: ?Sized>(&mut self, at: Option<ResumePoint>, cx: &Cx<W>) -> Wait {
        let elapsed = self.elapsed(at.unwrap_or(cx.point()), cx);
        let left = match forgive(self.period.saturating_mul(self.reported.saturating_add(1))) {
            NEVER => NEVER,
            next => next.saturating_sub(elapsed),
        };
        Wait::timed(WaitKind::Scaled, left).at_chosen(at)
    }

    fn report<W: ?Sized>(&mut self, cx: &Cx<W>) -> u32 {
        let elapsed = self.elapsed(cx.point(), cx);
        let passed = longest_over(elapsed).checked_div(self.period);
        let passed = passed.unwrap_or(elapsed);
        let fresh = passed.saturating_sub(self.reported).max(1);
        self.reported = self.reported.saturating_add(fresh);
        u32::try_from(fresh).unwrap_or(u32::MAX)
    }
}

impl fmt::Debug for Every {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "every({:?})", in_seconds(self.period))?;
        write_point(self.at, f)
    }
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized> Yieldable<W, AsToolkit> for Every {
    type Output = u32;
    type Kept = Whole<Self, AsToolkit>;

    fn begin(&mut self, _: &mut W, cx: &mut Cx<W>) -> Option<Wait> {
        Some(self.wait(self.at, cx))
    }

    fn keep(self) -> Self::Kept {
        Whole(self, PhantomData)
    }

    fn proceed(&mut self, _: &mut W, cx: &mut Cx<W>) -> Step<Wait, u32> {
        Step::Complete(self.report(cx))
    }
}

/// Stands for `&mut beat` in a yield, since a machine cannot hold the borrow.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use = "a beat does nothing until it is yielded"]
pub struct LentBeat {
    beat: Every,
    /// For this wait alone.
    at: Option<ResumePoint>,
}

/// Copies `beat` for one yield. [`return_beats`] writes the copy back.
pub fn lend_beat(beat: &mut Every) -> LentBeat {
    LentBeat {
        beat: beat.clone(),
        at: beat.at,
    }
}

/// Writes the beats that were lent to a finished yield back, in argument order.
pub fn return_beats<W: ?Sized, P: Pending<W>>(kept: P, beats: &mut [&mut Every]) {
    let mut homes = beats.iter_mut();
    kept.lent_beats(&mut |beat| {
        if let Some(home) = homes.next() {
            home.clone_from(beat);
        }
    });
}

impl LentBeat {
    /// This wait comes back at `point`.
    pub fn at(mut self, point: ResumePoint) -> Self {
        self.at = Some(point);
        self
    }
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized> Yieldable<W, AsToolkit> for LentBeat {
    type Output = u32;
    type Kept = Whole<Self, AsToolkit>;

    const HOLDS_BEATS: bool = true;

    fn begin(&mut self, _: &mut W, cx: &mut Cx<W>) -> Option<Wait> {
        Some(self.beat.wait(self.at, cx))
    }

    fn keep(self) -> Self::Kept {
        Whole(self, PhantomData)
    }

    fn proceed(&mut self, _: &mut W, cx: &mut Cx<W>) -> Step<Wait, u32> {
        Step::Complete(self.beat.report(cx))
    }

    fn lent_beats(&self, visit: &mut dyn FnMut(&Every)) {
        visit(&self.beat);
    }
}
