//! Errors and warnings for mistakes that the macro can only suspect.
//!
//! A method call passes over an inherent method whose `impl` does not apply, and goes on to the
//! target of `Deref`. That asks a question about a type without a trait in scope.

use core::marker::PhantomData;
use core::ops::Deref;

use super::machine::Machine;

/// On the returned type of the one function that has this number, if that may nest itself.
pub trait MadeBy<const FUNCTION: u32> {}

impl<const FUNCTION: u32, S, B> MadeBy<FUNCTION> for Machine<S, B> {}

/// A `T` that the function with this number yields.
pub struct Nested<const FUNCTION: u32, T>(PhantomData<fn() -> T>);

impl<const FUNCTION: u32, T> Nested<FUNCTION, T> {
    #[inline(always)]
    pub fn of(_: &T) -> Self {
        Self(PhantomData)
    }
}

impl<const FUNCTION: u32, T: MadeBy<FUNCTION>> Nested<FUNCTION, T> {
    pub fn check<U: Finite>(&self, _: U) -> U::Machine {
        super::bug()
    }
}

/// Has no implementation. Its unknown type silences the errors that would follow.
#[diagnostic::on_unimplemented(
    message = "this function nests itself, so its machine would have to contain itself",
    label = "a call of the function that it is in",
    note = "add `boxed` to its attribute, as in `#[co::coroutine(boxed)]` or `#[co::generator(boxed, ..)]`"
)]
pub trait Finite {
    type Machine;
}

/// The machine of some other function of the same name.
pub struct Namesake;

impl Namesake {
    #[inline(always)]
    pub fn check<T>(&self, machine: T) -> T {
        machine
    }
}

impl<const FUNCTION: u32, T> Deref for Nested<FUNCTION, T> {
    type Target = Namesake;

    #[inline(always)]
    fn deref(&self) -> &Namesake {
        &Namesake
    }
}

#[deprecated(
    note = "this parameter lacks `#[world]`, so it is passed in the call and stored, and the coroutine cannot be spawned. Write `#[world]` before it, and do not pass it: it is then lent on each resume. To store it after all, give the reference a named lifetime"
)]
pub const STORED_WORLD: () = ();
