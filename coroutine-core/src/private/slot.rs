//! A local that lives beside the state enum, where neither a change of state nor a panic moves it.

use core::cell::Cell;

/// Stands for the local in a slot while an arm uses it in place. It is declared where the local
/// would be, so the local is dropped at the same moment on every way out but a yield.
pub struct Occupied<'s, T> {
    pub slot: &'s mut Option<T>,
    /// How many slots a pending `defer!` needs, and the index of this one.
    pin: Option<(&'s Cell<usize>, usize)>,
}

#[inline(always)]
pub fn occupy<T>(slot: &mut Option<T>) -> Occupied<'_, T> {
    Occupied { slot, pin: None }
}

impl<'s, T> Occupied<'s, T> {
    /// Only a panic ends the local's scope while a later `defer!` is pending. It then stays for that.
    #[inline(always)]
    pub fn pinned_by(mut self, pinned: &'s Cell<usize>, index: usize) -> Self {
        self.pin = Some((pinned, index));
        self
    }

    /// Leaves the local where it is, for the next arm.
    #[inline(always)]
    pub fn keep(self) {
        core::mem::forget(self);
    }
}

impl<T> Drop for Occupied<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if self.pin.is_none_or(|(pinned, index)| index >= pinned.get()) {
            *self.slot = None;
        }
    }
}

/// `take` for an enum that has slots beside it, or a `defer!`. What it returns may be dropped at once.
#[inline]
pub fn replace<S>(state: &mut S, running: S) -> S {
    core::mem::replace(state, running)
}

/// A local that is in its slot only between two yields, when nothing can clone the machine.
#[derive(Copy)]
pub struct Unheld<T>(pub T);

#[allow(
    clippy::non_canonical_clone_impl,
    reason = "it must not ask `T` for `Clone`"
)]
impl<T> Clone for Unheld<T> {
    fn clone(&self) -> Self {
        panic!("a machine was cloned after a panic, before it was cancelled")
    }
}
