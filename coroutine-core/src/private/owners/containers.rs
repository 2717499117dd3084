//! What a search can look into.

use alloc::collections::VecDeque;
use alloc::vec::{self, Vec};
use core::array;

use super::super::cursor::{Enumerate, Held, Items, Rev, StepBy};
use super::search::{Nth, Within};
use crate::script::owners::{Holds, HoldsNth};
use crate::waits::either::{Either, Either3, Either4};
use crate::waits::part::Part;

/// Puts the paths to its contents, which follow on from `P`, before the `Rest`.
pub trait Open {
    type Paths<P, Rest>;
}

impl<T: Holds> Open for T {
    type Paths<P, Rest> = (Within<P>, Rest);
}

/// A collection or an iterator, which is no wait itself but may hold some.
pub trait List: Holds {}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty: $item:ty, by $items:ident;)*) => {$(
        impl<$($generics)*> Holds for $list {
            type Value = $item;

            fn each_value(&mut self, visit: &mut dyn FnMut(&mut $item)) {
                for item in self.$items() {
                    visit(item);
                }
            }
        }

        impl<$($generics)*> List for $list {}
    )*};
}

lists! {
    [T] Option<T>: T, by iter_mut;
    [T] Vec<T>: T, by iter_mut;
    [T] VecDeque<T>: T, by iter_mut;
    [T, const N: usize] [T; N]: T, by iter_mut;
    [T] vec::IntoIter<T>: T, by as_mut_slice;
    [T, const N: usize] array::IntoIter<T, N>: T, by as_mut_slice;
    [A: smallvec::Array] smallvec::SmallVec<A>: A::Item, by iter_mut;
    [A: smallvec::Array] smallvec::IntoIter<A>: A::Item, by as_mut_slice;
}

impl<I> List for Items<I> {}
impl<I> List for Rev<I> {}
impl<I> List for Enumerate<I> {}
impl<I> List for StepBy<I> {}
impl<I, A> List for Held<I, A> {}

macro_rules! paths {
    ($P:ty, $Rest:ty;) => { $Rest };
    ($P:ty, $Rest:ty; $nth:tt $($later:tt)*) => { (Nth<$P, $nth>, paths!($P, $Rest; $($later)*)) };
}

impl<A, O> Open for Part<A, O> {
    type Paths<P, Rest> = paths!(P, Rest; 0 1);
}

/// `$pattern` finds the value of each type `$T`, if there is one, and calls it `$value`.
macro_rules! several {
    ($holder:ty, $generics:tt, $value:ident: $($nth:tt $T:ident $pattern:pat),+) => {
        several!(@open $holder, $generics, $($nth)+);
        $(several!(@nth $holder, $generics, $value, $nth $T $pattern);)+
    };
    (@open $holder:ty, [$($generics:ident)+], $($nth:tt)+) => {
        impl<$($generics),+> Open for $holder {
            type Paths<P, Rest> = paths!(P, Rest; $($nth)+);
        }
    };
    (@nth $holder:ty, [$($generics:ident)+], $value:ident, $nth:tt $T:ident $pattern:pat) => {
        impl<$($generics),+> HoldsNth<$nth> for $holder {
            type Value = $T;

            #[allow(irrefutable_let_patterns, reason = "a tuple always has each of its fields")]
            fn each_nth(&mut self, visit: &mut dyn FnMut(&mut $T)) {
                if let $pattern = self {
                    visit($value);
                }
            }
        }
    };
}

several!(Either<A, B>, [A B], it: 0 A Self::First(it), 1 B Self::Second(it));
several!(Either3<A, B, C>, [A B C], it:
    0 A Self::First(it), 1 B Self::Second(it), 2 C Self::Third(it));
several!(Either4<A, B, C, D>, [A B C D], it:
    0 A Self::First(it), 1 B Self::Second(it), 2 C Self::Third(it), 3 D Self::Fourth(it));

/// For each tuple from a pair up, by adding one field at a time.
macro_rules! tuples {
    ([$($nth:tt $T:ident $pattern:pat,)+] $value:ident $(, $next:tt $Next:ident $way:pat)*) => {
        several!(($($T,)+), [$($T)+], $value: $($nth $T $pattern),+);
        tuples!(@grow [$($nth $T $pattern,)+] $value $(, $next $Next $way)*);
    };
    (@grow $done:tt $value:ident) => {};
    (@grow [$($done:tt)+] $value:ident, $next:tt $Next:ident $way:pat $(, $($later:tt)+)?) => {
        tuples!([$($done)+ $next $Next $way,] $value $(, $($later)+)?);
    };
}

tuples!(
    [0 A (it, ..), 1 B (_, it, ..),] it,
    2 C (_, _, it, ..),
    3 D (_, _, _, it, ..),
    4 E (_, _, _, _, it, ..),
    5 F (_, _, _, _, _, it, ..),
    6 G (_, _, _, _, _, _, it, ..),
    7 H (_, _, _, _, _, _, _, it)
);
