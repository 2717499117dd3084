//! What the lint behind [`coroutine_drops`] gets wrong about a local that ends at a yield.
//!
//! A method call prefers the implementation that needs the fewest added references. So each question is a
//! trait on `&Probe` for the exception, and another on `Probe` for all other types.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
#[cfg(feature = "std")]
use std::collections::{HashMap, HashSet};

pub use coroutine_drops::{TheYield, all_of, any, closure, ends, temporaries, watch};
use smallvec::{Array, SmallVec};

use super::Probe;
use super::cursor::{Cursor, Enumerate, Held, Items, Rev, StepBy};

/// The lint takes these for plain memory. But a `Weak` can notice the drop of a counted pointer, and the
/// others may hold any value. `Way` says where in the type it is, so that no two `impl`s overlap.
pub trait Counted<Way> {}

impl<T: ?Sized> Counted<()> for alloc::rc::Rc<T> {}
#[cfg(target_has_atomic = "ptr")]
impl<T: ?Sized> Counted<()> for alloc::sync::Arc<T> {}
impl Counted<()> for core::task::Waker {}
#[cfg(feature = "std")]
impl Counted<()> for std::io::Error {}
// A box passes method calls on to what it holds.
impl<T: Counted<W> + ?Sized, W> Counted<W> for Box<T> {}

/// Each type holds a `T` at this position.
macro_rules! holders {
    ($position:literal: $([$($generics:tt)*] $holder:ty),*) => {$(
        impl<T: Counted<W>, W, $($generics)*> Counted<[W; $position]> for $holder {}
    )*};
}

holders!(0: [] Option<T>, [] Vec<T>, [] VecDeque<T>, [] BTreeSet<T>, [] [T], [const N: usize] [T; N]);
holders!(0: [] Cell<T>, [] RefCell<T>, [const N: usize] SmallVec<[T; N]>, [B] BTreeMap<T, B>, [B] Result<T, B>);
holders!(0: [] (T,), [B] (T, B), [B, C] (T, B, C), [B, C, D] (T, B, C, D));
holders!(1: [A] BTreeMap<A, T>, [A] Result<A, T>, [A] (A, T), [A, C] (A, T, C), [A, C, D] (A, T, C, D));
holders!(2: [A, B] (A, B, T), [A, B, D] (A, B, T, D));
holders!(3: [A, B, C] (A, B, C, T));
#[cfg(feature = "std")]
holders!(0: [] std::sync::Mutex<T>, [S] HashSet<T, S>, [B, S] HashMap<T, B, S>);
#[cfg(feature = "std")]
holders!(1: [A, S] HashMap<A, T, S>);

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
        ($method:ident, $exception:ident$(<$way:ident>)? for [$($bound:tt)*] => $special:ty, $other:ident => $usual:ty) => {
            pub trait $exception<T: $($bound)*, $($way)?> {
                fn $method(&self) -> $special { any() }
            }
            impl<T: $($bound)*, $($way)?> $exception<T, $($way)?> for &Probe<T> {}

            pub trait $other<T> {
                fn $method(&self) -> $usual { any() }
            }
            impl<T> $other<T> for Probe<T> {}
        };
    }

    question!(counted, IsCounted<Way> for [Counted<Way>] => T, NotCounted => ());
    // A method that would consume a container may only borrow what a pointer leads to.
    question!(pointer, IsPointer for [Counted<()>] => T, NoPointer => ());
    question!(whole, WholeList for [OnlyItems] => Vec<T::Item>, WholeValue => T);
    question!(items, ListItems for [OnlyItems] => Vec<T::Item>, NoItems => ());
    // If a pattern has bound every part, only a destructor of the type itself can be left.
    question!(shell, HasShell for [Drop] => T, NoShell => ());
    // No value of an empty type can be made, so that cuts the way to the lint off.
    question!(gate, ListGate for [OnlyItems] => Infallible, OpenGate => ());
    // What the copies of a look-up share, although each has its own closures.
    question!(item, IsIterator for [Iterator] => T::Item, NoIterator => T);
}
