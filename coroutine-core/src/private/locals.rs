//! The one way to a state's locals, which `Debug`, the inspector and `Serialize` share.
//!
//! Generated code only hands over the values. Their names are in a [`Table`], which a load also
//! goes by.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Debug};

use super::{Plain, State};
use crate::script::inspector::Inspector;

/// What each state of one function holds.
pub struct Table {
    /// For the start and each yield.
    pub held: &'static [Held],
    /// The numbers of the locals that are the compiler's own, which the inspector leaves out.
    pub hidden: &'static [usize],
}

/// The names of a state's locals, innermost first, and the number of each in its function.
///
/// Number 0 is the [`Plain`] that a save has for a wait which the machine does not store, so that
/// all states are saved alike. It comes first, and is not visited.
pub struct Held(pub &'static [&'static str], pub &'static [usize]);

impl Held {
    pub(super) fn has_plain_wait(&self) -> bool {
        self.1.first() == Some(&0)
    }
}

/// A state whose locals all have what the purpose `P` asks of them.
pub trait Locals<P> {
    /// Shows `visitor` what it holds at present, in the order of the [`Table`].
    fn visit<V: Visitor>(&self, visitor: &mut V);
}

/// A value that is fit for the purpose `P`, and so calls that method of a visitor.
pub trait Local<P> {
    fn accept<V: Visitor>(&self, visitor: &mut V);
}

/// Has a method for each purpose.
pub trait Visitor {
    fn show(&mut self, _value: &dyn Debug) {}

    #[cfg(feature = "serde")]
    fn save<T: serde::Serialize>(&mut self, _value: &T) {}
}

pub enum Showing {}

impl<T: Debug> Local<Showing> for T {
    fn accept<V: Visitor>(&self, visitor: &mut V) {
        visitor.show(self);
    }
}

impl<F: FnMut(&dyn Debug)> Visitor for F {
    fn show(&mut self, value: &dyn Debug) {
        self(value);
    }
}

/// Gives each value its name and number.
fn for_each<S: State + Locals<Showing>>(
    state: &S,
    each: &mut dyn FnMut(&'static str, usize, &dyn Debug),
) {
    let Some(held) = S::TABLE.held.get(state.index()) else {
        return;
    };
    let mut locals = held.0.iter().zip(held.1);
    let mut visitor: &mut dyn FnMut(&dyn Debug) = &mut |value| {
        if let Some((name, &number)) = locals.next() {
            each(name, number, value);
        }
    };
    if held.has_plain_wait() {
        visitor(&Plain);
    }
    state.visit(&mut visitor);
}

/// Writes `function::State { local: value, .. }`.
pub fn debug<S: State + Locals<Showing>>(state: &S, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    write!(f, "{}::", S::DIAGRAM.name)?;
    let mut fields = f.debug_struct(S::DIAGRAM.state_name(state.index()));
    for_each(state, &mut |name, _, value| _ = fields.field(name, value));
    fields.finish()
}

/// Lists the user's locals, outermost first.
pub fn show<S: State + Locals<Showing>>(state: &S, inspector: &mut Inspector) {
    let mut shown: Vec<(&str, String)> = Vec::new();
    for_each(state, &mut |name, number, value| {
        if number != 0 && !S::TABLE.hidden.contains(&number) {
            let name = if name == "self_" { "self" } else { name };
            shown.push((name, format!("{value:?}")));
        }
    });
    for (name, value) in shown.iter().rev() {
        inspector.local(name, &format_args!("{value}"));
    }
}
