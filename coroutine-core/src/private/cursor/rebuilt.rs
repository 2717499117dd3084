//! The two cursors of a borrow, between which its [`Verdict`] chooses.
//!
//! Generated code has a branch for each, and both must compile for any types. Each branch starts with
//! a call of `assume_rebuilt` or `assume_held`. In the wrong one that returns an empty type, so the
//! borrow checker passes over the rest: it may name a local that the other branch has moved.

use core::any::type_name;
use core::convert::Infallible;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use super::held;
use super::verdict::{May, Must, Never, Verdict};
use super::walk::{Again, End, Fetch, First, Walk};

#[cold]
pub(super) fn other_branch() -> ! {
    unreachable!("a borrow's types chose the other branch")
}

/// The methods by which generated code tells the two kinds of cursor apart.
macro_rules! kind {
    (rebuilds) => {
        #[inline(always)]
        pub fn rebuilds(&self) -> bool {
            true
        }

        #[inline(always)]
        pub fn assume_rebuilt(&self) {}

        pub fn assume_held(&self) -> core::convert::Infallible {
            super::rebuilt::other_branch()
        }

        #[inline(always)]
        pub fn park<T>(&self, _item: T) -> super::Rebuilt {
            super::Rebuilt
        }

        #[cold]
        #[track_caller]
        pub fn unpark<T>(&self, _: super::Rebuilt) -> T {
            panic!("the item that this loop stood at is no longer in its list")
        }

        /// What a state holds for a local that nothing but this cursor needs.
        #[inline(always)]
        pub fn keep<T>(&self, root: T) -> T {
            root
        }

        pub fn leave_out<T>(&self) -> T {
            super::rebuilt::other_branch()
        }

        #[inline(always)]
        pub fn kept<T>(&self, root: T) -> T {
            root
        }
    };
    (holds) => {
        #[inline(always)]
        pub fn rebuilds(&self) -> bool {
            false
        }

        pub fn assume_rebuilt(&self) -> core::convert::Infallible {
            super::rebuilt::other_branch()
        }

        #[inline(always)]
        pub fn assume_held(&self) {}

        #[inline(always)]
        pub fn park<T>(&self, item: T) -> T {
            item
        }

        #[inline(always)]
        pub fn unpark<T>(&self, item: T) -> T {
            item
        }

        /// The state must not name `T`: nothing would bound its lifetimes, and rustc would take
        /// them for `'static`.
        pub fn keep<T>(&self, _: T) -> super::Absent<()> {
            super::rebuilt::other_branch()
        }

        #[inline(always)]
        pub fn leave_out(&self) -> super::Absent<()> {
            super::Absent::default()
        }

        pub fn kept<T>(&self, _: super::Absent<()>) -> T {
            super::rebuilt::other_branch()
        }
    };
}

pub(super) use kind;

pub trait Outcome {
    const REBUILDS: bool;
    type IfRebuilt: Proof;
    type IfHeld: Proof;
    type Cursor<A, W, I>;

    fn rebuilt<A, W, I>(arguments: A, walk: W) -> Self::Cursor<A, W, I>;
    fn held<A, W, I>(items: I) -> Self::Cursor<A, W, I>;
}

pub trait Proof {
    fn given() -> Self;
}

impl Proof for () {
    #[inline(always)]
    fn given() {}
}

impl Proof for Infallible {
    fn given() -> Self {
        other_branch()
    }
}

impl Outcome for Must {
    const REBUILDS: bool = true;
    type IfRebuilt = ();
    type IfHeld = Infallible;
    type Cursor<A, W, I> = Rebuilding<A, W>;

    #[inline(always)]
    fn rebuilt<A, W, I>(arguments: A, walk: W) -> Rebuilding<A, W> {
        Rebuilding { arguments, walk }
    }

    fn held<A, W, I>(_: I) -> Rebuilding<A, W> {
        other_branch()
    }
}

macro_rules! holds {
    ($($answer:ty),*) => {$(
        impl Outcome for $answer {
            const REBUILDS: bool = false;
            type IfRebuilt = Infallible;
            type IfHeld = ();
            type Cursor<A, W, I> = Holding<I, Absent<A>>;

            fn rebuilt<A, W, I>(_: A, _: W) -> Self::Cursor<A, W, I> {
                other_branch()
            }

            #[inline(always)]
            fn held<A, W, I>(items: I) -> Self::Cursor<A, W, I> {
                Holding { items, arguments: Absent::default() }
            }
        }
    )*};
}

holds!(May, Never);

