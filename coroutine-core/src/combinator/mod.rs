//! Several waits as one.
//!
//! The scheduler holds the parts' waits (see `state::turn`), so a combinator whose parts all sleep
//! is not visited, and pauses and time scales reach inside it.

pub(crate) mod either;
pub(crate) mod join;
mod part;
pub(crate) mod race;

use core::marker::PhantomData;

/// The marker of a combinator, which carries those of its parts.
pub struct AsCombinator<Kinds>(PhantomData<Kinds>);

/// How many parts `join_all` and `race_all` hold without allocating.
const INLINE_PARTS: usize = 2;

/// The items of `Yieldable` that only visit each part, with `$each!(self, part => ..)`.
macro_rules! visit_parts {
    ($each:ident, $kinds:ty) => {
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
            $each!(&mut self.parts, part => part.abandon(world, cx));
        }

        fn withdraw(&mut self, world: &mut W, cx: &mut Cx<W>) {
            $each!(&mut self.parts, part => part.abandon(world, cx));
        }

        fn describe(&self, inspector: &mut Inspector) {
            $each!(&self.parts, part => part.describe::<W, _>(inspector));
        }

        fn lent_beats(&self, visit: &mut dyn FnMut(&Every)) {
            $each!(&self.parts, part => part.lent_beats::<W, _>(visit));
        }
    };
}

macro_rules! each_in_list {
    ($parts:expr, $part:ident => $visit:expr) => {
        for $part in $parts {
            $visit;
        }
    };
}

use {each_in_list, visit_parts};

/// Reads a list of parts. `SmallVec`'s own reader reserves whatever length the input claims.
#[cfg(feature = "serde")]
fn read_parts<'de, D, P>(deserializer: D) -> Result<smallvec::SmallVec<[P; INLINE_PARTS]>, D::Error>
where
    D: serde::Deserializer<'de>,
    P: serde::Deserialize<'de>,
{
    <alloc::vec::Vec<P> as serde::Deserialize>::deserialize(deserializer).map(Into::into)
}
