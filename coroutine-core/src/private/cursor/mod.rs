//! What a `for` loop that yields keeps its place with.
//!
//! | the loop is over | its cursor | in |
//! |---|---|---|
//! | a range, or a list by value | an iterator that can be saved | `owned`, `adapters` |
//! | a whole borrowed list | a count, in the shape that the first release saved | `borrowed` |
//! | any other borrow | a walk, if the types allow, and else the iterator | `rebuilt`, `verdict`, `walk` |

mod adapters;
mod borrowed;
mod owned;
mod rebuilt;
pub mod refusal;
mod verdict;
pub mod walk;

pub use self::adapters::{Cloned, Enumerate, Rev, StepBy, cloned, enumerate, rev, step_by};
pub use self::borrowed::{AnyBorrow, Held, Index, ListBorrow, Rebuilt, Source};
pub use self::owned::{AnyIterator, ArrayItems, Inclusive, Items, KnownIterator, Range, VecItems};
pub use self::rebuilt::{Absent, Choice, Holding, Rebuilding, hold, is_absent, one};
pub use self::verdict::rebuild;

/// Gives the closure its parameter's type, while temporaries of the first argument stay alive.
#[inline(always)]
pub fn with<I, C>(items: I, choose: impl FnOnce(I) -> C) -> C {
    choose(items)
}

/// Declares types that a state may hold, whatever the machine derives.
macro_rules! held {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        $item
    )*};
}

use held;
