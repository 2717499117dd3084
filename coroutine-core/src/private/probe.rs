//! Questions about inferred types, which the macro cannot see.
//!
//! A method call passes over an inherent method whose `impl` does not apply, and goes on to the target of
//! `Deref`, which has another of that name. That asks a question about a type without a trait in scope.

use core::convert::Infallible;
use core::marker::PhantomData;

/// Has a method call go on to [`Otherwise`] if the type has no such method.
macro_rules! falls_back {
    ([$($generics:tt)*] $ty:ty) => {
        impl<$($generics)*> core::ops::Deref for $ty {
            type Target = Otherwise;

            #[inline(always)]
            fn deref(&self) -> &Otherwise { &Otherwise }
        }
    };
}

pub(super) use falls_back;

/// Stands for a type. It is invariant, so that `is_type_of` binds the lifetimes in that type too.
pub struct Probe<T>(PhantomData<fn(T) -> T>);

impl<T> Probe<T> {
    pub const UNKNOWN: Self = Self(PhantomData);

    #[inline(always)]
    pub fn of(_: &T) -> Self {
        Self::UNKNOWN
    }

    #[inline(always)]
    pub fn is_type_of(&self, _: &T) {}

    pub fn value(&self) -> T {
        only_for_types()
    }

    #[inline(always)]
    pub fn copy<V>(&self, value: &V) -> Option<V>
    where
        T: Copies<V>,
    {
        T::COPY(value)
    }

    /// `T` is a closure that borrows a name from before a macro's call, and the same name from after it.
    #[inline(always)]
    pub fn borrows_one_local(&self) {
        const {
            assert!(
                size_of::<T>() <= size_of::<usize>(),
                "a macro declares a local with the name of an outer one, in a block that yields; give one of them another name"
            );
        }
    }
}

/// That `Alone` is `Actual`, without making it so. `Self` is a bare number, so with two implementations
/// rustc has to wait until all open numbers have fallen back, that one to `i32`.
#[diagnostic::on_unimplemented(
    message = "a `defer!` needs this look-up, so its type cannot depend on later code",
    label = "write its type, `{Actual}`, or that of its numbers"
)]
pub trait Settled<Alone, Actual>: Sized {
    fn check(self, _: &Probe<Alone>, _: &Actual) {}
}

#[diagnostic::do_not_recommend]
impl<T> Settled<T, T> for i32 {}
#[diagnostic::do_not_recommend]
impl<Alone, Actual> Settled<Alone, Actual> for u8 {}

/// The other answer has no value, and code after a call that returns such is not checked for moves.
type Yes = Result<(), Infallible>;
type No = Result<Infallible, Otherwise>;

/// An answer to whether `T` is `Copy`.
pub trait Copies<T> {
    const COPY: fn(&T) -> Option<T> = |_| None;
}

impl<T> Copies<T> for No {}

impl<T: Copy> Copies<T> for Yes {
    const COPY: fn(&T) -> Option<T> = |value| Some(*value);
}

impl<T: Copy> Probe<T> {
    #[inline(always)]
    pub fn is_copy(&self) -> Yes {
        Ok(())
    }
}

/// Has the answer to each question for the types that it does not apply to.
pub struct Otherwise;

falls_back!([T] Probe<T>);

impl Otherwise {
    #[inline(always)]
    pub fn is_copy(&self) -> No {
        Err(Otherwise)
    }

    #[inline(always)]
    pub fn portable<I>(&self, items: I) -> I {
        items
    }
}

/// Ends the reachable code: what follows is type-checked, but neither borrow-checked nor run.
#[cold]
pub fn only_for_types() -> ! {
    unreachable!("code that is only there for its types was run")
}

/// Keeps a rebuilt borrow in force up to the yield, so that rustc sees the conflicts it would see
/// in a plain function.
#[inline(always)]
pub fn still_borrowed<T>(_: &T) {}
