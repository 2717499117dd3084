//! Closures that take no room and can be made again when a save is loaded.

use core::marker::PhantomData;

/// Stands for a closure that captures nothing.
pub struct Stateless<F>(PhantomData<fn() -> F>);

impl<F: Copy + Send + Sync> Stateless<F> {
    /// Generated code passes only closures that it has also coerced to a function pointer.
    #[inline(always)]
    pub const fn of(_closure: F) -> Self {
        Self(PhantomData)
    }

    /// For loading a type that was inferred from a call of [`Stateless::of`].
    #[cfg(feature = "serde")]
    pub(crate) const fn again() -> Self {
        Self(PhantomData)
    }

    #[inline(always)]
    pub(crate) fn get(self) -> F {
        const { assert!(size_of::<F>() == 0, "the closure must capture nothing") };
        // SAFETY: `F` has no size, so there are no bytes to get wrong, and `zeroed` aborts on a
        // type without values. Outside code cannot name `F`: it is inferred from a closure that
        // coerces to a function pointer, which therefore holds no token that a copy could forge.
        // Stable Rust has no safe way to make a closure from its type.
        unsafe { core::mem::zeroed() }
    }
}

impl<F> Clone for Stateless<F> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Stateless<F> {}
