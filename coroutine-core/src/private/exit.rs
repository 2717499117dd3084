//! Ways out of a body whose resume function returns something other than the body does.

use core::ops::ControlFlow::{self, Break, Continue};

use super::Next;

/// A `Result` under any alias.
pub trait Fallible {
    type Ok;
    type Err;
}

impl<T, E> Fallible for Result<T, E> {
    type Ok = T;
    type Err = E;
}

/// The end of a resume inside a `Result`, so that a macro's hidden `return Err(..)` still fits.
pub type Carrier<Y, R, A> = Result<Next<Y, <R as Fallible>::Ok, A>, <R as Fallible>::Err>;

#[inline(always)]
pub fn pack<Y, R: Fallible, A>(result: Result<R::Ok, R::Err>) -> Carrier<Y, R, A> {
    result.map(Next::Return)
}

/// Calls a closure that may use up what it captures. In a debug build it has a stack frame of its own,
/// since there each move in a function takes room for as long as that function runs.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn run<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// After a yield, what the body returned is only a dummy.
#[inline(always)]
pub fn either<Y, R, A>(set_aside: Option<Next<Y, R, A>>, returned: R) -> Next<Y, R, A> {
    set_aside.unwrap_or(Next::Return(returned))
}

#[inline(always)]
pub fn unpack<Y, T, E, A>(carrier: Result<Next<Y, T, A>, E>) -> Next<Y, Result<T, E>, A> {
    match carrier {
        Ok(Next::Yield(value)) => Next::Yield(value),
        Ok(Next::Again(first)) => Next::Again(first),
        Ok(Next::Elsewhere) => Next::Elsewhere,
        Ok(Next::Return(value)) => Next::Return(Ok(value)),
        Err(error) => Next::Return(Err(error)),
    }
}

/// The first half of `?`, whose own trait is unstable.
#[diagnostic::on_unimplemented(
    message = "the `?` operator cannot be applied to `{Self}`",
    label = "not a `Result`, an `Option` or a `ControlFlow`"
)]
pub trait Question {
    type Output;
    type Residual;
    fn branch(self) -> ControlFlow<Self::Residual, Self::Output>;
}

/// The second half of `?`.
#[diagnostic::on_unimplemented(
    message = "this `?` does not fit a function that returns `{Self}`",
    label = "cannot be returned from here",
    note = "`?` on a `Result` needs a function that returns a `Result`, and on an `Option` one that returns an `Option`"
)]
pub trait FromResidual<R> {
    fn from_residual(residual: R) -> Self;
}

pub struct Error<E>(E);
pub struct Nothing;
pub struct Broke<B>(B);

impl<T, E> Question for Result<T, E> {
    type Output = T;
    type Residual = Error<E>;

    #[inline]
    fn branch(self) -> ControlFlow<Error<E>, T> {
        self.map_or_else(|error| Break(Error(error)), Continue)
    }
}

impl<T, E, F: From<E>> FromResidual<Error<E>> for Result<T, F> {
    #[inline]
    #[track_caller]
    fn from_residual(Error(error): Error<E>) -> Self {
        Err(error.into())
    }
}

impl<T> Question for Option<T> {
    type Output = T;
    type Residual = Nothing;

    #[inline]
    fn branch(self) -> ControlFlow<Nothing, T> {
        self.map_or(Break(Nothing), Continue)
    }
}

impl<T> FromResidual<Nothing> for Option<T> {
    #[inline]
    fn from_residual(_: Nothing) -> Self {
        None
    }
}

impl<B, C> Question for ControlFlow<B, C> {
    type Output = C;
    type Residual = Broke<B>;

    #[inline]
    fn branch(self) -> ControlFlow<Broke<B>, C> {
        self.map_break(Broke)
    }
}

impl<B, C> FromResidual<Broke<B>> for ControlFlow<B, C> {
    #[inline]
    fn from_residual(Broke(value): Broke<B>) -> Self {
        Break(value)
    }
}

/// The type of the `else` of a `let else`.
pub enum ElseMustNotGoOn {}

/// The type of a standard macro that never returns, such as `panic!`, and not of another of its name.
pub enum MacroMustNotReturn {}

#[inline(always)]
pub fn diverges(never: MacroMustNotReturn) -> ! {
    match never {}
}

/// Runs code that either stores its value or returns early.
#[inline(always)]
pub fn attempt<V, R>(code: impl FnOnce(&mut Option<V>) -> R) -> ControlFlow<R, V> {
    let mut value = None;
    let returned = code(&mut value);
    value.map_or(Break(returned), Continue)
}

/// The error with which an [`attempt`] returned early, as the function's own result.
#[inline(always)]
pub fn failure<T, E>(returned: Result<(), E>) -> Result<T, E> {
    returned.map(|()| panic!("a macro hid a `return Ok(())` from a function that returns a value"))
}
