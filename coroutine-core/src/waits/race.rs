//! Waiting for the first of several things.

use smallvec::SmallVec;

use super::combinator::{AsCombinator, INLINE_PARTS, visit_parts};
#[cfg(feature = "serde")]
use super::combinator::{SavedParts, check_over};
use super::either::{Either, Either3, Either4};
use super::part::{NoOutput, Part, next_active};
use crate::base::beat::Every;
use crate::base::step::Step;
use crate::base::timing::Length;
use crate::base::wait::Wait;
use crate::script::cx::Cx;
use crate::script::inspector::Inspector;
use crate::script::yieldable::{AsWait, Whole, Yieldable};

type Runner<A> = Part<A, NoOutput>;
type StepOfPair<A, B> = Step<Wait, Either<A, B>>;

/// A wait for the first part of a tuple to end, made by [`race`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use = "a wait does nothing until it is yielded"]
pub struct Race<P> {
    #[cfg_attr(
        feature = "serde",
        serde(
            deserialize_with = "read_tuple",
            bound(deserialize = "P: serde::Deserialize<'de> + SavedParts")
        )
    )]
    parts: P,
}

#[cfg(feature = "serde")]
fn read_tuple<'de, D, P>(deserializer: D) -> Result<P, D::Error>
where
    D: serde::Deserializer<'de>,
    P: serde::Deserialize<'de> + SavedParts,
{
    let parts = P::deserialize(deserializer)?;
    // A timeout that is abandoned leaves its timer as it was.
    let is_abandoned_timeout = parts.over().eq([true, false]);
    if !is_abandoned_timeout {
        check_over(parts.over())?;
    }
    Ok(parts)
}

#[diagnostic::on_unimplemented(
    message = "`race` takes a tuple of 2 to 4 things to wait for, not `{Self}`",
    note = "for a list, use `race_all`"
)]
pub trait RaceParts {
    type Parts;

    fn into_parts(self) -> Self::Parts;
}

/// Waits until one of a tuple of 2 to 4 parts has ended, and evaluates to which, with its output.
///
/// Parts run as in a [`join`](crate::join). Once one has won, no later part runs. The losers are
/// cancelled in argument order, and their `defer!` blocks run before the coroutine goes on.
///
/// ```
/// use coroutine_core::prelude::*;
/// use std::time::Duration;
///
/// #[co::coroutine]
/// fn guard(#[world] mood: &mut String) {
///     *mood = match yield_!(race((Signal::named("noise"), 0.3))) {
///         Either::First(()) => "alert".into(),
///         Either::Second(()) => "bored".into(),
///     };
/// }
///
/// let (mut scheduler, mut mood) = (Scheduler::new(), String::new());
/// scheduler.start(guard(), &mut mood);
/// for _ in 0..3 {
///     scheduler.run_frame(Duration::from_millis(100), &mut mood);
/// }
/// assert_eq!(mood, "bored");
/// ```
#[inline]
pub fn race<T: RaceParts>(parts: T) -> Race<T::Parts> {
    let parts = parts.into_parts();
    Race { parts }
}

/// Runs a race of a poll or a signal against a timer, if the scheduler holds the two as one wait, or can.
///
/// The deadline belongs to the task and not to this race. So it is not for a machine under the
/// user's own code, which may change or drop its wait, or resume other machines in the same turn.
#[cfg_attr(not(debug_assertions), inline(always))]
fn wait_with_limit<W: ?Sized, A: Yieldable<W, KA>, KA, B: Yieldable<W, KB>, KB>(
    (first, timer): &mut (Runner<A>, Runner<B>),
    world: &mut W,
    cx: &mut Cx<W>,
) -> Option<StepOfPair<A::Output, B::Output>> {
    if const { !((A::IS_POLL || A::IS_SIGNAL) && B::IS_PLAIN) } || !cx.yields_directly() {
        return None;
    }
    if !first.has_begun() {
        let waits = (first.first_wait(world, cx)?, timer.first_wait(world, cx)?);
        let wait = cx.kernel_mut().begin_limited(waits.0, waits.1)?;
        first.mark_begun(0, world, cx);
        timer.mark_begun(1, world, cx);
        return Some(Step::Yielded(wait));
    }
    let (may_be_over, again) = match const { A::IS_SIGNAL } {
        true => (cx.kernel_mut().finish_limited_signal()?, None),
        false => (true, cx.kernel().limited_poll()?),
    };
    let output = if may_be_over {
        first.run_alone(0, world, cx)
    } else {
        None
    };
    let winner = match (output, again) {
        (Some(output), _) => Either::First(output),
        (None, Some(wait)) => return Some(Step::Yielded(wait)),
        (None, None) => Either::Second(timer.run_alone(1, world, cx)?),
    };
    if const { A::IS_POLL } {
        cx.kernel_mut().finish_limited_poll();
    }
    first.abandon(world, cx);
    timer.abandon(world, cx);
    Some(Step::Complete(winner))
}

