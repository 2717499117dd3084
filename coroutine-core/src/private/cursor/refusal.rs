//! Bounds that fail, with words of ours, for a borrow that would point into the machine or the world.
//!
//! They cannot be generated with the names filled in: `#[diagnostic]` is unknown under
//! `no_implicit_prelude`. So `Name` is a type that is named after the local. It stays out of the
//! headline, since rustc prints its whole path if the crate has two of that name.

use super::verdict::{May, Never, Verdict};

macro_rules! refusals {
    ($($bound:ident, $message:literal, $label:literal, $($note:literal),*;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = $label, $(note = $note),*)]
        pub trait $bound<Name>: Sized {
            fn check(self) {}
        }

        #[diagnostic::do_not_recommend]
        impl<Name> $bound<Name> for Verdict<May> {}
        #[diagnostic::do_not_recommend]
        impl<Name> $bound<Name> for Verdict<Never> {}
    )*};
}

refusals! {
    BorrowsNoLocal,
        "this borrows from a local, and is still in use after a yield",
        "hold an index, a key or a clone instead; for a loop, collect those into a `Vec` first",
        "it borrows from `{Name}`",
        "a suspended function is plain data that can be moved, so it cannot point into itself";
    BorrowsNoSelf,
        "this borrows from `self`, and is still in use after a yield",
        "hold an index, a key or a clone instead; for a loop, collect those into a `Vec` first",
        "a suspended function is plain data that can be moved, so it cannot point into itself";
    BorrowsNoWorld,
        "this borrows from the world, and is still in use after a yield",
        "hold an index, a key or a clone instead; for a loop, collect those into a `Vec` first",
        "the world is lent only up to the next yield, and may change before the next resume";
    CapturesNoLocal,
        "this closure borrows a local, and is still in use after a yield",
        "define it after the yield, pass the local as an argument, or make it a `move` closure",
        "it borrows `{Name}`",
        "a suspended function is plain data that can be moved, so it cannot point into itself";
}
