//! Closures that take no room and can be made again when a save is loaded.

use core::marker::PhantomData;

/// Stands for a closure that captures nothing.
///
/// It is made only for one that is `Copy`, `Send` and `Sync`. Its users do not ask again, since rustc keeps
/// each such bound open to the end of the function, which slows a long script's build.
pub struct Stateless<F>(PhantomData<fn() -> F>);

/// The function pointer is the same closure again: only one that captures nothing coerces to it.
#[inline(always)]
pub fn stateless<F: Copy + Send + Sync, P: Copy>(_closure: F, _pointer: P) -> Stateless<F> {
    const {
        assert!(
            size_of::<P>() == size_of::<fn()>(),
            "a function pointer is needed"
        )
    };
    Stateless(PhantomData)
}

impl<F: Copy + Send + Sync> Stateless<F> {
    /// For a load, which has the closure's type and no value of it.
    #[cfg(feature = "serde")]
    pub(crate) const fn again() -> Self {
        Self(PhantomData)
    }
}

impl<F> Stateless<F> {
    #[inline(always)]
    pub(crate) fn get(self) -> F {
        const { assert!(size_of::<F>() == 0, "the closure must capture nothing") };
        // SAFETY: `F` has no size, so there are no bytes to get wrong, and `zeroed` refuses a type
        // without values. After `stateless` this is only a copy of a value that existed. After
        // `again` it is a new one, which is harmless for the closures that the macros write: they
        // capture no token of the user's, and the macros refuse `Deserialize` together with
        // `#[target_feature]`, which a closure would inherit.
        //
        // No bound on stable Rust says that a closure captures nothing. So code that calls
        // `__private` by hand, with a closure that captures a token of no size, and then loads that
        // type, can forge the token. The public interface offers no such way.
        const { unsafe { core::mem::zeroed() } }
    }
}

impl<F> Clone for Stateless<F> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Stateless<F> {}