macro_rules! race_tuple {
    ($Either:ident: $($nth:tt $A:ident $K:ident $Variant:ident),+ $(; $shortcut:ident)?) => {
        impl<$($A),+> RaceParts for ($($A,)+) {
            type Parts = ($(Runner<$A>,)+);

            #[inline]
            fn into_parts(self) -> Self::Parts {
                ($(Part::new(self.$nth),)+)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<W: ?Sized, $($A, $K),+> Yieldable<W, AsCombinator<($($K,)+)>>
            for Race<($(Runner<$A>,)+)>
        where
            $($A: Yieldable<W, $K>,)+
        {
            type Output = $Either<$($A::Output),+>;

            const HOLDS_BEATS: bool = $($A::HOLDS_BEATS)||+;

            visit_parts!([$($nth)+], ($($K,)+));

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Self::Output> {
                $(if let Some(step) = $shortcut(&mut self.parts, world, cx) {
                    return step;
                })?
                let (begun, leaves) = (self.parts.0.has_begun(), |nth: usize| [$(self.parts.$nth.leaves()),+][nth]);
                let cursor = cx.kernel_mut().enter_branch([$($nth),+].len(), begun, true, leaves);
                let winner = $(
                    if let Some(output) = self.parts.$nth.run($nth, &cursor, world, cx) {
                        $Either::$Variant(output)
                    }
                )else+ else {
                    return Step::Yielded(cx.kernel_mut().suspend_branch(cursor));
                };
                cx.kernel_mut().finish_branch(cursor);
                $(self.parts.$nth.abandon(world, cx);)+
                cx.finish_cleaning_up();
                Step::Complete(winner)
            }
        }
    };
}

race_tuple!(Either: 0 A KA First, 1 B KB Second; wait_with_limit);
race_tuple!(Either3: 0 A KA First, 1 B KB Second, 2 C KC Third);
race_tuple!(Either4: 0 A KA First, 1 B KB Second, 2 C KC Third, 3 D KD Fourth);

/// A wait for the first part of a list to end, made by [`race_all`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use = "a wait does nothing until it is yielded"]
pub struct RaceAll<A> {
    /// Never empty.
    #[cfg_attr(
        feature = "serde",
        serde(
            deserialize_with = "some_runners",
            bound(deserialize = "A: serde::Deserialize<'de>")
        )
    )]
    parts: Runners<A>,
}

type Runners<A> = SmallVec<[Runner<A>; INLINE_PARTS]>;

#[cfg(feature = "serde")]
fn some_runners<'de, D, A>(deserializer: D) -> Result<Runners<A>, D::Error>
where
    D: serde::Deserializer<'de>,
    A: serde::Deserialize<'de>,
{
    let parts = super::combinator::read_parts(deserializer)?;
    if parts.is_empty() {
        return Err(serde::de::Error::custom(super::Impossible(
            "a race with no parts",
        )));
    }
    Ok(parts)
}

