//! Iterators over ranges and owned collections that can be compared and saved, unlike the standard ones.

use alloc::collections::{btree_map, btree_set, vec_deque};
use alloc::vec::{self, Vec};
use core::hash::{Hash, Hasher};
use core::{array, ops};
#[cfg(feature = "std")]
use std::collections::{hash_map, hash_set};

use smallvec::SmallVec;

use super::held;
use crate::__private::Probe;

/// A standard iterator that has a counterpart here.
pub trait Replace {
    type With;
    fn replace(self) -> Self::With;
}

impl<I: Replace> Probe<I> {
    #[inline(always)]
    pub fn portable(&self, items: I) -> I::With {
        items.replace()
    }
}

held! {
    /// `start..end`.
    pub struct Range<T> {
        start: T,
        end: T,
    }

    /// `first..=last`. serde would write the standard one without saying whether it is used up.
    pub struct Inclusive<T> {
        first: T,
        last: T,
        finished: bool,
    }
}

impl<T> Replace for ops::Range<T> {
    type With = Range<T>;

    #[inline(always)]
    fn replace(self) -> Range<T> {
        let Self { start, end } = self;
        Range { start, end }
    }
}

impl<T: Clone + PartialOrd> Range<T> {
    #[inline(always)]
    fn standard(&self) -> ops::Range<T> {
        self.start.clone()..self.end.clone()
    }
}

impl<T: PartialOrd> Replace for ops::RangeInclusive<T> {
    type With = Inclusive<T>;

    #[inline(always)]
    fn replace(self) -> Inclusive<T> {
        let finished = self.is_empty();
        let (first, last) = self.into_inner();
        Inclusive {
            first,
            last,
            finished,
        }
    }
}

impl<T: Clone + PartialOrd> Inclusive<T>
where
    ops::RangeInclusive<T>: Iterator,
{
    #[inline(always)]
    fn standard(&self) -> ops::RangeInclusive<T> {
        if !self.finished {
            return self.first.clone()..=self.last.clone();
        }
        let mut used_up = self.last.clone()..=self.last.clone();
        used_up.next();
        used_up
    }
}

/// Takes each step on the standard range, which knows how to count in `T`.
macro_rules! step_as {
    ($ours:ident, $standard:ty) => {
        impl<T: Clone + PartialOrd> $ours<T>
        where
            $standard: Iterator<Item = T>,
        {
            #[inline(always)]
            fn step(&mut self, step: impl FnOnce(&mut $standard) -> Option<T>) -> Option<T> {
                let mut range = self.standard();
                let item = step(&mut range);
                *self = range.replace();
                item
            }
        }

        impl<T: Clone + PartialOrd> Iterator for $ours<T>
        where
            $standard: Iterator<Item = T>,
        {
            type Item = T;

            #[inline]
            fn next(&mut self) -> Option<T> {
                self.step(Iterator::next)
            }

            #[inline]
            fn nth(&mut self, n: usize) -> Option<T> {
                self.step(|range| range.nth(n))
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.standard().size_hint()
            }
        }

        impl<T: Clone + PartialOrd> DoubleEndedIterator for $ours<T>
        where
            $standard: DoubleEndedIterator<Item = T>,
        {
            #[inline]
            fn next_back(&mut self) -> Option<T> {
                self.step(DoubleEndedIterator::next_back)
            }

            #[inline]
            fn nth_back(&mut self, n: usize) -> Option<T> {
                self.step(|range| range.nth_back(n))
            }
        }

        impl<T: Clone + PartialOrd> ExactSizeIterator for $ours<T> where
            $standard: ExactSizeIterator<Item = T>
        {
        }
    };
}

step_as!(Range, ops::Range<T>);
step_as!(Inclusive, ops::RangeInclusive<T>);

/// The items that a loop over an owned list has yet to take.
#[derive(Clone, Debug)]
pub struct Items<I>(I);

pub type VecItems<T> = Items<vec::IntoIter<T>>;
pub type ArrayItems<T, const N: usize> = Items<smallvec::IntoIter<[T; N]>>;

pub trait Remaining: DoubleEndedIterator {
    fn remaining(&self) -> &[Self::Item];
    fn from_remaining(items: Vec<Self::Item>) -> Self;
}

impl<T> Remaining for vec::IntoIter<T> {
    fn remaining(&self) -> &[T] {
        self.as_slice()
    }

    fn from_remaining(items: Vec<T>) -> Self {
        items.into_iter()
    }
}

impl<A: smallvec::Array> Remaining for smallvec::IntoIter<A> {
    fn remaining(&self) -> &[A::Item] {
        self.as_slice()
    }

    fn from_remaining(items: Vec<A::Item>) -> Self {
        items.into_iter().collect::<SmallVec<A>>().into_iter()
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $iterator:ty => $list:ty = $convert:expr;)*) => {$(
        impl<$($generics)*> Replace for $iterator {
            type With = Items<$list>;

            fn replace(self) -> Self::With { Items($convert(self).into_iter()) }
        }
    )*};
}

lists! {
    [T] vec::IntoIter<T> => Self = core::convert::identity;
    [A: smallvec::Array] smallvec::IntoIter<A> => Self = core::convert::identity;
    // A partly used array iterator cannot be built in safe code; a `SmallVec` is inline too.
    [T, const N: usize] array::IntoIter<T, N> => smallvec::IntoIter<[T; N]> = SmallVec::from_iter;
}

/// Iterators whose items are moved to a list, in their order.
macro_rules! collected {
    ($($module:ident::$iterator:ident<$($parameter:ident),*>),*) => {lists! {$(
        [$($parameter),*] $module::$iterator<$($parameter),*> => vec::IntoIter<<Self as Iterator>::Item> = Vec::from_iter;
    )*}};
}

collected!(vec_deque::IntoIter<T>, btree_set::IntoIter<T>);
collected!(btree_map::IntoIter<K, V>, btree_map::IntoKeys<K, V>, btree_map::IntoValues<K, V>);
#[cfg(feature = "std")]
collected!(hash_map::IntoIter<K, V>, hash_map::IntoKeys<K, V>, hash_map::IntoValues<K, V>, hash_set::IntoIter<T>);

impl<I: Remaining> Iterator for Items<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<I: Remaining> DoubleEndedIterator for Items<I> {
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        self.0.next_back()
    }
}

impl<I: Remaining> ExactSizeIterator for Items<I> {}

impl<I: Remaining<Item: PartialEq>> PartialEq for Items<I> {
    fn eq(&self, other: &Self) -> bool {
        self.0.remaining() == other.0.remaining()
    }
}

impl<I: Remaining<Item: Eq>> Eq for Items<I> {}

impl<I: Remaining<Item: Hash>> Hash for Items<I> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.remaining().hash(hasher);
    }
}

#[cfg(feature = "serde")]
impl<I: Remaining<Item: serde::Serialize>> serde::Serialize for Items<I> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.0.remaining().serialize(to)
    }
}

#[cfg(feature = "serde")]
impl<'de, I: Remaining<Item: serde::Deserialize<'de>>> serde::Deserialize<'de> for Items<I> {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Vec::deserialize(from).map(I::from_remaining).map(Items)
    }
}
