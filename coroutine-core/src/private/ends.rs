//! What the lint behind [`coroutine_drops`] gets wrong about a local that ends at a yield.
//!
//! A method call prefers the implementation that needs the fewest added references. So each question is a
//! trait on `&Probe` for the exception, and another on `Probe` for all other types.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;

pub use coroutine_drops::{TheYield, all_of, any, closure, ends, temporaries, watch};
use smallvec::{Array, SmallVec};

use super::Probe;
use super::cursor::{Cursor, Enumerate, Held, Items, Rev, StepBy};

/// The lint takes these for plain memory, but a `Weak` or a count can notice their drop.
pub trait Counted {}

impl<T: ?Sized> Counted for alloc::rc::Rc<T> {}
#[cfg(target_has_atomic = "ptr")]
impl<T: ?Sized> Counted for alloc::sync::Arc<T> {}
impl<T: Counted> Counted for Option<T> {}
impl<T: Counted> Counted for Box<T> {}
impl<T: Counted> Counted for Vec<T> {}
impl<T: Counted> Counted for VecDeque<T> {}
impl<T: Counted, const N: usize> Counted for [T; N] {}
impl<K, T: Counted> Counted for BTreeMap<K, T> {}
#[cfg(feature = "std")]
impl<K, T: Counted, S> Counted for std::collections::HashMap<K, T, S> {}

#[diagnostic::on_unimplemented(
    message = "this `{Self}` would be dropped at a yield, where a plain function keeps it",
    label = "not used after the yield, so the machine does not hold it",
    note = "write `drop(..)` where it should end: after the yield to keep it, or before the yield to let it go"
)]
pub trait MayEndEarly {}

#[diagnostic::do_not_recommend]
impl MayEndEarly for () {}

pub fn refuse<T: MayEndEarly>(_: T) {}

/// The lint takes a `SmallVec` for a guard, although its destructor only drops its items.
pub trait OnlyItems {
    type Item;
}

macro_rules! only_items {
    ($bound:path: $($holder:ty),*) => {$(
        impl<T: $bound> OnlyItems for $holder {
            type Item = T::Item;
        }
    )*};
}

only_items!(Array: SmallVec<T>, smallvec::IntoIter<T>);
only_items!(OnlyItems: Option<T>, Box<T>, Vec<T>);
only_items!(OnlyItems: Items<T>, Rev<T>, Enumerate<T>, StepBy<T>, Cursor<T>);

impl<T: OnlyItems, A> OnlyItems for Held<T, A> {
    type Item = T::Item;
}

/// Each method gives a type to be checked in place of the local's, and is never run.
#[allow(
    drop_bounds,
    reason = "one question is whether the type itself has a destructor"
)]
pub mod questions {
    use core::convert::Infallible;

    use super::{Counted, OnlyItems, Probe, Vec, any};

    macro_rules! question {
        ($method:ident, $exception:ident for [$($generics:tt)*] $ty:ty => $special:ty, $other:ident => $usual:ty) => {
            pub trait $exception {
                type Answer;
                fn $method(&self) -> Self::Answer { any() }
            }
            impl<$($generics)*> $exception for &Probe<$ty> { type Answer = $special; }

            pub trait $other {
                type Answer;
                fn $method(&self) -> Self::Answer { any() }
            }
            impl<T> $other for Probe<T> { type Answer = $usual; }
        };
    }

    question!(counted, IsCounted for [T: Counted] T => T, NotCounted => ());
    question!(whole, WholeList for [T: OnlyItems] T => Vec<T::Item>, WholeValue => T);
    question!(items, ListItems for [T: OnlyItems] T => Vec<T::Item>, NoItems => ());
    // If a pattern has bound every part, only a destructor of the type itself can be left.
    question!(shell, HasShell for [T: Drop] T => T, NoShell => ());
    // No value of an empty type can be made, so that cuts the way to the lint off.
    question!(gate, ListGate for [T: OnlyItems] T => Infallible, OpenGate => ());
}
