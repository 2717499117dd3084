//! What joins and races share.
//!
//! The scheduler holds the parts' waits (see `kernel::branches`), so a combinator whose parts all sleep
//! is not visited, and pauses and time scales reach inside it.

use core::marker::PhantomData;

/// The marker of a combinator, which carries those of its parts.
pub struct AsCombinator<Kinds>(PhantomData<Kinds>);

/// How many parts `join_all` and `race_all` hold without allocating.
pub(super) const INLINE_PARTS: usize = 2;

/// The items of `Yieldable` that only visit each part, of a `list` or at a tuple's `[indices]`.
macro_rules! visit_parts {
    ($shape:tt, $kinds:ty) => {
        type Kept = Whole<Self, AsCombinator<$kinds>>;

        #[inline]
        fn begin(&mut self, _: &mut W, _: &mut Cx<W>) -> Option<Wait> {
            None
        }

        #[inline]
        fn keep(self) -> Self::Kept {
            Whole(self, core::marker::PhantomData)
        }

        fn abandon(&mut self, world: &mut W, cx: &mut Cx<W>) {
            super::combinator::each_part!($shape, [&mut] self.parts, part => part.abandon(world, cx));
        }

        fn withdraw(&mut self, world: &mut W, cx: &mut Cx<W>) {
            super::combinator::each_part!($shape, [&mut] self.parts, part => part.abandon(world, cx));
        }

        fn describe(&self, inspector: &mut Inspector) {
            super::combinator::each_part!($shape, [&] self.parts, part => part.describe::<W, _>(inspector));
        }

        fn lent_beats(&self, visit: &mut dyn FnMut(&Every)) {
            super::combinator::each_part!($shape, [&] self.parts, part => part.lent_beats::<W, _>(visit));
        }
    };
}

macro_rules! each_part {
    (list, [$($borrow:tt)+] $parts:expr, $part:ident => $visit:expr) => {
        for $part in $($borrow)+ $parts {
            $visit;
        }
    };
    ([$($nth:tt)+], $borrow:tt $parts:expr, $part:ident => $visit:expr) => {$(
        let $part = super::combinator::each_part!(@borrow $borrow $parts.$nth);
        $visit;
    )+};
    (@borrow [$($borrow:tt)+] $place:expr) => { $($borrow)+ $place };
}

pub(super) use {each_part, visit_parts};

/// Refuses parts of which only some are over, since they all end together.
#[cfg(feature = "serde")]
pub(super) fn check_over<E: serde::de::Error>(
    over: impl IntoIterator<Item = bool>,
) -> Result<(), E> {
    let mut over = over.into_iter();
    let first = over.next();
    match over.all(|other| Some(other) == first) {
        true => Ok(()),
        false => Err(E::custom(super::Impossible(
            "it has ended in some parts, and goes on in others",
        ))),
    }
}

/// The parts of a tuple combinator, as a save has them.
#[cfg(feature = "serde")]
pub trait SavedParts {
    /// Whether each is over.
    fn over(&self) -> impl Iterator<Item = bool>;
}

/// Reads a list of parts. `SmallVec`'s own reader reserves whatever length the input claims.
#[cfg(feature = "serde")]
pub(super) fn read_parts<'de, D, A, O>(
    deserializer: D,
) -> Result<smallvec::SmallVec<[super::part::Part<A, O>; INLINE_PARTS]>, D::Error>
where
    D: serde::Deserializer<'de>,
    A: serde::Deserialize<'de>,
    O: serde::Deserialize<'static>,
{
    let parts: alloc::vec::Vec<_> = serde::Deserialize::deserialize(deserializer)?;
    check_over(parts.iter().map(super::part::Part::is_over))?;
    Ok(parts.into())
}
