//! What the machines of one load share, and what each of them is told of its surroundings.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use serde::de::Visitor;

use super::locals::{CAPTURES, SavedState};
use super::patch::SavedFunction;
use super::plans::Plans;
use super::programs::Programs;
use super::{Compiled, Decision, Description, FormerNames, Moves, Resumed, Scripts, Slots};
use crate::save::value::{Context, Read, Shapes, ValueDeserializer, Want};

/// The deserializer of a save.
pub type Reader<'de> = ValueDeserializer<'de, Scope<'de>>;

/// Which rules a saved machine is held to.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::save) enum Rules {
    /// Outside a save, where nothing may have changed.
    Alone,
    /// The start of a function, whose parameters must be just those given.
    Arguments,
    /// A state is found by its name or position.
    Format1,
    /// By outlines with no nesting. From here on the outermost machine has a wrapper too.
    Format2,
    Format3,
}

impl Rules {
    pub(super) fn has_outlines(self) -> bool {
        matches!(self, Self::Format2 | Self::Format3)
    }
}

/// Is handed each function whose machine is read from a [hole](crate::save::value::Raw::HOLE).
/// That is how a registry learns of functions that it knows only by a type's `Deserialize`.
pub(in crate::save) trait Explorer {
    /// The whole machine is a hole. Gives the number for [`Want::Machine`].
    fn meet(&self, compiled: Compiled, from: Reader<'_>, slots: &mut dyn Slots) -> usize;

    /// Its state is a hole, under the key of a saved function.
    fn compare(&self, _key: &str, _: Compiled, _from: Reader<'_>, _: &mut dyn Slots) {}
}

pub(in crate::save) struct Load<'a> {
    pub(in crate::save) rules: Rules,
    pub(in crate::save) shapes: &'a Shapes<'a>,
    /// By key.
    pub(in crate::save) functions: Vec<SavedFunction<'a>>,
    pub(in crate::save) scripts: &'a Scripts,
    pub(in crate::save) former: FormerNames,
    pub(in crate::save) moves: &'a Moves,
    /// Decisions that a check tries out, which come before those.
    pub(in crate::save) trials: RefCell<Vec<Decision>>,
    /// Whether a state goes on wherever it has a place.
    pub(in crate::save) accepts: bool,
    pub(in crate::save) explorer: Option<&'a dyn Explorer>,
    pub(super) programs: Programs,
    /// Set when a coroutine has dropped all its waits, of which one is then enough.
    pub(in crate::save) has_landed: Cell<bool>,
    pub(super) plans: Plans,
}

impl<'a> Load<'a> {
    pub(in crate::save) fn new(
        rules: Rules,
        shapes: &'a Shapes<'a>,
        functions: &'a [Description<'a>],
    ) -> Self {
        Self {
            rules,
            shapes,
            functions: functions.iter().map(SavedFunction::new).collect(),
            scripts: Scripts::NONE,
            former: FormerNames::new(),
            moves: Moves::NONE,
            trials: RefCell::default(),
            accepts: false,
            explorer: None,
            programs: Programs::default(),
            has_landed: Cell::new(false),
            plans: Plans::default(),
        }
    }

    /// For values with no shapes and no functions.
    pub(in crate::save) fn bare(rules: Rules) -> Self {
        Self::new(rules, Shapes::NONE, &[])
    }

    /// Its index among the functions.
    pub(in crate::save) fn function(&self, key: &str) -> Option<usize> {
        (self
            .functions
            .binary_search_by(|it| (*it.described.key).cmp(key)))
        .ok()
    }
}

/// What a value may ask about its surroundings.
pub struct Scope<'a> {
    pub(in crate::save) load: &'a Load<'a>,
    /// Inside a wait: the state that it belongs to.
    pub(super) state: Option<&'a SavedState<'a>>,
    /// The values that are going to be resumed, by address.
    pub(in crate::save) resumed: &'a [Resumed<'a>],
    /// The address of a machine that the registry has named, as it does the outermost.
    pub(super) named: usize,
    /// Inside a wait: the number of what its state has handed down. Zero is nothing.
    pub(in crate::save) handed_down: usize,
}

impl<'a> Scope<'a> {
    pub(in crate::save) fn of(load: &'a Load<'a>) -> Self {
        Self {
            load,
            state: None,
            resumed: &[],
            named: 0,
            handed_down: 0,
        }
    }

    pub(in crate::save) fn resuming(load: &'a Load<'a>, resumed: &'a [Resumed<'a>]) -> Self {
        Self {
            resumed,
            ..Self::of(load)
        }
    }
}

impl Context for Scope<'_> {
    #[inline]
    fn shapes(&self) -> &Shapes<'_> {
        self.load.shapes
    }

    /// The clones in an `until!` or a `tween!` count as locals, and so outlive a patch as those do.
    #[inline]
    fn read_struct<'de, V: Visitor<'de>>(
        from: ValueDeserializer<'de, Self>,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        if name != CAPTURES {
            return from.record(name, fields, visitor);
        }
        let from: Reader<'de> = from;
        visitor.visit_seq(from.clones(fields, Want::Struct("", fields, typeid::of::<V>))?)
    }
}
