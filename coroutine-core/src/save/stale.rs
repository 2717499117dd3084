//! What a game is told of a coroutine that no longer fits.

use core::fmt;

use serde::Deserialize;

use super::LoadError;
use super::machine::{Load, Reader, Scope, outermost_local, outermost_state};
use super::value::Raw;
use crate::base::literals;

/// A saved coroutine that no longer fits, as [`Registry::on_stale`](crate::Registry::on_stale) sees it.
pub struct Stale<'a> {
    error: &'a LoadError,
    state: Raw<'a>,
    load: &'a Load<'a>,
}

impl<'a> Stale<'a> {
    pub(super) fn new(error: &'a LoadError, state: Raw<'a>, load: &'a Load<'a>) -> Self {
        Self { error, state, load }
    }

    /// The source text of the state that no longer fits, such as `yield_!('asked: 1.0)`. It is what
    /// [`Conflict::state`](crate::Conflict::state) gives, and may be that of a nested function.
    ///
    /// A save from before format 3 has only the state's name, unless a move has its text.
    pub fn state(&self) -> &str {
        let known = self.error.state.as_deref();
        known
            .or_else(|| outermost_state(self.state, self.load))
            .unwrap_or("")
    }

    /// The outermost saved local called `name`, or `None` if there is none or it does not fit `T`.
    ///
    /// After the coroutine's own locals come those of what it waits for: nested coroutines, the
    /// parts of combinators, and the clones in an `until!` or a `tween!`.
    pub fn local<T: Deserialize<'static>>(&self, name: &str) -> Option<T> {
        let value = outermost_local(self.state, name, self.load).ok()??;
        let scope = Scope::of(self.load);
        literals::read(Reader::root(value, &scope).below().ok()?).ok()
    }

    /// Why it does not fit.
    pub fn error(&self) -> &LoadError {
        self.error
    }
}

impl fmt::Debug for Stale<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Stale").field("error", self.error)).finish_non_exhaustive()
    }
}
