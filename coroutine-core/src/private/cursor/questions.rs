//! Asks whether a loop's methods and indices are the standard ones, which can safely run again.
//!
//! For `hero.names[i].chars()`, generated code asks this. The closure never runs.
//!
//! ```text
//! ask(|| (is_list(&hero.names), iterates(place(&hero.names[i]), hero.names[i].chars()))).walk()
//! ```
//!
//! Method lookup finds the methods of [`Question`] if the types fit, and else those of [`Otherwise`].

use alloc::borrow::{Cow, ToOwned};
use alloc::boxed::Box;
use alloc::collections::{VecDeque, vec_deque};
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::{iter, ops, slice, str};

use super::rebuilt::One;
use super::walk::{self, Foreign};
use crate::__private::probe::{Otherwise, falls_back};

pub struct Question<Q>(PhantomData<Q>);

#[inline(always)]
pub fn ask<Q>(_: impl FnOnce() -> Q) -> Question<Q> {
    Question(PhantomData)
}

impl<Q: Holds> Question<Q> {
    /// The start of a walk over what was asked about.
    #[inline(always)]
    pub fn walk(&self) -> Q::Walk {
        Q::Walk::default()
    }

    pub fn rules_out<W>(&self, _: W) -> Foreign {
        Foreign
    }
}

impl Otherwise {
    pub fn walk(&self) -> Foreign {
        Foreign
    }

    #[inline(always)]
    pub fn rules_out<W>(&self, walk: W) -> W {
        walk
    }
}

falls_back!([Q] Question<Q>);

/// A claim about types that is true.
pub trait Holds {
    type Walk: Default;
}

impl<First: Holds, Rest: Holds> Holds for (First, Rest) {
    type Walk = Rest::Walk;
}

/// That `T` is of this kind.
pub struct Claim<T: ?Sized, Kind>(PhantomData<Kind>, PhantomData<T>);

pub trait Is<Kind> {}

impl<T: Is<Kind> + ?Sized, Kind> Holds for Claim<T, Kind> {
    type Walk = ();
}

macro_rules! kinds {
    ($($claim:ident: $kind:ident { $([$($generics:tt)*] $ty:ty),* })*) => {$(
        pub struct $kind;

        $(impl<$($generics)*> Is<$kind> for $ty {})*

        pub fn $claim<T: ?Sized>(_: &T) -> Claim<T, $kind> {
            Claim(PhantomData, PhantomData)
        }
    )*};
}

kinds! {
    is_shared: Shared { [T: ?Sized] &T, [T: Is<Shared> + ?Sized] &mut T }
    is_shared_behind: SharedBehind { [T: Is<Shared> + ?Sized] &mut T }
    is_reference: Reference { [T: ?Sized] &T, [T: ?Sized] &mut T }
    is_list: List {
        [T] [T], [T, const N: usize] [T; N], [T] Vec<T>, [T] VecDeque<T>,
        [T: smallvec::Array] smallvec::SmallVec<T>, [] str, [] String,
        [T: Is<List> + ?Sized] &T, [T: Is<List> + ?Sized] &mut T
    }
    is_text: Text { [] str, [] String, [T: Is<Text> + ?Sized] &T, [T: Is<Text> + ?Sized] &mut T }
    is_index: Index {
        [] usize, [] ops::Range<usize>, [] ops::RangeFrom<usize>, [] ops::RangeTo<usize>,
        [] ops::RangeInclusive<usize>, [] ops::RangeToInclusive<usize>, [] ops::RangeFull
    }
}

/// A standard pointer is of the kind that it points to.
macro_rules! through_pointers {
    ($($kind:ident),*) => {$(
        impl<T: Is<$kind> + ?Sized> Is<$kind> for Box<T> {}
        impl<T: Is<$kind> + ?Sized> Is<$kind> for Rc<T> {}
        #[cfg(target_has_atomic = "ptr")]
        impl<T: Is<$kind> + ?Sized> Is<$kind> for alloc::sync::Arc<T> {}
        impl<T: Is<$kind> + ToOwned + ?Sized> Is<$kind> for Cow<'_, T> {}
    )*};
}

through_pointers!(Shared, Reference, List, Text);

/// That `I` is a standard iterator over the place `P`.
pub struct Iterates<P: ?Sized, I>(PhantomData<I>, PhantomData<P>);

/// The place is named by a claim, since the iterator may borrow it mutably.
pub fn iterates<P: ?Sized, I>(_: Claim<P, ()>, _: I) -> Iterates<P, I> {
    Iterates(PhantomData, PhantomData)
}

pub fn place<P: ?Sized>(_: &P) -> Claim<P, ()> {
    Claim(PhantomData, PhantomData)
}

/// Iterators that skip in constant time, and give the same items each time that they are made.
pub trait Indexing {}

impl<T> Indexing for slice::Iter<'_, T> {}
impl<T> Indexing for slice::IterMut<'_, T> {}
impl<T> Indexing for vec_deque::Iter<'_, T> {}
impl<T> Indexing for vec_deque::IterMut<'_, T> {}
impl<T> Indexing for One<T> {}
impl<I: Indexing> Indexing for iter::Enumerate<I> {}
impl<I: Indexing> Indexing for iter::Rev<I> {}
impl<I: Indexing> Indexing for iter::Copied<I> {}

impl<P: ?Sized, I: Indexing> Holds for Iterates<P, I> {
    type Walk = walk::List;
}

macro_rules! standard {
    ($($kind:ident: [$($generics:tt)*] $iterator:ty => $walk:ty;)*) => {$(
        impl<P: Is<$kind> + ?Sized, $($generics)*> Holds for Iterates<P, $iterator> {
            type Walk = $walk;
        }
    )*};
}

standard! {
    List: [T] slice::Chunks<'_, T> => walk::List;
    List: [T] slice::ChunksMut<'_, T> => walk::List;
    List: [T] slice::ChunksExact<'_, T> => walk::List;
    List: [T] slice::ChunksExactMut<'_, T> => walk::List;
    List: [T] slice::Windows<'_, T> => walk::List;
    Text: [] str::Bytes<'_> => walk::List;
    Text: [] str::Chars<'_> => walk::Text<walk::Chars>;
    Text: [] str::CharIndices<'_> => walk::Text<walk::CharIndices>;
    Text: [] str::Lines<'_> => walk::Text<walk::Lines>;
    Text: [] str::SplitWhitespace<'_> => walk::Text<walk::Words>;
}

/// The walk for an iterator over what the source shows to be a list or a string.
#[inline(always)]
pub fn over<I>(_: impl FnOnce() -> I) -> <Iterates<str, I> as Holds>::Walk
where
    Iterates<str, I>: Holds,
{
    Default::default()
}