/// Gives the two branches that start a borrow one type.
#[expect(clippy::type_complexity, reason = "it only names the parameters")]
pub struct Choice<O, A, W, I>(PhantomData<fn() -> (O, A, W, I)>);

impl<O: Outcome, A, W, I> Choice<O, A, W, I> {
    pub const UNKNOWN: Self = Self(PhantomData);

    pub fn is(&self, _: Verdict<O>) {}

    #[inline(always)]
    pub fn rebuilds(&self) -> bool {
        O::REBUILDS
    }

    #[inline(always)]
    pub fn assume_rebuilt(&self) -> O::IfRebuilt {
        Proof::given()
    }

    #[inline(always)]
    pub fn assume_held(&self) -> O::IfHeld {
        Proof::given()
    }

    #[inline(always)]
    pub fn rebuilt(&self, arguments: A, walk: W) -> O::Cursor<A, W, I> {
        O::rebuilt(arguments, walk)
    }

    #[inline(always)]
    pub fn held(&self, items: I) -> O::Cursor<A, W, I> {
        O::held(items)
    }
}

held! {
    /// A place in data that is borrowed afresh on each resume.
    pub struct Rebuilding<A, W> {
        /// The indices and sizes that it takes to borrow the data.
        arguments: A,
        walk: W,
    }

    /// The iterator as the user made it.
    #[cfg_attr(
        feature = "serde",
        serde(transparent, bound(deserialize = "I: serde::Deserialize<'de>, A: Default"))
    )]
    pub struct Holding<I, A> {
        items: I,
        #[cfg_attr(feature = "serde", serde(skip))]
        arguments: A,
    }

    /// A single borrow is a loop over one item.
    pub struct One<T>(Option<T>);
}

crate::script::owners::holds_field!([I, A] Holding<I, A> => items: I);

/// The cursor of a borrow that is held whatever its types.
#[inline(always)]
pub fn hold<I>(items: I) -> Holding<I, Absent<()>> {
    Never::held::<(), (), I>(items)
}

impl<A: Clone, W> Rebuilding<A, W> {
    kind!(rebuilds);

    #[inline(always)]
    pub fn arguments(&self) -> A {
        self.arguments.clone()
    }

    #[inline]
    pub fn advance<D>(&mut self, data: &mut Option<D>) -> Option<W::Item>
    where
        W: Walk<D> + Fetch<D, First>,
    {
        let data = data.as_mut()?;
        match self.walk.pass(data, End::Front, 1) {
            0 => self.walk.item(data, End::Front),
            _ => None,
        }
    }

    #[inline]
    pub fn current<D>(&self, data: &mut Option<D>) -> Option<W::Item>
    where
        W: Fetch<D, Again>,
    {
        self.walk.item(data.as_mut()?, End::Front)
    }
}

impl<I: Iterator, A> Holding<I, Absent<A>> {
    kind!(holds);

    pub fn arguments(&self) -> A {
        other_branch()
    }

    #[inline]
    pub fn advance<D>(&mut self, _: &mut Option<D>) -> Option<I::Item> {
        self.items.next()
    }

    #[inline(always)]
    pub fn current<D>(&self, _: &mut Option<D>) -> Option<I::Item> {
        None
    }
}

#[inline(always)]
pub fn one<T>(borrow: T) -> One<T> {
    One(Some(borrow))
}

impl<T> Iterator for One<T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        self.0.take()
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.iter().size_hint()
    }
}

impl<T> DoubleEndedIterator for One<T> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<T> {
        self.0.take()
    }
}

impl<T> ExactSizeIterator for One<T> {}

/// Stands for a value that a state does not hold after all. It has every trait, and no save shows it.
pub struct Absent<T>(PhantomData<fn() -> T>);

/// A lifetime in `T` rules out a `TypeId`.
#[inline]
pub fn is_absent<T>() -> bool {
    let family = type_name::<Absent<()>>().trim_end_matches("()>");
    size_of::<T>() == 0 && type_name::<T>().starts_with(family)
}

impl<T> Default for Absent<T> {
    #[inline(always)]
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T> Clone for Absent<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Absent<T> {}

impl<T> PartialEq for Absent<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Absent<T> {}

impl<T> Hash for Absent<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl<T> fmt::Debug for Absent<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("_")
    }
}

#[cfg(feature = "serde")]
impl<T> serde::Serialize for Absent<T> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_unit()
    }
}

#[cfg(feature = "serde")]
impl<'de, T> serde::Deserialize<'de> for Absent<T> {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        <()>::deserialize(from).map(|()| Self::default())
    }
}
