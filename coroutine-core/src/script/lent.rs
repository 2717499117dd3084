//! Worlds that borrow.
//!
//! A scheduler outlives each frame, so the type of its world can have no lifetime. [`Lent`] stands
//! for a borrowing struct whose lifetime has been forgotten, and it is sound for three reasons:
//!
//! 1. A `Lent<F>` exists only behind the reference that [`Lent::new`] made from a `&mut` of the
//!    struct. So the struct is alive, and borrowed by no one else, wherever a `Lent<F>` is seen.
//! 2. The struct is only handed to closures that work for *every* lifetime. They therefore work for
//!    the true one, cannot return or keep anything that has it, and cannot mix two worlds.
//! 3. `Lent<F>` is unsized, so two cannot be swapped, and none can be moved, replaced or dropped.

use core::fmt;
use core::marker::PhantomData;

/// Implements [`Lend`](trait@Lend). `#[lend(crate = path)]` says where this crate is, if it has been
/// renamed or re-exported.
pub use coroutine_macros::Lend;

/// A struct with one lifetime, which can serve as a world. Derive it.
///
/// ```
/// use coroutine_core::prelude::*;
/// use std::time::Duration;
///
/// #[derive(Lend)]
/// struct Frame<'a> {
///     sounds: &'a mut Vec<&'static str>,
/// }
///
/// #[co::coroutine]
/// fn beep(#[world(lent)] frame: &mut Frame<'_>) {
///     yield_!(0.5);
///     frame.sounds.push("beep");
/// }
///
/// let (mut scheduler, mut sounds) = (Scheduler::new(), Vec::new());
/// scheduler.spawn(beep());
/// for _ in 0..2 {
///     scheduler.run_frame(Duration::from_secs(1), Frame { sounds: &mut sounds }.lend());
/// }
/// assert_eq!(sounds, ["beep"]);
/// ```
pub trait Lend {
    /// The same struct with the lifetime `'a`.
    type For<'a>;

    /// The struct as a scheduler takes it.
    fn lend(&mut self) -> &mut Lent<Self::For<'static>>;
}

/// The world of a scheduler whose coroutines take `#[world(lent)]`, as in `Lent<Frame<'static>>`.
///
/// The `'static` only names the struct: what is inside may have any lifetime. Outside a coroutine,
/// open it with [`with`](Self::with) or [`with_ref`](Self::with_ref).
#[repr(transparent)]
pub struct Lent<F> {
    /// Invariant, so that subtyping cannot make it the world of another struct.
    family: PhantomData<fn(F) -> F>,
    world: dyn Opaque,
}

/// Anything. Its object is neither `Send` nor `Sync`, as the struct may not be.
trait Opaque {}

impl<T> Opaque for T {}

impl<F: Lend> Lent<F> {
    /// What [`Lend::lend`] does.
    #[inline]
    pub fn new<'r>(world: &'r mut F::For<'_>) -> &'r mut Self {
        let world: &'r mut (dyn Opaque + '_) = world;
        // SAFETY: `Self` is a transparent wrapper of `dyn Opaque`, so only the object's lifetime
        // bound changes. `Opaque` has no methods, and the result borrows `world` for `'r`.
        unsafe { core::mem::transmute::<&'r mut (dyn Opaque + '_), &'r mut Self>(world) }
    }

    /// Runs `body` on the struct. Nothing that borrows from it can be returned.
    #[inline(always)]
    pub fn with<R>(&mut self, body: impl for<'a> FnOnce(&mut F::For<'a>) -> R) -> R {
        // SAFETY: only `new` makes a `Self`, from an `F::For` of some lifetime that outlives this
        // borrow. `body` cannot tell that lifetime from the one that it is called with.
        body(unsafe { &mut *(&raw mut self.world).cast::<F::For<'_>>() })
    }

    /// The same for reading, as in an owner check.
    #[inline(always)]
    pub fn with_ref<R>(&self, body: impl for<'a> FnOnce(&F::For<'a>) -> R) -> R {
        // SAFETY: as in `with`.
        body(unsafe { &*(&raw const self.world).cast::<F::For<'_>>() })
    }
}

impl<F> fmt::Debug for Lent<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lent").finish_non_exhaustive()
    }
}
