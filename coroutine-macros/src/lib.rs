//! The attribute macros of `coroutine-core`. Depend on that crate, which re-exports them.