/// As [`race`], for any number of parts of one type. It evaluates to the winner's index and output.
///
/// # Panics
///
/// If there are no parts, since nothing could win.
#[track_caller]
pub fn race_all<I: IntoIterator>(parts: I) -> RaceAll<I::Item> {
    let parts: Runners<_> = parts.into_iter().map(Part::new).collect();
    assert!(!parts.is_empty(), "an empty race can never be won");
    RaceAll { parts }
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized, A: Yieldable<W, K>, K> Yieldable<W, AsCombinator<K>> for RaceAll<A> {
    type Output = (usize, A::Output);

    const HOLDS_BEATS: bool = A::HOLDS_BEATS;

    visit_parts!(list, K);

    fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Self::Output> {
        let (begun, parts) = (self.parts[0].has_begun(), &mut self.parts[..]);
        let cursor =
            (cx.kernel_mut()).enter_branch(parts.len(), begun, true, |nth| parts[nth].leaves());
        let mut next = 0;
        let winner = loop {
            let Some(nth) = next_active(parts, next, &cursor, cx) else {
                return Step::Yielded(cx.kernel_mut().suspend_branch(cursor));
            };
            match parts[nth].run(nth, &cursor, world, cx) {
                Some(output) => break (nth, output),
                None => next = nth + 1,
            }
        };
        cx.kernel_mut().finish_branch(cursor);
        parts.iter_mut().for_each(|part| part.abandon(world, cx));
        cx.finish_cleaning_up();
        Step::Complete(winner)
    }
}

/// A wait with a time limit, made by [`timeout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
#[must_use = "a wait does nothing until it is yielded"]
pub struct Timeout<A>(Race<(Runner<A>, Runner<Wait>)>);

/// Waits for `work`, but for no longer than `limit`, on the clock that it [names](Length). It evaluates to `Some` of the
/// output, or cancels `work` and evaluates to `None`. If both fall in one drain, `work` wins.
///
/// ```
/// use coroutine_core::prelude::*;
/// use std::time::Duration;
///
/// #[co::coroutine]
/// fn knock(#[world] open: &mut bool) {
///     if yield_!(timeout(1.0, until!(*open))).is_none() {
///         *open = true; // kicks it in
///     }
/// }
///
/// let (mut scheduler, mut open) = (Scheduler::new(), false);
/// scheduler.start(knock(), &mut open);
/// for _ in 0..10 {
///     scheduler.run_frame(Duration::from_millis(100), &mut open);
/// }
/// assert!(open);
/// ```
#[inline]
#[track_caller]
pub fn timeout<A>(limit: impl Length, work: A) -> Timeout<A> {
    Timeout(race((work, limit.into_timer())))
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized, A: Yieldable<W, K>, K> Yieldable<W, AsCombinator<(K, AsWait)>> for Timeout<A> {
    type Output = Option<A::Output>;
    type Kept = Whole<Self, AsCombinator<(K, AsWait)>>;

    const HOLDS_BEATS: bool = A::HOLDS_BEATS;

    #[inline]
    fn begin(&mut self, _: &mut W, _: &mut Cx<W>) -> Option<Wait> {
        None
    }

    #[inline]
    fn keep(self) -> Self::Kept {
        Whole(self, core::marker::PhantomData)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Self::Output> {
        match Yieldable::<W, AsCombinator<(K, AsWait)>>::proceed(&mut self.0, world, cx) {
            Step::Yielded(wait) => Step::Yielded(wait),
            Step::Complete(Either::First(output)) => Step::Complete(Some(output)),
            Step::Complete(Either::Second(())) => Step::Complete(None),
        }
    }

    fn abandon(&mut self, world: &mut W, cx: &mut Cx<W>) {
        self.0.parts.0.abandon(world, cx);
    }

    fn withdraw(&mut self, world: &mut W, cx: &mut Cx<W>) {
        self.0.parts.0.abandon(world, cx);
    }

    fn describe(&self, inspector: &mut Inspector) {
        Yieldable::<W, AsCombinator<(K, AsWait)>>::describe(&self.0, inspector);
    }

    fn lent_beats(&self, visit: &mut dyn FnMut(&Every)) {
        self.0.parts.0.lent_beats::<W, K>(visit);
    }
}
