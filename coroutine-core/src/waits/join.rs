//! Waiting for all of several things.

use alloc::vec::Vec;

use smallvec::SmallVec;

use super::combinator::{AsCombinator, INLINE_PARTS, visit_parts};
#[cfg(feature = "serde")]
use super::combinator::{SavedParts, check_over};
use super::part::{Part, next_active};
use crate::base::beat::Every;
use crate::base::step::Step;
use crate::base::wait::Wait;
use crate::script::cx::Cx;
use crate::script::inspector::Inspector;
use crate::script::yieldable::{Whole, Yieldable};

/// A wait for every part of a tuple, made by [`join`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use = "a wait does nothing until it is yielded"]
pub struct Join<P> {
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
    check_over(parts.over())?;
    Ok(parts)
}

/// A tuple whose parts have the outputs `O`.
#[diagnostic::on_unimplemented(
    message = "`join` takes a tuple of 2 to 8 things to wait for, not `{Self}`",
    note = "for a list, use `join_all`"
)]
pub trait JoinParts<O> {
    type Parts;

    fn into_parts(self) -> Self::Parts;
}

/// Waits until all of a tuple of 2 to 8 parts have ended, and evaluates to the tuple of outputs.
///
/// A part is anything that can be yielded. Each runs in the tick and at the point that it would
/// have alone, in argument order within a drain. The coroutine goes on where the last one ended.
///
/// ```
/// use coroutine_core::prelude::*;
/// use std::time::Duration;
///
/// #[co::coroutine]
/// fn dig(frames: u32) -> u32 {
///     yield_!(ticks(frames));
///     frames * 10
/// }
///
/// #[co::coroutine]
/// fn mine(#[world] gold: &mut u32) {
///     let (deep, shallow, ()) = yield_!(join((dig(3), dig(1), 0.2)));
///     *gold = deep + shallow;
/// }
///
/// let (mut scheduler, mut gold) = (Scheduler::new(), 0);
/// scheduler.start(mine(), &mut gold);
/// for _ in 0..3 {
///     scheduler.run_frame(Duration::from_millis(100), &mut gold);
/// }
/// assert_eq!(gold, 40);
/// ```
#[inline]
pub fn join<T: JoinParts<O>, O>(parts: T) -> Join<T::Parts> {
    let parts = parts.into_parts();
    Join { parts }
}

macro_rules! join_tuple {
    ($($nth:tt $A:ident $O:ident $K:ident),+) => {
        impl<$($A, $O),+> JoinParts<($($O,)+)> for ($($A,)+) {
            type Parts = ($(Part<$A, $O>,)+);

            #[inline]
            fn into_parts(self) -> Self::Parts {
                ($(Part::new(self.$nth),)+)
            }
        }

        #[cfg(feature = "serde")]
        impl<$($A, $O),+> SavedParts for ($(Part<$A, $O>,)+) {
            fn over(&self) -> impl Iterator<Item = bool> {
                [$(self.$nth.is_over()),+].into_iter()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<W: ?Sized, $($A, $O, $K),+> Yieldable<W, AsCombinator<($($K,)+)>>
            for Join<($(Part<$A, $O>,)+)>
        where
            $($A: Yieldable<W, $K, Output = $O>,)+
        {
            type Output = ($($O,)+);

            const HOLDS_BEATS: bool = $($A::HOLDS_BEATS)||+;

            visit_parts!([$($nth)+], ($($K,)+));

            fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Self::Output> {
                let (begun, leaves) = (self.parts.0.has_begun(), |nth: usize| [$(self.parts.$nth.leaves()),+][nth]);
                let cursor = cx.kernel_mut().enter_branch([$($nth),+].len(), begun, false, leaves);
                if $(self.parts.$nth.join($nth, &cursor, world, cx))&+ {
                    cx.kernel_mut().finish_branch(cursor);
                    Step::Complete(($(self.parts.$nth.take_output(),)+))
                } else {
                    Step::Yielded(cx.kernel_mut().suspend_branch(cursor))
                }
            }
        }
    };
}

join_tuple!(0 A OA KA, 1 B OB KB);
join_tuple!(0 A OA KA, 1 B OB KB, 2 C OC KC);
join_tuple!(0 A OA KA, 1 B OB KB, 2 C OC KC, 3 D OD KD);
join_tuple!(0 A OA KA, 1 B OB KB, 2 C OC KC, 3 D OD KD, 4 E OE KE);
join_tuple!(0 A OA KA, 1 B OB KB, 2 C OC KC, 3 D OD KD, 4 E OE KE, 5 F OF KF);
join_tuple!(0 A OA KA, 1 B OB KB, 2 C OC KC, 3 D OD KD, 4 E OE KE, 5 F OF KF, 6 G OG KG);
join_tuple!(0 A OA KA, 1 B OB KB, 2 C OC KC, 3 D OD KD, 4 E OE KE, 5 F OF KF, 6 G OG KG, 7 H OH KH);

/// A wait for every part of a list, made by [`join_all`]. `O` is the output of each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use = "a wait does nothing until it is yielded"]
pub struct JoinAll<A, O> {
    #[cfg_attr(
        feature = "serde",
        serde(
            deserialize_with = "super::combinator::read_parts",
            bound(deserialize = "A: serde::Deserialize<'de>, O: serde::Deserialize<'static>")
        )
    )]
    parts: SmallVec<[Part<A, O>; INLINE_PARTS]>,
}

/// As [`join`], for any number of parts of one type. It evaluates to a `Vec` of their outputs, at
/// once if there are none.
pub fn join_all<I: IntoIterator, O>(parts: I) -> JoinAll<I::Item, O> {
    let parts = parts.into_iter().map(Part::new).collect();
    JoinAll { parts }
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized, A, O, K> Yieldable<W, AsCombinator<K>> for JoinAll<A, O>
where
    A: Yieldable<W, K, Output = O>,
{
    type Output = Vec<O>;

    const HOLDS_BEATS: bool = A::HOLDS_BEATS;

    visit_parts!(list, K);

    fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Vec<O>> {
        let parts = &mut self.parts[..];
        let Some(begun) = parts.first().map(Part::has_begun) else {
            return Step::Complete(Vec::new());
        };
        let cursor =
            (cx.kernel_mut()).enter_branch(parts.len(), begun, false, |nth| parts[nth].leaves());
        let mut next = 0;
        while let Some(nth) = next_active(parts, next, &cursor, cx) {
            parts[nth].join(nth, &cursor, world, cx);
            next = nth + 1;
        }
        if cx.kernel().has_waiting_part(&cursor) || parts.iter().any(|part| part.leaves() > 0) {
            return Step::Yielded(cx.kernel_mut().suspend_branch(cursor));
        }
        cx.kernel_mut().finish_branch(cursor);
        Step::Complete(self.parts.iter_mut().map(Part::take_output).collect())
    }
}
