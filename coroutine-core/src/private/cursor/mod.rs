//! What a `for` loop that yields keeps its place with.

mod adapters;
mod borrowed;
mod owned;

pub use self::adapters::{Cloned, Enumerate, Rev, StepBy, cloned, enumerate, rev, step_by};
pub use self::borrowed::{AnyBorrow, Index, ListBorrow, Rebuilt};
pub use self::owned::{AnyIterator, ArrayItems, Inclusive, Items, KnownIterator, Range, VecItems};

/// Gives the closure its parameter's type, while temporaries of the first argument stay alive.
#[inline(always)]
pub fn with<I, C>(items: I, choose: impl FnOnce(I) -> C) -> C {
    choose(items)
}
