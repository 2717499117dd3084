//! A local that lives beside the state enum, where a change of state does not move it.

/// Stands for the local in a slot while an arm uses it in place. It is declared where the local
/// would be, so the local is dropped at the same moment on every way out but a yield.
pub struct Occupied<'s, T>(pub &'s mut Option<T>);

impl<T> Occupied<'_, T> {
    /// Leaves the local where it is, for the next arm.
    #[inline(always)]
    pub fn keep(self) {
        core::mem::forget(self);
    }

    /// Takes the local out, for a use that may move it.
    #[inline]
    pub fn vacate(self) -> Option<T> {
        self.0.take()
    }
}

impl<T> Drop for Occupied<'_, T> {
    #[inline]
    fn drop(&mut self) {
        *self.0 = None;
    }
}

/// `take` for an enum that has slots beside it. What it returns may be dropped at once.
#[inline]
pub fn replace<S>(state: &mut S, done: S) -> S {
    core::mem::replace(state, done)
}

/// A value of the same type, for code that is only type-checked.
pub fn same_type<T>(_: &T) -> T {
    super::only_for_types()
}
