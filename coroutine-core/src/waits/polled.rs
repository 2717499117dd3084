//! The values that `until!` and `tween!` make: a closure that is called once a tick.

use core::marker::PhantomData;

use crate::base::clock::{NEVER, Unit};
use crate::base::length::apply_tolerance;
use crate::base::marked::impl_by_first_field;
use crate::base::point::ResumePoint;
use crate::base::step::Step;
use crate::base::timing::{Length, Timing};
use crate::base::wait::{Wait, begin_polling, polled};
use crate::script::cx::Cx;
use crate::script::inspector::Inspector;
use crate::script::stateless::Stateless;
use crate::script::yieldable::{AsToolkit, Whole, Yieldable};

/// The closure `F`, and what it needs between polls: a [`Condition`] or a [`Tweening`].
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(
        transparent,
        bound(deserialize = "S: serde::Deserialize<'de>, F: Copy + Send + Sync")
    )
)]
#[must_use = "a wait does nothing until it is yielded"]
pub struct Polled<S, F>(
    S,
    #[cfg_attr(feature = "serde", serde(skip, default = "Stateless::again"))] Stateless<F>,
);

impl_by_first_field!(Polled);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Condition<C> {
    #[cfg_attr(
        feature = "serde",
        serde(
            deserialize_with = "crate::base::literals::read",
            bound(deserialize = "C: serde::Deserialize<'static>")
        )
    )]
    captures: C,
    at: Option<ResumePoint>,
}

/// The clones that an `until!` or a `tween!` holds.
pub trait Captured {
    /// Lists them, if the function derives `Debug`.
    fn show(&self, _inspector: &mut Inspector) {}
}

/// What the test of an `until!` returns: whether it holds, and with what value.
pub trait Verdict {
    type Value;

    fn value(self) -> Option<Self::Value>;
}

impl Verdict for bool {
    type Value = ();

    #[inline(always)]
    fn value(self) -> Option<()> {
        self.then_some(())
    }
}

impl<T> Verdict for Option<T> {
    type Value = T;

    #[inline(always)]
    fn value(self) -> Self {
        self
    }
}

/// Waits until `test` holds for the clones in `captures`.
#[inline]
pub fn until<W: ?Sized, C, V: Verdict, F>(
    captures: C,
    test: Stateless<F>,
) -> Polled<Condition<C>, F>
where
    F: Fn(&C, &mut W, &mut Cx<W>) -> V,
{
    Polled(Condition { captures, at: None }, test)
}

impl<C, F> Polled<Condition<C>, F> {
    /// Tests the condition at `point`, and comes back there.
    pub fn at(mut self, point: ResumePoint) -> Self {
        self.0.at = Some(point);
        self
    }
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized, C: Captured, V: Verdict, F> Yieldable<W, AsToolkit> for Polled<Condition<C>, F>
where
    F: Fn(&C, &mut W, &mut Cx<W>) -> V,
{
    type Output = V::Value;
    type Kept = Whole<Self, AsToolkit>;

    const IS_POLL: bool = true;

    #[inline]
    fn begin(&mut self, _: &mut W, _: &mut Cx<W>) -> Option<Wait> {
        Some(begin_polling().at_chosen(self.0.at))
    }

    #[inline]
    fn keep(self) -> Self::Kept {
        Whole(self, PhantomData)
    }

    fn describe(&self, inspector: &mut Inspector) {
        self.0.captures.show(inspector);
    }

    #[inline]
    fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, V::Value> {
        match self.1.get()(&self.0.captures, world, cx).value() {
            Some(value) => Step::Complete(value),
            None => Step::Yielded(polled()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tweening<C> {
    #[cfg_attr(
        feature = "serde",
        serde(
            deserialize_with = "crate::base::literals::read",
            bound(deserialize = "C: serde::Deserialize<'static>")
        )
    )]
    captures: C,
    /// In ticks or nanoseconds.
    length: u64,
    /// On the coroutine's own clock, so that pauses and owner time scales reach it.
    began: u64,
    at: Timing,
}

/// Calls `apply` once a tick with the share of `length` that has passed.
#[inline]
#[track_caller]
pub fn tween<W: ?Sized, C, F>(
    length: impl Length,
    captures: C,
    apply: Stateless<F>,
) -> Polled<Tweening<C>, F>
where
    F: Fn(&C, &mut W, &mut Cx<W>, f32),
{
    let (length, at) = Timing::of(length);
    let tweening = Tweening {
        captures,
        length,
        began: 0,
        at,
    };
    Polled(tweening, apply)
}

impl<C, F> Polled<Tweening<C>, F> {
    /// Runs at `point`, and comes back there.
    pub fn at(mut self, point: ResumePoint) -> Self {
        self.0.at.point = Some(point);
        self
    }
}

/// The share of `length` that has passed since `began`, below one, or `None` once it is over.
#[inline(always)]
fn progress(now: u64, began: u64, length: u64, unit: Unit) -> Option<f32> {
    /// An `f64` of this size counts in whole numbers.
    const WHOLE: u64 = 1 << 52;
    /// Below this share, more than the tolerance for rounding is left.
    const NEAR_THE_END: f64 = 0.9999;

    let elapsed = now.wrapping_sub(began);
    // This equals a cast. On x86 a cast waits for the register's last value, and so for the tween before.
    let exactly = |count| f64::from_bits((WHOLE as f64).to_bits() | count) - WHOLE as f64;
    let share = exactly(elapsed) / exactly(length);
    match (elapsed | length) < WHOLE && share < NEAR_THE_END {
        true => Some(share as f32),
        false => progress_near_the_end(now.saturating_sub(began), length, unit),
    }
}

#[cold]
fn progress_near_the_end(elapsed: u64, length: u64, unit: Unit) -> Option<f32> {
    let end = match (length, unit) {
        (NEVER, _) => return Some(0.0),
        (_, Unit::Ticks) => length,
        _ => apply_tolerance(length),
    };
    let share = (elapsed as f64 / length as f64) as f32;
    (elapsed < end).then_some(share.min(1.0_f32.next_down()))
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized, C: Captured, F> Yieldable<W, AsToolkit> for Polled<Tweening<C>, F>
where
    F: Fn(&C, &mut W, &mut Cx<W>, f32),
{
    type Output = ();
    type Kept = Whole<Self, AsToolkit>;

    const IS_POLL: bool = true;

    #[inline]
    fn begin(&mut self, _: &mut W, cx: &mut Cx<W>) -> Option<Wait> {
        let Timing { unit, point } = self.0.at;
        self.0.began = cx.kernel().reading(point.unwrap_or(cx.point()), unit);
        Some(begin_polling().at_chosen(point))
    }

    #[inline]
    fn keep(self) -> Self::Kept {
        Whole(self, PhantomData)
    }

    fn describe(&self, inspector: &mut Inspector) {
        self.0.captures.show(inspector);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, ()> {
        let Tweening {
            began, length, at, ..
        } = self.0;
        let share = progress(cx.kernel().reading_here(at.unit), began, length, at.unit);
        // Driven by hand there is no clock, and any timed wait is over at the next resume.
        let share = share.filter(|_| !cx.is_detached());
        self.1.get()(&self.0.captures, world, cx, share.unwrap_or(1.0));
        match share {
            Some(_) => Step::Yielded(polled()),
            None => Step::Complete(()),
        }
    }
}
