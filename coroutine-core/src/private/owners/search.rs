//! A search for entities through the type of one stored value, made as the script is compiled.
//!
//! A [`Search`] has no size. Its type holds two lists of [`Path`]s: those still to look at, and those
//! found. Each call of `step` looks at one, and method lookup takes the first of these that applies:
//! a plugin maps the type, or it is a container to look into, or it is passed over. The macro writes
//! as many steps as the source calls for. Only what is found becomes code.
//!
//! What is nested maps itself, at any depth, and takes no steps.

use core::marker::PhantomData;
use core::ops::Deref;

use super::containers::{List, Open};
use crate::script::coroutine::Coroutine;
use crate::script::generator::Generator;
use crate::script::owners::{HeldValues, Holds, HoldsNth, MapOwners, OwnerMap};
use crate::script::yieldable::{Pending, Yieldable};

/// Leads from a stored value to all the values of one type within it.
pub trait Path {
    type Root;
    type End;

    fn each(root: &mut Self::Root, visit: &mut dyn FnMut(&mut Self::End));
}

pub struct Here<T>(PhantomData<T>);

impl<T> Path for Here<T> {
    type Root = T;
    type End = T;

    fn each(root: &mut T, visit: &mut dyn FnMut(&mut T)) {
        visit(root);
    }
}

pub struct Within<P>(PhantomData<P>);

impl<P: Path<End: Holds>> Path for Within<P> {
    type Root = P::Root;
    type End = <P::End as Holds>::Value;

    fn each(root: &mut P::Root, visit: &mut dyn FnMut(&mut Self::End)) {
        P::each(root, &mut |holder| holder.each_value(visit));
    }
}

pub struct Nth<P, const N: usize>(PhantomData<P>);

impl<P: Path<End: HoldsNth<N>>, const N: usize> Path for Nth<P, N> {
    type Root = P::Root;
    type End = <P::End as HoldsNth<N>>::Value;

    fn each(root: &mut P::Root, visit: &mut dyn FnMut(&mut Self::End)) {
        P::each(root, &mut |holder| holder.each_nth(visit));
    }
}

/// Maps what has been found in a `T`.
pub trait Found<T> {
    fn map(root: &mut T, map: &mut OwnerMap<'_>);
}

impl<T> Found<T> for () {
    fn map(_: &mut T, _: &mut OwnerMap<'_>) {}
}

/// The ends of the path `P`, which `Plugin` maps, after what was found `Before`.
pub struct Mapped<Before, P, Plugin>(PhantomData<(Before, P, Plugin)>);

impl<Before: Found<P::Root>, P: Path, Plugin> Found<P::Root> for Mapped<Before, P, Plugin>
where
    HeldValues: MapOwners<Plugin, P::End>,
{
    fn map(root: &mut P::Root, map: &mut OwnerMap<'_>) {
        Before::map(root, map);
        P::each(root, &mut |value| {
            <HeldValues as MapOwners<Plugin, P::End>>::map_owners(value, map);
        });
    }
}

/// What maps itself, in a world `W` or resumed with an `A`. `Kind` keeps the implementations apart.
///
/// A game's type may be a coroutine, an instruction and a generator at once, so each has a `RANK` of
/// its own, and the first counts.
pub trait Nested<W: ?Sized, A, const RANK: u8, Kind> {
    fn map_nested(&mut self, map: &mut OwnerMap<'_>);
}

pub struct AsYieldable<Kind>(PhantomData<Kind>);
pub enum AsPending {}
pub struct AsList<Kind>(PhantomData<Kind>);

impl<W: ?Sized, A, T: Coroutine<W>> Nested<W, A, 0, ()> for T {
    fn map_nested(&mut self, map: &mut OwnerMap<'_>) {
        Coroutine::map_owners(self, map);
    }
}

impl<W: ?Sized, A, T: Pending<W>> Nested<W, A, 0, AsPending> for T {
    fn map_nested(&mut self, map: &mut OwnerMap<'_>) {
        Pending::map_owners(self, map);
    }
}

impl<W: ?Sized, A, Kind, T: Yieldable<W, Kind>> Nested<W, A, 1, AsYieldable<Kind>> for T {
    fn map_nested(&mut self, map: &mut OwnerMap<'_>) {
        Yieldable::map_owners(self, map);
    }
}

impl<W: ?Sized, A, T: Generator<A>> Nested<W, A, 2, ()> for T {
    fn map_nested(&mut self, map: &mut OwnerMap<'_>) {
        Generator::map_owners(self, map);
    }
}

impl<W: ?Sized, A, const RANK: u8, Kind, T> Nested<W, A, RANK, AsList<Kind>> for T
where
    T: List<Value: Nested<W, A, RANK, Kind>>,
{
    fn map_nested(&mut self, map: &mut OwnerMap<'_>) {
        self.each_value(&mut |value| value.map_nested(map));
    }
}

/// The stored value, which maps itself.
pub struct Itself<W: ?Sized, A, const RANK: u8, Kind>(PhantomData<(A, Kind, W)>);

impl<W: ?Sized, A, const RANK: u8, Kind, T> Found<T> for Itself<W, A, RANK, Kind>
where
    T: Nested<W, A, RANK, Kind>,
{
    fn map(root: &mut T, map: &mut OwnerMap<'_>) {
        root.map_nested(map);
    }
}

/// A search that has not begun.
pub struct Start<W: ?Sized, A, T>(PhantomData<(T, A, W)>);

/// The same, for a value of no rank.
pub struct Data<T>(PhantomData<T>);

impl<W: ?Sized, A, T> Deref for Start<W, A, T> {
    type Target = Data<T>;

