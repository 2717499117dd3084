//! The waits that are built on the scheduler's own.

pub(crate) mod every;
pub(crate) mod future;
pub(crate) mod tween;
pub(crate) mod until;
mod wake;
