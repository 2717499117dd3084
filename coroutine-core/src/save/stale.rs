//! What a game is told of a coroutine that no longer fits.

use core::fmt;

use serde::Deserialize;

use super::LoadError;
use super::patch::{Load, Scope, outermost};
use super::value::{Raw, ValueDeserializer};
use crate::base::literals;

/// A saved coroutine that no longer fits, as [`Registry::on_stale`](crate::Registry::on_stale) sees it.
pub struct Stale<'a> {
    pub(super) error: &'a LoadError,
    pub(super) state: Raw<'a>,
    pub(super) load: &'a Load<'a>,
}

impl Stale<'_> {
    /// The outermost saved local called `name`, or `None` if there is none or it does not fit `T`.
    ///
    /// After the coroutine's own locals come those of what it waits for: nested coroutines, the
    /// parts of combinators, and the clones in an `until!` or a `tween!`.
    pub fn local<T: Deserialize<'static>>(&self, name: &str) -> Option<T> {
        let value = outermost(self.state, name, self.load).ok()??;
        let scope = Scope::of(self.load);
        literals::read(ValueDeserializer::root(value, &scope).below().ok()?).ok()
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
