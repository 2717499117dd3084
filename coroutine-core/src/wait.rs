//! What a suspended coroutine waits for.

/// What a suspended coroutine waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use = "a wait does nothing until it is yielded"]
pub struct Wait(());

/// Comes back in the next tick.
#[inline]
pub const fn next_tick() -> Wait {
    Wait(())
}
