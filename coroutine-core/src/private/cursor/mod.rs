//! What a `for` loop that yields keeps its place with.
//!
//! | the loop is over | its cursor | in |
//! |---|---|---|
//! | a range, or a collection by value | an iterator that can be saved | `owned`, `adapters` |
//! | a borrow of a standard collection or string | a walk, beside which the borrow is taken again | `rebuilt`, `walk` |
//! | anything else that is written like such a borrow | the iterator itself | `rebuilt`, `questions` |

mod adapters;
mod owned;
mod questions;
mod rebuilt;
pub mod walk;

pub use self::adapters::{Enumerate, Rev, StepBy, enumerate, rev, step_by};
pub use self::owned::{ArrayItems, Inclusive, Items, Range, VecItems};
pub use self::questions::*;
pub use self::rebuilt::{Choice, Cursor, Held, Rebuilt, hold, one, rebuild};
pub use self::walk::borrowed;

/// Gives the closure its parameter's type, while temporaries of the first argument stay alive.
#[inline(always)]
pub fn with<I, C>(items: I, choose: impl FnOnce(I) -> C) -> C {
    choose(items)
}

#[diagnostic::on_unimplemented(
    message = "the closures in the head of this loop run pass by pass, but `{Self}` is no iterator",
    label = "bind the whole head with `let` first, and loop over that"
)]
pub trait Lazy {}

#[diagnostic::do_not_recommend]
impl<I: Iterator> Lazy for I {}

/// Keeps the `map` of an array, or any other that is not an iterator's, from being taken for that.
#[inline(always)]
pub fn lazy<I: Lazy>(items: I) -> I {
    items
}

/// For an `enumerate` after a closure. It wraps, since an edited save may hold any index.
#[inline]
pub fn count_up(next: &mut usize) -> usize {
    core::mem::replace(next, next.wrapping_add(1))
}

/// For a `skip` or a `take` after a closure. Says whether there was anything left to count.
#[inline]
pub fn count_down(left: &mut usize) -> bool {
    core::mem::replace(left, left.saturating_sub(1)) > 0
}

/// Declares types that a state may hold, whatever the machine derives.
macro_rules! held {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        $item
    )*};
}

pub(super) use held;
