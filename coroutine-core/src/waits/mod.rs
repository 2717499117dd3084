//! What can be yielded, beyond timers, instructions and coroutines.

mod combinator;
pub(crate) mod either;
pub(crate) mod every;
pub(crate) mod future;
pub(crate) mod join;
mod part;
pub(crate) mod polled;
pub(crate) mod race;
mod wake;