    fn deref(&self) -> &Data<T> {
        &Data(PhantomData)
    }
}

impl<T> Data<T> {
    #[inline(always)]
    pub fn begin(&self) -> Search<(Here<T>, ()), ()> {
        Search::NEW
    }
}

#[inline(always)]
pub fn search<W: ?Sized, A, T>(_: &T) -> Start<W, A, T> {
    Start(PhantomData)
}

/// `Ahead` is `()` or `(path, rest)`.
pub struct Search<Ahead, Found>(PhantomData<(Ahead, Found)>);

impl<Ahead, F> Search<Ahead, F> {
    const NEW: Self = Self(PhantomData);

    #[inline]
    pub fn map<T>(self, root: &mut T, map: &mut OwnerMap<'_>)
    where
        F: Found<T>,
    {
        F::map(root, map);
    }
}

impl<F> Search<(), F> {
    #[inline(always)]
    pub fn step(self) -> Self {
        self
    }
}

/// The methods of a search. Those that take `self` are tried first, then `&self`, then `&mut self`.
pub mod probes {
    use super::*;

    macro_rules! ranks {
        ($($probe:ident: $rank:literal by $receiver:ty;)*) => {$(
            pub trait $probe<Kind>: Sized {
                type Next;
                fn begin(self: $receiver) -> Self::Next;
            }

            impl<W: ?Sized, A, Kind, T: Nested<W, A, $rank, Kind>> $probe<Kind> for Start<W, A, T> {
                type Next = Search<(Here<T>, ()), Itself<W, A, $rank, Kind>>;

                fn begin(self: $receiver) -> Self::Next {
                    Search::NEW
                }
            }
        )*};
    }

    ranks! {
        IsCoroutine: 0 by Self;
        IsYieldable: 1 by &Self;
        IsGenerator: 2 by &mut Self;
    }

    pub trait IsMapped<Plugin>: Sized {
        type Next;
        fn step(self) -> Self::Next;
    }

    impl<P: Path, Rest, F, Plugin> IsMapped<Plugin> for Search<(P, Rest), F>
    where
        HeldValues: MapOwners<Plugin, P::End>,
    {
        type Next = Search<Rest, Mapped<F, P, Plugin>>;

        fn step(self) -> Self::Next {
            Search::NEW
        }
    }

    pub trait IsContainer {
        type Next;
        fn step(&self) -> Self::Next;
    }

    impl<P: Path<End: Open>, Rest, F> IsContainer for Search<(P, Rest), F> {
        type Next = Search<<P::End as Open>::Paths<P, Rest>, F>;

        fn step(&self) -> Self::Next {
            Search::NEW
        }
    }

    pub trait IsOther {
        type Next;
        fn step(&mut self) -> Self::Next;
    }

    impl<P, Rest, F> IsOther for Search<(P, Rest), F> {
        type Next = Search<Rest, F>;

        fn step(&mut self) -> Self::Next {
            Search::NEW
        }
    }
}
