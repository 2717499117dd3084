//! Questions about inferred types, which the macro cannot see.

use core::marker::PhantomData;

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

impl<T> Clone for Probe<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Probe<T> {}

/// Ends the reachable code: what follows is type-checked, but neither borrow-checked nor run.
#[cold]
pub fn only_for_types() -> ! {
    unreachable!("code that is only there for its types was run")
}

/// Keeps a rebuilt borrow in force up to the yield, so that rustc sees the conflicts it would see
/// in a plain function.
#[inline(always)]
pub fn still_borrowed<T>(_: &T) {}
