//! Errors in words of ours for a held value whose type shows that it is a borrow.
//!
//! rustc refuses any such borrow, but cannot say what to do. Only what cannot be `'static` counts here:
//! a `&mut`, and a reference to a part of the standard collection that a method was called on.

use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;
use core::marker::PhantomData;

use super::probe::{Otherwise, falls_back};

/// That this type borrows from an `Owner`. A `&str` counts only if it comes `DIRECTLY` from that, and
/// a `&mut` only if it is `INSIDE`: of the world, or in a function that is lent nothing.
pub trait LentBy<Owner: ?Sized, const DIRECTLY: bool, const INSIDE: bool> {}

impl<T, O: ?Sized, const D: bool> LentBy<O, D, true> for &mut T {}
impl<T: LentBy<O, D, I>, O: ?Sized, const D: bool, const I: bool> LentBy<O, D, I> for Option<T> {}
impl<const I: bool> LentBy<String, true, I> for &str {}

macro_rules! parts {
    ($([$($generics:tt)*] $owner:ty: $part:ty;)*) => {$(
        impl<const D: bool, const I: bool, $($generics)*> LentBy<$owner, D, I> for $part {}
    )*};
}

parts! {
    [T] Vec<T>: &T;
    [T] Vec<T>: &[T];
    [T, const N: usize] [T; N]: &T;
    [T] VecDeque<T>: &T;
    [T] BTreeSet<T>: &T;
    [K, V] BTreeMap<K, V>: &V;
    [K, V, X] BTreeMap<K, V>: (&K, X);
}
#[cfg(feature = "std")]
parts! {
    [T, S] std::collections::HashSet<T, S>: &T;
    [K, V, S] std::collections::HashMap<K, V, S>: &V;
    [K, V, S, X] std::collections::HashMap<K, V, S>: (&K, X);
}

pub struct Made<const D: bool, const I: bool, O: ?Sized, T>(PhantomData<T>, PhantomData<O>);

pub fn from<const D: bool, const I: bool, O: ?Sized, T>(
    _owner: &O,
    _value: &T,
) -> Made<D, I, O, T> {
    Made(PhantomData, PhantomData)
}

/// The argument of a check. It stands at the local, and so does the error.
pub struct Borrow;

#[diagnostic::on_unimplemented(
    message = "this borrows from a local or from the world, and is still in use after a yield",
    label = "put `#[again]` on a `let` of it, to evaluate that again after each yield",
    note = "or hold an index, a key or a clone: a suspended function is plain data, and the world is lent only up to the next yield"
)]
pub trait NotHeld {}

#[diagnostic::on_unimplemented(
    message = "this loop borrows from a local or from the world, and is still in use after a yield",
    label = "`collect()` owned items, indices or keys into a `Vec`, and loop over that",
    note = "a suspended function is plain data, and the world is lent only up to the next yield"
)]
pub trait NotLooped {}

impl<const D: bool, const I: bool, O: ?Sized, T: LentBy<O, D, I>> Made<D, I, O, T> {
    pub fn in_a_let(&self, _: impl NotHeld) {}
}

impl<const D: bool, const I: bool, O: ?Sized, T: Iterator<Item: LentBy<O, D, I>>> Made<D, I, O, T> {
    pub fn in_a_loop(&self, _: impl NotLooped) {}
}

impl Otherwise {
    pub fn in_a_let(&self, _: Borrow) {}
    pub fn in_a_loop(&self, _: Borrow) {}
    pub fn looked_up(&self, _: Borrow) {}

    pub fn lifetime(&self) {}
}

falls_back!([const D: bool, const I: bool, O: ?Sized, T] Made<D, I, O, T>);

/// A `&T` may be `'static`, which only the borrow checker knows. Its error has no room for words of
/// ours, but names a type that is invariant.
pub struct PutAgainOnTheLetOfThisBorrow<T>(PhantomData<fn(T) -> T>);

#[inline(always)]
pub fn of<T>(_: &T) -> PutAgainOnTheLetOfThisBorrow<T> {
    PutAgainOnTheLetOfThisBorrow(PhantomData)
}

/// What a state can hold in place of a `T`.
pub trait Needs<T> {
    type Held;
}

impl<T> Needs<T> for () {
    type Held = T;
}

impl<T: ?Sized + 'static> Needs<&T> for Borrow {
    type Held = &'static T;
}

impl<T: ?Sized + 'static> Needs<Option<&T>> for Borrow {
    type Held = Option<&'static T>;
}

impl<T> PutAgainOnTheLetOfThisBorrow<T>
where
    Borrow: Needs<T>,
{
    pub fn lifetime(&self) -> Borrow {
        Borrow
    }
}

impl<A> super::Probe<A> {
    #[inline(always)]
    pub fn lasts<T>(&self, _: &T, _: PutAgainOnTheLetOfThisBorrow<A::Held>)
    where
        A: Needs<T>,
    {
    }
}

falls_back!([T] PutAgainOnTheLetOfThisBorrow<T>);

#[diagnostic::on_unimplemented(
    message = "`#[again]` would start this iterator afresh after each yield",
    label = "remove `#[again]`, and `collect()` owned items into a `Vec`, or hold an index"
)]
pub trait NotRestarted {}

impl<const D: bool, const I: bool, T: Iterator> Made<D, I, (), T> {
    /// `T` is the type of a `mut` name that `#[again]` binds.
    pub fn looked_up(&self, _: impl NotRestarted) {}
}
