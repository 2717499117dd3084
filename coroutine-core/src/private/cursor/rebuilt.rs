//! The two cursors of a loop that is written as a borrow. They have the same methods.

use core::convert::Infallible;
use core::marker::PhantomData;

use super::held;
use super::walk::{Again, End, Fetch, First, Foreign, Keyed, Listed, Start, Walk};

held! {
    /// A place in data that is borrowed afresh on each resume.
    #[cfg_attr(feature = "serde", serde(transparent))]
    pub struct Cursor<W>(W);

    /// Takes the place of a loop variable that is read from its list again after the yield.
    pub struct Rebuilt;

    /// The iterator as the user made it. `A` types the code that would have borrowed the data again.
    #[cfg_attr(feature = "serde", serde(transparent, bound(deserialize = "I: serde::Deserialize<'de>, A: Default")))]
    pub struct Held<I, A> {
        items: I,
        #[cfg_attr(feature = "serde", serde(skip))]
        arguments: A,
    }

    /// A single borrow is a loop over one item.
    pub struct One<T>(Option<T>);
}

impl<W: Start> Cursor<W> {
    #[inline(always)]
    pub fn again<D>(&self, borrow: impl FnOnce(W::Arguments) -> D) -> D {
        borrow(self.0.arguments())
    }

    #[inline]
    pub fn advance<'d, D>(&mut self, data: &'d mut D) -> Option<W::Item>
    where
        W: Walk<D> + Fetch<'d, D, First>,
    {
        match self.0.pass(data, End::Front, 1) {
            0 => self.0.item(data, End::Front),
            _ => None,
        }
    }

    #[inline]
    pub fn current<'d, D>(&self, data: &'d mut D) -> Option<W::Item>
    where
        W: Fetch<'d, D, Again>,
    {
        self.0.item(data, End::Front)
    }

    /// What a state holds for a variable of the loop.
    #[inline(always)]
    pub fn put_away<T>(&self, _item: T) -> Rebuilt {
        Rebuilt
    }

    /// The variable, where [`Self::current`] has none.
    #[cold]
    #[track_caller]
    pub fn take_back<T>(&self, _: Rebuilt) -> T {
        panic!("the item that this loop stood at is no longer in its list")
    }
}

type TypeOf<A> = PhantomData<fn() -> A>;

impl<I: Iterator, A> Held<I, TypeOf<A>> {
    #[inline(always)]
    pub fn again<D>(&self, _: impl FnOnce(A) -> D) {}

    #[inline]
    pub fn advance(&mut self, (): &mut ()) -> Option<I::Item> {
        self.items.next()
    }

    #[inline(always)]
    pub fn current(&self, (): &mut ()) -> Option<I::Item> {
        None
    }

    #[inline(always)]
    pub fn put_away<T>(&self, item: T) -> T {
        item
    }

    #[inline(always)]
    pub fn take_back<T>(&self, item: T) -> T {
        item
    }
}

#[inline(always)]
pub fn hold<I>(items: I) -> Held<I, TypeOf<()>> {
    let arguments = PhantomData;
    Held { items, arguments }
}

#[diagnostic::on_unimplemented(
    message = "this loop cannot be taken up again after a yield, since it is not over a standard list, map or string",
    label = "bind the iterator with `let` first, and loop over that",
    note = "the keys of a map or a set must be `Clone`; and for one entry of a map, write `#[again] let entry = &map[key];`"
)]
pub trait Standard {
    /// If the bound fails this is unknown, which silences the errors that would follow.
    type Cursor<W>: From<Cursor<W>>;
}

#[diagnostic::do_not_recommend]
impl Standard for Listed {
    type Cursor<W> = Cursor<W>;
}

#[diagnostic::do_not_recommend]
impl Standard for Keyed {
    type Cursor<W> = Cursor<W>;
}

/// The cursor of a loop that may not fall back on its iterator.
#[inline(always)]
pub fn rebuild<W: Start<Kind: Standard>>(walk: W) -> <W::Kind as Standard>::Cursor<W> {
    Cursor(walk).into()
}

/// The cursor that a kind of walk gets.
pub trait Outcome {
    /// There is a value of it only if the borrow is taken again.
    type Proof;
    const PROOF: Option<Self::Proof>;
    type Cursor<W: Start, I>;

    /// Each kind has one of these two. The other is in a branch that it never takes.
    fn rebuilt<W: Start, I>(_walk: W) -> Self::Cursor<W, I> {
        crate::__private::bug()
    }

    fn held<W: Start, I>(_items: I) -> Self::Cursor<W, I> {
        crate::__private::bug()
    }
}

impl<Kind: Standard> Outcome for Kind {
    type Proof = ();
    const PROOF: Option<()> = Some(());
    type Cursor<W: Start, I> = Cursor<W>;

    #[inline(always)]
    fn rebuilt<W: Start, I>(walk: W) -> Cursor<W> {
        Cursor(walk)
    }
}

impl Outcome for Foreign {
    type Proof = Infallible;
    const PROOF: Option<Infallible> = None;
    type Cursor<W: Start, I> = Held<I, TypeOf<W::Arguments>>;

    #[inline(always)]
    fn held<W: Start, I>(items: I) -> Self::Cursor<W, I> {
        let arguments = PhantomData;
        Held { items, arguments }
    }
}

/// Gives one type to the two branches that start a loop: with the walk `W`, or with the iterator `I`.
pub struct Choice<W, I>(PhantomData<fn() -> (W, I)>);

impl<W: Start<Kind: Outcome>, I> Choice<W, I> {
    pub const UNKNOWN: Self = Self(PhantomData);

    #[inline(always)]
    pub fn rebuilds(&self) -> bool {
        W::Kind::PROOF.is_some()
    }

    /// In the wrong branch this returns an empty type, so the borrow checker passes over the rest.
    #[inline(always)]
    pub fn assume_rebuilt(&self) -> <W::Kind as Outcome>::Proof {
        W::Kind::PROOF.unwrap()
    }

    #[inline(always)]
    pub fn rebuilt(&self, walk: W) -> <W::Kind as Outcome>::Cursor<W, I> {
        W::Kind::rebuilt(walk)
    }

    #[inline(always)]
    pub fn held(&self, items: I) -> <W::Kind as Outcome>::Cursor<W, I> {
        W::Kind::held(items)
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
