//! What every generated state enum offers, and the moves between its variants.

use core::mem::ManuallyDrop;
use core::sync::atomic::{Ordering, compiler_fence};
use core::{fmt, mem};

use super::locals::Table;
use crate::script::diagram::Diagram;
use crate::script::inspector::Inspector;

pub trait State: Sized {
    const DIAGRAM: &'static Diagram;
    /// The names of its locals, if it derives `Debug` or a serde trait.
    const TABLE: &'static Table = &Table {
        held: &[],
        hidden: &[],
    };
    /// What a save says of it, if it derives a serde trait.
    #[cfg(feature = "serde")]
    const FUNCTION: &'static super::saved::Function = &super::saved::Function::UNSAVED;
    const CLONE: Cloner<Self> = None;
    /// These two are for `boxed`, which cannot ask for the traits.
    const DEBUG: Debugger<Self> = None;
    #[cfg(feature = "serde")]
    const PACK: super::saved::Packer<Self> = None;

    /// Not a constant, which would be copied whole where only the tag needs writing.
    fn done() -> Self;

    /// Its place among the states: the start, each yield, and the end.
    fn index(&self) -> usize;

    /// Lists what it holds, if it derives `Debug`.
    fn show(&self, _inspector: &mut Inspector) {}

    #[inline(always)]
    fn is_done(&self) -> bool {
        self.index() == Self::DIAGRAM.end()
    }
}

pub type Debugger<S> = Option<fn(&S, &mut fmt::Formatter<'_>) -> fmt::Result>;
pub type Cloner<S> = Option<fn(&S) -> S>;

/// Whether it has not started, or has finished. One comparison, which LLVM keeps out of a `match`.
#[inline(always)]
pub fn is_at_an_end<S: State>(state: &S) -> bool {
    state.index().wrapping_sub(1) >= const { S::DIAGRAM.end() - 1 }
}

/// Ends a pass of the loop over a body's joins, and gives `true`.
///
/// The state's fields are the same in every pass. Without the fence, which is no instruction, LLVM
/// would test the conditions of all arms ahead of the loop, and mispredict those that do not apply.
#[inline(always)]
pub fn jumped() -> bool {
    compiler_fence(Ordering::SeqCst);
    true
}

/// Moves the locals out. If the body then panics, the machine counts as finished.
#[inline]
pub fn take<S: State>(state: &mut S) -> S {
    if const { cfg!(debug_assertions) || !mem::needs_drop::<S>() } {
        return mem::replace(state, S::done());
    }
    // The test lets LLVM see the variant through the move. It would otherwise keep the caller's code for
    // dropping any other, and so a copy in memory, which makes a short resume five times as slow.
    let variant = mem::discriminant(state);
    let taken = ManuallyDrop::new(mem::replace(state, S::done()));
    if mem::discriminant(&*taken) != variant {
        bug();
    }
    ManuallyDrop::into_inner(taken)
}

/// Moves the locals back in. The old value is `Done`, so no drop code is needed for it.
///
/// rustc quotes the line of the bound, comment and all, in an error about a borrow that the state
/// would hold. That is the only way to give advice there.
#[inline]
pub fn store<S, Locals>(state: &mut S, suspended: Locals)
where
    Locals: HeldOverAYield<S>, // No borrow lasts over a yield: put `#[again]` on its `let`.
{
    mem::forget(mem::replace(state, suspended.into_state()));
}

pub trait HeldOverAYield<S> {
    fn into_state(self) -> S;
}

impl<S> HeldOverAYield<S> for S {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn into_state(self) -> S {
        self
    }
}

#[cold]
#[track_caller]
pub fn resumed_after_end(name: &str) -> ! {
    panic!("`{name}` was resumed after it had finished")
}

/// Stands where the compiler has ruled a case out, and rustc cannot see that.
#[cold]
pub fn bug() -> ! {
    unreachable!("a machine changed state while it was running")
}
