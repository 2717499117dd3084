//! Checks that a held value has the traits that its machine promises.
//!
//! If it has the trait, the inherent method applies. If not, the call goes on through `Deref` to a
//! namesake whose bound nothing meets, and which has the message. Its result has no known type, which
//! silences the errors that would follow.

use core::fmt::Debug;
use core::hash::Hash;
use core::marker::PhantomData;
use core::ops::Deref;

/// `About` has the errors: those for a local or those for a wait.
pub struct HeldOverYield<T, About = Local<T>>(pub T, pub(super) PhantomData<fn() -> About>);

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn held<T>(value: T) -> HeldOverYield<T> {
    HeldOverYield(value, PhantomData)
}

/// Stands for a stored wait, whose own type is full of hidden names.
pub enum ThisWait {}

pub struct Local<T>(PhantomData<fn() -> T>);

impl<T, About> Deref for HeldOverYield<T, About> {
    type Target = About;

    fn deref(&self) -> &About {
        super::bug()
    }
}

/// Keeps the bound out of the search for a method, which would report it in its own words.
pub trait Is {
    type Itself;
}

impl<T> Is for T {
    type Itself = T;
}

// rustc explains a missing `Send` better than a fixed message could.
impl<T: Send, About> HeldOverYield<T, About> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[must_use]
    pub fn must_be_send(self) -> Self {
        self
    }
}

macro_rules! checks {
    ($($(#[$attribute:meta])* $check:ident: $bound:path, $local:ident, $wait:ident, $of_local:literal, $of_wait:literal;)*) => {$(
        $(#[$attribute])*
        impl<T: $bound, About> HeldOverYield<T, About> {
            #[cfg_attr(not(debug_assertions), inline(always))]
            #[must_use]
            pub fn $check(self) -> Self {
                self
            }
        }

        #[diagnostic::on_unimplemented(
            message = $of_local,
            label = "held over a yield",
            note = "derive it for that type too, or for the part that lacks it; a generator takes the `#[derive]` under its attribute",
            note = "or hold an id, an index or a collected `Vec` in its place; if it is a borrow, put `#[again]` on its `let`"
        )]
        pub trait $local {
            type Unknown;
        }

        impl<L> Local<L> {
            pub fn $check<T: $local>(&self) -> T::Unknown where L: Is<Itself = T> { super::bug() }
        }

        #[diagnostic::on_unimplemented(
            message = $of_wait,
            label = "held while it runs",
            note = "put the same `#[derive]` on the coroutine or instruction that is yielded; a combinator, `until!` or `tween!` needs it of all that it holds",
            note = "`future(..)` and `.boxed()` cannot be cloned or saved; for recursion, write `#[co::coroutine(boxed)]`"
        )]
        pub trait $wait {
            type Unknown;
        }

        impl ThisWait {
            pub fn $check<T: $wait>(&self) -> T::Unknown where Self: Is<Itself = T> { super::bug() }
        }
    )*};
}

checks! {
    must_be_clone: Clone, HasClone, WaitHasClone,
        "the function derives `Clone`, and `{Self}` does not implement it",
        "the function derives `Clone`, and what it waits for here does not implement it";
    must_be_copy: Copy, HasCopy, WaitHasCopy,
        "the function derives `Copy`, and `{Self}` does not implement it",
        "the function derives `Copy`, and what it waits for here does not implement it";
    must_be_debug: Debug, HasDebug, WaitHasDebug,
        "the function derives `Debug`, and `{Self}` does not implement it",
        "the function derives `Debug`, and what it waits for here does not implement it";
    must_be_partial_eq: PartialEq, HasPartialEq, WaitHasPartialEq,
        "the function derives `PartialEq`, and `{Self}` does not implement it",
        "the function derives `PartialEq`, and what it waits for here does not implement it";
    must_be_eq: Eq, HasEq, WaitHasEq,
        "the function derives `Eq`, and `{Self}` does not implement it",
        "the function derives `Eq`, and what it waits for here does not implement it";
    must_be_hash: Hash, HasHash, WaitHasHash,
        "the function derives `Hash`, and `{Self}` does not implement it",
        "the function derives `Hash`, and what it waits for here does not implement it";
    #[cfg(feature = "serde")]
    must_be_serialize: serde::Serialize, HasSerialize, WaitHasSerialize,
        "the function derives `Serialize`, and `{Self}` does not implement it",
        "the function derives `Serialize`, and what it waits for here does not implement it";
    #[cfg(feature = "serde")]
    must_be_deserialize: serde::Deserialize<'static>, HasDeserialize, WaitHasDeserialize,
        "the function derives `Deserialize`, and `{Self}` does not implement it",
        "the function derives `Deserialize`, and what it waits for here does not implement it";
}
