//! The outermost walk of a loop, which also knows how to borrow the data again.

use core::marker::PhantomData;

use super::*;
use crate::__private::cursor::held;

/// A walk over lists, strings and ranges.
pub struct Listed;
/// One that has a map or a set among those.
pub struct Keyed;
/// Stands for a walk over anything else, which could run the user's code or find another place.
#[derive(Default)]
pub struct Foreign;

pub trait Kind {
    /// The kind of a walk over this and `Other`.
    type And<Other: Kind>: Kind;
    /// The start of `W` where it is written as a loop over a whole list.
    type Whole<W>;

    fn whole<W>(walk: W) -> Self::Whole<W>;
}

macro_rules! kinds {
    ($($kind:ty: $and:ty, $whole:ty = $make:expr;)*) => {$(
        impl Kind for $kind {
            type And<Other: Kind> = $and;
            type Whole<W> = $whole;

            #[inline(always)]
            fn whole<W>(walk: W) -> $whole {
                $make(walk)
            }
        }
    )*};
}

kinds! {
    Listed: Other, Count<W> = |_| Count(0, PhantomData);
    Keyed: Other, Rebuilding<(), W> = |walk| with(walk, ());
    Foreign: Foreign, Count<W> = |_| Count(0, PhantomData);
}

pub trait Sorted {
    type Kind: Kind;
}

macro_rules! sorted {
    ($kind:ty: $([$($generics:tt)*] $walk:ty),*) => {$(
        impl<$($generics)*> Sorted for $walk {
            type Kind = $kind;
        }
    )*};
}

sorted!(Listed: [] List, [C] Text<C>, [R, T] Numbers<R, T>);
sorted!(Keyed: [K, Part] Keys<K, Part>);
sorted!(Foreign: [] Foreign);
sorted!(W::Kind: [W: Sorted] Rev<W>, [W: Sorted] Copied<W>, [W: Sorted] Cloned<W>, [W: Sorted] Enumerate<W>);
sorted!(W::Kind: [W: Sorted] Skip<W>, [W: Sorted] Take<W>, [W: Sorted] StepBy<W>);
sorted!(W::Kind: [W: Sorted] Count<W>, [A, W: Sorted] Rebuilding<A, W>);
sorted!(<A::Kind as Kind>::And<B::Kind>: [A: Sorted, B: Sorted] Zip<A, B>, [A: Sorted, B: Sorted] Chain<A, B>);

pub trait Start: Sorted {
    /// The indices and sizes that it takes to borrow the data.
    type Arguments;

    fn arguments(&self) -> Self::Arguments;
}

held! {
    pub struct Rebuilding<A, W> {
        arguments: A,
        pub(super) walk: W,
    }

    /// How many items of a whole list have been taken. Saves have always held just that.
    #[cfg_attr(feature = "serde", serde(transparent))]
    pub struct Count<W>(usize, PhantomData<W>);
}

#[inline(always)]
pub fn with<A, W>(walk: W, arguments: A) -> Rebuilding<A, W> {
    Rebuilding { arguments, walk }
}

#[inline(always)]
pub fn whole<W: Sorted>(walk: W) -> <W::Kind as Kind>::Whole<W> {
    W::Kind::whole(walk)
}

impl<A: Clone, W: Sorted> Start for Rebuilding<A, W> {
    type Arguments = A;

    #[inline(always)]
    fn arguments(&self) -> A {
        self.arguments.clone()
    }
}

impl<W: Sorted> Start for Count<W> {
    type Arguments = ();

    #[inline(always)]
    fn arguments(&self) {}
}

/// Only a cursor drives it, which asks for one item at the front and then fetches that.
impl<D, W> Walk<D> for Count<W> {
    #[inline]
    fn pass(&mut self, _: &D, _: End, count: usize) -> usize {
        self.0 = self.0.saturating_add(count);
        0
    }
}

impl<'d, D, Time, W: Default + Walk<D> + Fetch<'d, D, Time>> Fetch<'d, D, Time> for Count<W> {
    type Item = W::Item;

    #[inline]
    fn item(&self, data: &'d mut D, end: End) -> Option<W::Item> {
        let mut walk = W::default();
        match walk.pass(data, end, self.0) {
            0 => walk.item(data, end),
            _ => None,
        }
    }
}
