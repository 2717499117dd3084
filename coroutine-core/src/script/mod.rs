//! Machines, and the context that they run in.
//!
//! A [`Coroutine`](coroutine::Coroutine) is resumed with a [`Cx`](cx::Cx), on which it may spawn
//! more. That circle is kept within this folder.

pub(crate) mod boxed;
pub(crate) mod cleanup;
pub(crate) mod control;
pub(crate) mod coroutine;
pub(crate) mod cx;
pub(crate) mod diagram;
pub(crate) mod generator;
pub(crate) mod hold;
pub(crate) mod hooks;
pub(crate) mod inspector;
pub(crate) mod instruction;
pub(crate) mod kind;
pub(crate) mod lent;
pub(crate) mod output;
pub(crate) mod owners;
pub(crate) mod pool;
pub(crate) mod pools;
pub(crate) mod stateless;
#[cfg(feature = "std")]
pub(crate) mod thread_bound;
pub(crate) mod turns;
pub(crate) mod wakers;
pub(crate) mod yieldable;
