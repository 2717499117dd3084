//! Fits a saved machine to its function as that is now.
//!
//! | question | answered in |
//! |---|---|
//! | Which state is it in now? | [`places`], remembered by [`states`] |
//! | Does it still wait for the same? | [`kind`], [`places::changed_parts`] |
//! | What is the value of each local? | [`locals`] |
//!
//! A machine is a variant named after its function, around a variant of [`STATE`] whose fields are
//! its locals. [`machine`] reads one.

pub mod kind;
mod locals;
mod machine;
mod places;
mod states;

use alloc::vec::Vec;
use core::cell::Cell;

pub(super) use self::locals::outermost;
pub(crate) use self::machine::Slots;
pub(super) use self::states::SavedFunction;
use super::value::{Entries, Raw, Shapes, ValueError};

/// The names by which serde knows a machine's two enums.
pub(crate) const WRAPPER: &str = "__Coroutine";
pub(crate) const STATE: &str = "__CoroutineState";

/// The struct of the locals that an `until!` or a `tween!` has cloned.
pub(super) const CAPTURES: &str = "__Captured";

/// The enum in which a combinator holds a part that has not ended.
pub(super) const PART: &str = "__CoroutinePart";

/// The stage of each part of a combinator that has ended.
const OVER: &str = "Over";

/// The field of a state that holds what it waits for.
const WAITING: &str = "waiting";

pub(super) const FINISHED: &str = "Done";

#[cold]
pub(super) fn finished() -> ValueError {
    ValueError::damage("it is in state `Done`, and a finished coroutine cannot be resumed")
}

/// What a save needs to know of a compiled function.
pub struct Function {
    /// Its bare name.
    pub name: &'static str,
    /// The name of each state in a save, the end included, and after those the aliases.
    pub states: &'static [&'static str],
    /// The state that each alias stands for. A named state also answers to its position.
    pub aliases: &'static [usize],
    /// The [`kind`] of each yield.
    pub waits: &'static [u8],
    /// Its yields, statements and block heads, as `places` reads them.
    pub outline: &'static str,
    /// What `#[save(was = ..)]` says of the local with each number. Number 0 is the function.
    pub was: &'static [(usize, &'static str)],
}

impl Function {
    pub(crate) const UNSAVED: Self = Self {
        name: "",
        states: &[],
        aliases: &[],
        waits: &[],
        outline: "",
        was: &[],
    };

    /// The index of the state that has this name or alias.
    #[inline]
    pub(crate) fn state(&self, name: &str) -> Option<usize> {
        let index = self.states.iter().position(|known| *known == name)?;
        match index.checked_sub(self.waits.len() + 2) {
            Some(alias) => Some(self.aliases[alias]),
            None => Some(index),
        }
    }

    pub(super) fn former_names(&self, number: usize) -> impl Iterator<Item = &'static str> {
        let named = self.was.iter().filter(move |(of, _)| *of == number);
        named.map(|&(_, name)| name)
    }

    fn has_note(&self, note: &str) -> bool {
        places::notes(self.outline).any(|it| it == note)
    }

    /// Whether one entry in a save serves both.
    #[inline]
    pub(super) fn is_like(&self, other: &Self) -> bool {
        core::ptr::eq(self, other) || (self.outline, self.waits) == (other.outline, other.waits)
    }
}

/// Which rules a saved machine is held to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rules {
    /// Outside a save, where nothing may have changed.
    Alone,
    /// A state is found by its name or position. The outermost machine has no wrapper.
    Format1,
    Format2,
}

/// What all the values of one load share.
pub(super) struct Load<'a> {
    pub(super) rules: Rules,
    pub(super) shapes: Shapes<'a>,
    /// By key.
    pub(super) functions: Vec<SavedFunction<'a>>,
    /// That of the latest outermost machine to be read.
    pub(super) root: Cell<Option<&'static Function>>,
    /// An error on its way through serde's generic code.
    pub(super) refusal: Cell<Option<ValueError>>,
    /// Spares the search for a state that has been met before. Without it a load takes 20% longer.
    recent: [Cell<Option<machine::Found>>; machine::RECENT],
}

impl Load<'_> {
    /// Its index among the functions.
    fn function(&self, key: &str) -> Option<usize> {
        (self.functions.binary_search_by(|it| it.key.cmp(key))).ok()
    }

    pub(super) fn bare(rules: Rules) -> Self {
        Self {
            rules,
            shapes: Shapes::default(),
            functions: Vec::new(),
            root: Cell::new(None),
            refusal: Cell::new(None),
            recent: [const { Cell::new(None) }; machine::RECENT],
        }
    }
}

/// What a value may ask about its surroundings.
pub(super) struct Scope<'a> {
    pub(super) load: &'a Load<'a>,
    /// Inside a wait: the state that it belongs to.
    state: Option<SavedState<'a>>,
}

impl<'a> Scope<'a> {
    pub(super) fn of(load: &'a Load<'a>) -> Self {
        Self { load, state: None }
    }
}

/// A saved state, on its way into a function.
#[derive(Clone, Copy)]
struct SavedState<'a> {
    fields: Entries<'a>,
    /// The one among the fields.
    wait: Option<Raw<'a>>,
    /// As it was then, if the save tells.
    saved: Option<&'a SavedFunction<'a>>,
    function: &'static Function,
}
