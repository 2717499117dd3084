//! Coroutines that must stay on one thread, in a scheduler that need not.

use core::fmt;
use core::mem::ManuallyDrop;
use std::thread::{self, ThreadId};

use super::coroutine::Coroutine;
use super::cx::Cx;
use super::diagram::Diagram;
use super::inspector::Inspector;
use super::owners::OwnerMap;
use crate::base::step::Step;
use crate::base::wait::Wait;

/// A coroutine that only one thread ever touches, made by [`thread_bound`].
#[must_use = "a coroutine does nothing until it is spawned or yielded"]
pub struct ThreadBound<C> {
    /// Reached only through `get`, `get_mut` and `drop`, which check the thread.
    coroutine: ManuallyDrop<C>,
    thread: ThreadId,
}

// SAFETY: no other thread than its own reads, writes or drops `coroutine`, and no two threads of a
// process ever have the same id. Safe Rust has no way to say that of a type.
unsafe impl<C> Send for ThreadBound<C> {}

/// Makes a `local` coroutine, one that holds an `Rc` say, fit to be spawned.
///
/// Only the thread that calls this ever touches it. On another, resuming it is a
/// [fault](crate::Fault), its `defer!` blocks do not run, the inspector does not look inside, and it
/// is leaked rather than dropped. It cannot be cloned or saved.
///
/// ```
/// use coroutine_core::prelude::*;
/// use std::cell::Cell;
/// use std::rc::Rc;
///
/// #[co::coroutine(local)]
/// fn count(total: Rc<Cell<u32>>) {
///     loop {
///         total.set(total.get() + 1);
///         yield_!();
///     }
/// }
///
/// let total = Rc::new(Cell::new(0));
/// Scheduler::new().start(thread_bound(count(total.clone())), &mut ());
/// assert_eq!(total.get(), 1);
/// ```
pub fn thread_bound<C>(coroutine: C) -> ThreadBound<C> {
    ThreadBound {
        coroutine: ManuallyDrop::new(coroutine),
        thread: thread::current().id(),
    }
}

impl<C> ThreadBound<C> {
    fn is_at_home(&self) -> bool {
        self.thread == thread::current().id()
    }

    fn get(&self) -> Option<&C> {
        self.is_at_home().then(|| &*self.coroutine)
    }

    fn get_mut(&mut self) -> Option<&mut C> {
        self.is_at_home().then(|| &mut *self.coroutine)
    }
}

impl<C> Drop for ThreadBound<C> {
    fn drop(&mut self) {
        if self.is_at_home() {
            // SAFETY: this is its thread, and it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.coroutine) };
        }
    }
}

impl<W: ?Sized, C: Coroutine<W>> Coroutine<W> for ThreadBound<C> {
    type Output = C::Output;

    fn resume(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, C::Output> {
        match self.get_mut() {
            Some(coroutine) => coroutine.resume(world, cx),
            None => panic!(
                "`{}` was resumed on another thread than the one that called `thread_bound`",
                C::type_name()
            ),
        }
    }

    fn cancel(&mut self, world: &mut W, cx: &mut Cx<W>) {
        if let Some(coroutine) = self.get_mut() {
            coroutine.cancel(world, cx);
        }
    }

    fn map_owners(&mut self, map: &mut OwnerMap<'_>) {
        match self.get_mut() {
            Some(coroutine) => coroutine.map_owners(map),
            None => map.refuse("it is bound to another thread"),
        }
    }

    fn name(&self) -> &'static str {
        self.get().map_or_else(C::type_name, C::name)
    }

    fn type_name() -> &'static str {
        C::type_name()
    }

    fn inspect(&self, inspector: &mut Inspector) {
        match self.get() {
            Some(coroutine) => coroutine.inspect(inspector),
            None => inspector.frame(C::type_name()),
        }
    }

    fn diagram(&self) -> Option<&'static Diagram> {
        self.get()?.diagram()
    }
}

impl<C> fmt::Debug for ThreadBound<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("ThreadBound");
        shown.field("thread", &self.thread).finish_non_exhaustive()
    }
}
