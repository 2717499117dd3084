//! Errors and warnings for mistakes that the macro can only suspect.

use alloc::boxed::Box;
use core::marker::PhantomData;

use super::cursor::{Claim, Question, Reference, walk::Foreign};
use super::machine::Machine;
use super::probe::{Otherwise, falls_back};

/// On the returned type of a function that nests the one with this number.
pub trait Nests<const FUNCTION: u32> {}
/// On that of a function whose parameter with this number is a reference.
pub trait Keeps<const PARAMETER: u32> {}

impl<const FUNCTION: u32, S, B, F> Nests<FUNCTION> for Machine<S, B, F> {}
impl<const FUNCTION: u32, T: Nests<FUNCTION>> Nests<FUNCTION> for Box<T> {}
impl<const PARAMETER: u32, S, B, F> Keeps<PARAMETER> for Machine<S, B, F> {}

/// A `T` that is yielded, and the number of the function or the parameter that is asked about.
pub struct Nested<const NUMBER: u32, T>(PhantomData<fn() -> T>);

#[inline(always)]
pub fn nested<const NUMBER: u32, T>(_: &T) -> Nested<NUMBER, T> {
    Nested(PhantomData)
}

impl<const FUNCTION: u32, T: Nests<FUNCTION>> Nested<FUNCTION, T> {
    pub fn finite<U: Finite>(&self, _: U) -> U::Machine {
        super::bug()
    }
}

impl<const PARAMETER: u32, T: Keeps<PARAMETER>> Nested<PARAMETER, T> {
    pub fn is_reference<P: ?Sized>(&self, _: *const P) -> Question<Claim<P, Reference>> {
        super::bug()
    }

    pub fn lent(&self, _: impl NotLent) {}
}

/// Has no implementation. Its unknown type silences the errors that would follow.
#[diagnostic::on_unimplemented(
    message = "this function nests itself, so its machine would have to contain itself",
    label = "this call leads back to the function that it is in",
    note = "add `boxed` to its attribute, as in `#[co::coroutine(boxed)]` or `#[co::generator(boxed, ..)]`"
)]
pub trait Finite {
    type Machine;
}

#[diagnostic::on_unimplemented(
    message = "this call keeps a borrow of a local or of the world, over its yields",
    label = "pass an owned value or an index, as a `String` in place of a `&str`",
    note = "a suspended function is plain data, and the world is lent only up to the next yield",
    note = "before a call that gives a `&'static` reference, leave out the `&`"
)]
pub trait NotLent {}

#[diagnostic::do_not_recommend]
impl NotLent for Foreign {}

impl Otherwise {
    #[inline(always)]
    pub fn finite<T>(&self, machine: T) -> T {
        machine
    }

    pub fn is_reference<P: ?Sized>(&self, _: *const P) -> Otherwise {
        Otherwise
    }

    pub fn lent<T>(&self, _: T) {}
}

falls_back!([const FUNCTION: u32, T] Nested<FUNCTION, T>);

#[deprecated(
    note = "this parameter lacks `#[world]`, so it is passed in the call and stored, and the coroutine cannot be spawned. Write `#[world]` before it, and do not pass it: it is then lent on each resume. To store it after all, give the reference a named lifetime"
)]
pub const STORED_WORLD: () = ();
