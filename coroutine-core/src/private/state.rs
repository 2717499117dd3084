//! What every generated state enum offers, and the moves between its variants.

use core::fmt::{self, Debug};
use core::mem;

use crate::{Cx, Diagram, Inspector, Step, Wait};

pub trait State: Sized {
    const DIAGRAM: &'static Diagram;
    /// Not a constant, which would be copied whole where only the tag needs writing.
    fn done() -> Self;
    const CLONE: Option<fn(&Self) -> Self> = None;

    /// Its place among the states of the diagram.
    fn index(&self) -> usize;

    /// Lists what it holds, if it derives `Debug`.
    fn locals(&self, _inspector: &mut Inspector) {}

    #[inline(always)]
    fn is_done(&self) -> bool {
        self.index() + 1 == Self::DIAGRAM.states.len()
    }
}

/// The way from a coroutine's state to what it waits for.
pub trait Suspended<W: ?Sized>: State {
    /// Whether cancelling has to run the body.
    const DEFERS: bool = false;

    fn abandon(&mut self, _world: &mut W, _cx: &mut Cx<W>) {}

    fn describe(&self, _inspector: &mut Inspector) {}
}

/// Moves the locals out. If the body then panics, the machine counts as finished.
#[inline(always)]
pub fn take<S: State>(state: &mut S) -> S {
    mem::replace(state, S::done())
}

/// Moves the locals back in. The old value is `Done`, so no drop code is needed for it.
#[inline(always)]
pub fn store<S>(state: &mut S, suspended: S) {
    mem::forget(mem::replace(state, suspended));
}

#[cold]
#[track_caller]
pub fn resumed_after_end(name: &str) -> ! {
    panic!("`{name}` was resumed after it had finished")
}

#[cold]
pub fn wrong_state() -> ! {
    unreachable!("a machine changed state while it was running")
}

pub fn inspect<S: State>(state: &S, inspector: &mut Inspector) {
    let info = &S::DIAGRAM.states[state.index()];
    inspector.frame(S::DIAGRAM.name);
    inspector.state(info.name, S::DIAGRAM.file, info.line);
    state.locals(inspector);
}

pub fn debug<S: State + Debug>(state: &S, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    write!(f, "{}::", S::DIAGRAM.name)?;
    state.fmt(f)
}

pub fn diagram_of<S: State>(_: &S) -> Option<&'static Diagram> {
    Some(S::DIAGRAM)
}

/// The body of a coroutine with a name, which resuming and cancelling share.
pub trait Run<W: ?Sized, R> {
    fn run(&mut self, world: &mut W, cx: &mut Cx<W>, cancel: bool) -> Step<Wait, R>;
}
