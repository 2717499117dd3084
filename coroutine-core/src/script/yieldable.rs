//! The protocol between a machine and what it yields.
//!
//! At a yield the machine calls [`Yieldable::begin`], stores what [`Yieldable::keep`] leaves, and
//! from then on passes each resume to that until it completes. A machine with a name stores the
//! operand itself, since it could not spell the marker `Kind`.

use core::marker::PhantomData;

use super::coroutine::Coroutine;
use super::cx::Cx;
use super::inspector::Inspector;
use crate::base::beat::Every;
use crate::base::length::Seconds;
use crate::base::marked::impl_by_first_field;
use crate::base::step::Step;
use crate::base::wait::{Wait, seconds};

/// What `yield_!` accepts. `Kind` is inferred, and only keeps the implementations apart.
///
/// Use it as a bound. For a wait of your own, implement [`Instruction`](crate::Instruction) or
/// [`Coroutine`]: the hidden items of this trait may change in any release.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be yielded by a coroutine that runs in `{W}`",
    label = "this cannot be waited for",
    note = "a yield takes nothing (one tick), seconds (`f32`, `f64` or `Duration`), `ticks(n)`, `seconds(x)`, `unscaled_seconds(x)`, `&mut beat`, `until!`, `tween!`, an `Instruction`, a coroutine, a `Signal`, a `TaskHandle`, `future(f)`, or a `join`, `race` or `timeout` of these",
    note = "an integer could mean seconds or ticks: write `2.0` or `ticks(2)`",
    note = "to nest a coroutine that needs a world, this one must take it too: `#[world] _: &mut World`"
)]
pub trait Yieldable<W: ?Sized, Kind>: Sized {
    /// What the yield evaluates to.
    type Output;

    /// What must be stored once it has begun.
    #[doc(hidden)]
    type Kept: Pending<W, Output = Self::Output>;

    /// Whether it must outlive its own end, to give back the beats that it was lent.
    #[doc(hidden)]
    const HOLDS_BEATS: bool = false;

    /// Whether it is polled in each tick until it ends, and beginning it twice does no harm.
    #[doc(hidden)]
    const IS_POLL: bool = false;

    /// Whether it is a [`Signal`](crate::Signal).
    #[doc(hidden)]
    const IS_SIGNAL: bool = false;

    /// Whether it is one [`Wait`] and no more.
    #[doc(hidden)]
    const IS_PLAIN: bool = false;

    /// Starts the wait. `None` asks for a `resume` at once, since nesting costs no tick.
    #[doc(hidden)]
    fn begin(&mut self, world: &mut W, cx: &mut Cx<W>) -> Option<Wait>;

    #[doc(hidden)]
    fn keep(self) -> Self::Kept;

    #[doc(hidden)]
    fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Self::Output>;

    /// Cancels the wait. It does not unwind: a panic is kept in `cx` until the rest has cleaned up.
    #[doc(hidden)]
    fn abandon(&mut self, _world: &mut W, _cx: &mut Cx<W>) {}

    /// Like `abandon`, for a part of a combinator that never began.
    #[doc(hidden)]
    fn withdraw(&mut self, _world: &mut W, _cx: &mut Cx<W>) {}

    #[doc(hidden)]
    fn describe(&self, _inspector: &mut Inspector) {}

    /// Shows each beat that it was lent, in argument order.
    #[doc(hidden)]
    fn lent_beats(&self, _visit: &mut dyn FnMut(&Every)) {}
}

/// A yield that has begun, with its marker out of sight.
#[doc(hidden)]
pub trait Pending<W: ?Sized> {
    type Output;
    fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Self::Output>;
    fn abandon(&mut self, _world: &mut W, _cx: &mut Cx<W>) {}
    fn describe(&self, _inspector: &mut Inspector) {}
    fn lent_beats(&self, _visit: &mut dyn FnMut(&Every)) {}
}

/// A wait that the scheduler alone keeps track of, so that it takes no room in the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Plain;

impl<W: ?Sized> Pending<W> for Plain {
    type Output = ();

    #[inline(always)]
    fn proceed(&mut self, _: &mut W, _: &mut Cx<W>) -> Step<Wait, ()> {
        Step::Complete(())
    }
}

/// An operand that is stored whole.
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(transparent))]
pub struct Whole<T, Kind>(
    pub(crate) T,
    #[cfg_attr(feature = "serde", serde(skip))] pub(crate) PhantomData<fn() -> Kind>,
);

impl_by_first_field!(Whole);

impl<W: ?Sized, Kind, T: Yieldable<W, Kind>> Pending<W> for Whole<T, Kind> {
    type Output = T::Output;

    #[inline(always)]
    fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, T::Output> {
        self.0.proceed(world, cx)
    }

    fn abandon(&mut self, world: &mut W, cx: &mut Cx<W>) {
        self.0.abandon(world, cx);
    }

    fn describe(&self, inspector: &mut Inspector) {
        self.0.describe(inspector);
    }

    fn lent_beats(&self, visit: &mut dyn FnMut(&Every)) {
        self.0.lent_beats(visit);
    }
}

/// The marker of this crate's own types, which no blanket implementation covers.
pub enum AsToolkit {}

pub enum AsWait {}

#[diagnostic::do_not_recommend]
impl<W: ?Sized> Yieldable<W, AsWait> for Wait {
    type Output = ();
    type Kept = Plain;

    const IS_PLAIN: bool = true;

    #[inline(always)]
    fn begin(&mut self, _: &mut W, _: &mut Cx<W>) -> Option<Wait> {
        Some(*self)
    }

    #[inline(always)]
    fn keep(self) -> Plain {
        Plain
    }

    #[inline(always)]
    fn proceed(&mut self, _: &mut W, _: &mut Cx<W>) -> Step<Wait, ()> {
        Step::Complete(())
    }
}

pub enum AsSeconds {}

// One implementation for all three types, so that an unsuffixed `0.5` has its output type at once.
#[diagnostic::do_not_recommend]
impl<W: ?Sized, S: Seconds> Yieldable<W, AsSeconds> for S {
    type Output = ();
    type Kept = Plain;

    const IS_PLAIN: bool = true;

    #[inline(always)]
    fn begin(&mut self, _: &mut W, _: &mut Cx<W>) -> Option<Wait> {
        Some(seconds(*self))
    }

    #[inline(always)]
    fn keep(self) -> Plain {
        Plain
    }

    #[inline(always)]
    fn proceed(&mut self, _: &mut W, _: &mut Cx<W>) -> Step<Wait, ()> {
        Step::Complete(())
    }
}

pub enum AsCoroutine {}

#[diagnostic::do_not_recommend]
impl<W: ?Sized, C: Coroutine<W>> Yieldable<W, AsCoroutine> for C {
    type Output = C::Output;
    type Kept = Whole<C, AsCoroutine>;

    #[inline(always)]
    fn begin(&mut self, world: &mut W, cx: &mut Cx<W>) -> Option<Wait> {
        cx.interlude(world)
    }

    #[inline(always)]
    fn keep(self) -> Self::Kept {
        Whole(self, PhantomData)
    }

    #[inline(always)]
    fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, C::Output> {
        self.__resume(world, cx)
    }

    fn abandon(&mut self, world: &mut W, cx: &mut Cx<W>) {
        cx.clean_up_piece(&mut |cx| self.cancel(world, cx));
    }

    fn withdraw(&mut self, world: &mut W, cx: &mut Cx<W>) {
        Yieldable::<W, AsCoroutine>::abandon(self, world, cx);
    }

    fn describe(&self, inspector: &mut Inspector) {
        self.inspect(inspector);
    }
}
