//! Loops over a borrowed list.
//!
//! The machine holds the list and a count. Each resume makes the iterator afresh, as a [`Source`],
//! and skips to the count. That is right only for iterators that do nothing but index, so any other
//! is held as it is, by a [`Held`] with the same methods.

use alloc::collections::vec_deque;
use core::{iter, slice};

use super::Cloned;
use super::rebuilt::kind;
use crate::__private::Probe;

/// Iterators that skip in constant time, and give the same items each time they are made.
pub trait Indexing: Iterator {}

impl<T> Indexing for slice::Iter<'_, T> {}
impl<T> Indexing for slice::IterMut<'_, T> {}
impl<T> Indexing for vec_deque::Iter<'_, T> {}
impl<T> Indexing for vec_deque::IterMut<'_, T> {}
impl<I: Indexing> Indexing for iter::Enumerate<I> {}
impl<I: Indexing> Indexing for iter::Rev<I> where Self: Iterator {}
impl<I: Indexing> Indexing for iter::Copied<I> where Self: Iterator {}
impl<I: Indexing> Indexing for Cloned<I> where Self: Iterator {}

pub trait ListBorrow<I> {
    #[inline(always)]
    fn split(&self, iter: I) -> (Index, Source<I>) {
        (Index(0), Source::of(iter))
    }
}

impl<I: Indexing> ListBorrow<I> for &Probe<I> {}

pub trait AnyBorrow<I> {
    #[inline(always)]
    fn split(&self, iter: I) -> (Held<I>, Source<I>) {
        (Held(iter), Source::NONE)
    }
}

impl<I> AnyBorrow<I> for Probe<I> {}

/// The borrow of the list, which lasts for one resume.
pub struct Source<I> {
    iter: Option<I>,
    taken: usize,
}

impl<I> Source<I> {
    pub const NONE: Self = Self {
        iter: None,
        taken: 0,
    };

    #[inline(always)]
    pub fn of(iter: I) -> Self {
        Self {
            iter: Some(iter),
            taken: 0,
        }
    }
}

impl<I: Iterator> Source<I> {
    #[inline]
    fn get(&mut self, index: usize) -> Option<I::Item> {
        let item = self.iter.as_mut()?.nth(index.checked_sub(self.taken)?)?;
        self.taken = index + 1;
        Some(item)
    }
}

/// How many items the loop has taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
pub struct Index(usize);

/// Takes the place of a loop variable that is read from the list again after the yield.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Rebuilt;

impl Index {
    kind!(rebuilds);

    #[inline]
    pub fn advance<I: Iterator>(&mut self, source: &mut Source<I>) -> Option<I::Item> {
        let item = source.get(self.0)?;
        self.0 += 1;
        Some(item)
    }

    #[inline]
    pub fn current<I: Iterator>(&self, source: &mut Source<I>) -> Option<I::Item> {
        source.get(self.0.checked_sub(1)?)
    }
}

/// An iterator that cannot be made again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
pub struct Held<I>(I);

crate::script::owners::holds_field!([I] Held<I> => 0: I);

impl<I: Iterator> Held<I> {
    kind!(holds);

    #[inline]
    pub fn advance(&mut self, _: &mut Source<I>) -> Option<I::Item> {
        self.0.next()
    }

    #[inline(always)]
    pub fn current(&self, _: &mut Source<I>) -> Option<I::Item> {
        None
    }
}
