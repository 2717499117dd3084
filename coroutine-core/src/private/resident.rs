//! A large array beside the state enum, where a change of state does not move it.

use core::fmt::{self, Debug};

use super::{State, Suspended};
use crate::{Cx, Diagram, Inspector};

#[derive(Clone, Copy)]
pub struct Resident<S, T> {
    pub state: S,
    /// Empty until the array is declared. Being `Copy`, it need not be emptied again.
    pub slot: Option<T>,
}

/// The array in a slot that has been filled.
#[inline(always)]
pub fn resident<T>(slot: &mut Option<T>) -> &mut T {
    slot.as_mut().unwrap_or_else(|| super::wrong_state())
}

impl<S: State, T: Copy> State for Resident<S, T> {
    const DIAGRAM: &'static Diagram = S::DIAGRAM;
    const CLONE: Option<fn(&Self) -> Self> = match S::CLONE {
        Some(_) => Some(|this| Self {
            state: S::CLONE.map_or_else(S::done, |clone| clone(&this.state)),
            slot: this.slot,
        }),
        None => None,
    };

    #[inline(always)]
    fn done() -> Self {
        let (state, slot) = (S::done(), None);
        Self { state, slot }
    }

    #[inline(always)]
    fn index(&self) -> usize {
        self.state.index()
    }

    fn locals(&self, inspector: &mut Inspector) {
        self.state.locals(inspector);
    }
}

impl<W: ?Sized, S: Suspended<W>, T: Copy> Suspended<W> for Resident<S, T> {
    const DEFERS: bool = S::DEFERS;

    fn abandon(&mut self, world: &mut W, cx: &mut Cx<W>) {
        self.state.abandon(world, cx);
    }

    fn describe(&self, inspector: &mut Inspector) {
        self.state.describe(inspector);
    }
}

impl<S: Debug, T> Debug for Resident<S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.fmt(f)
    }
}
