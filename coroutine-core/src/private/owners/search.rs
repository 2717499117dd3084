//! A search for entities through the type of one stored value, made as the script is compiled.
//!
//! A [`Search`] has no size. Its type holds two lists of [`Path`]s: those still to look at, and those
//! found. Each call of `step` looks at one, and method lookup takes the first of these that applies:
//! a plugin maps the type, or it is a container to look into, or it is passed over. The macro writes
//! as many steps as the source calls for. Only what is found becomes code.
//!
//! What is nested maps itself, at any depth, and takes no steps.

use core::marker::PhantomData;

use super::containers::{List, Open};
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
pub trait Nested<W: ?Sized, A, Kind> {
    fn map_nested(&mut self, map: &mut OwnerMap<'_>);
}

pub struct AsYieldable<Kind>(PhantomData<Kind>);
pub enum AsPending {}
pub enum AsGenerator {}
pub struct AsList<Kind>(PhantomData<Kind>);

impl<W: ?Sized, A, Kind, T: Yieldable<W, Kind>> Nested<W, A, AsYieldable<Kind>> for T {
    fn map_nested(&mut self, map: &mut OwnerMap<'_>) {
        Yieldable::map_owners(self, map);
    }
}

impl<W: ?Sized, A, T: Pending<W>> Nested<W, A, AsPending> for T {
    fn map_nested(&mut self, map: &mut OwnerMap<'_>) {
        Pending::map_owners(self, map);
    }
}

impl<W: ?Sized, A, T: Generator<A>> Nested<W, A, AsGenerator> for T {
    fn map_nested(&mut self, map: &mut OwnerMap<'_>) {
        Generator::map_owners(self, map);
    }
}

impl<W: ?Sized, A, Kind, T: List<Value: Nested<W, A, Kind>>> Nested<W, A, AsList<Kind>> for T {
    fn map_nested(&mut self, map: &mut OwnerMap<'_>) {
        self.each_value(&mut |value| value.map_nested(map));
    }
}

/// The stored value, which maps itself.
pub struct Itself<W: ?Sized, A, Kind>(PhantomData<(A, Kind, W)>);

impl<W: ?Sized, A, Kind, T: Nested<W, A, Kind>> Found<T> for Itself<W, A, Kind> {
    fn map(root: &mut T, map: &mut OwnerMap<'_>) {
        root.map_nested(map);
    }
}

/// A search that has not begun.
pub struct Start<W: ?Sized, A, T>(PhantomData<(T, A, W)>);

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
    use super::{HeldValues, Here, Itself, MapOwners, Mapped, Nested, Open, Path, Search, Start};

    pub trait IsNested<Kind>: Sized {
        type Next;
        fn begin(self) -> Self::Next;
    }

    impl<W: ?Sized, A, Kind, T: Nested<W, A, Kind>> IsNested<Kind> for Start<W, A, T> {
        type Next = Search<(Here<T>, ()), Itself<W, A, Kind>>;

        fn begin(self) -> Self::Next {
            Search::NEW
        }
    }

    pub trait IsData {
        type Next;
        fn begin(&self) -> Self::Next;
    }

    impl<W: ?Sized, A, T> IsData for Start<W, A, T> {
        type Next = Search<(Here<T>, ()), ()>;

        fn begin(&self) -> Self::Next {
            Search::NEW
        }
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
