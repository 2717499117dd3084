//! Writes a state.

use core::ops::ControlFlow::{self, Break, Continue};

use serde::ser::SerializeStructVariant;
use serde::{Serialize, Serializer};

use super::super::locals::{Local, Locals, Table, Visitor};
use super::super::machine::Machine;
use super::super::{Plain, State};
use super::extras::HasConstants;
use crate::save::machine::{
    Compiled, Constants, Function, STATE, Saver, StateWriter, WRAPPER, own,
};
use crate::save::value::Read;

pub enum Saving {}

impl<T: Serialize> Local<Saving> for T {
    #[inline]
    fn accept<V: Visitor>(&self, visitor: &mut V) {
        visitor.save(self);
    }
}

pub fn serialize<S, T>(state: &S, mut to: T, constants: Constants) -> Result<T::Ok, T::Error>
where
    S: State + Locals<Saving>,
    T: Serializer,
{
    match own::saver(&mut to) {
        Some(save) => own::written::<T>(pack(state, save, constants)),
        None => to.serialize_newtype_variant(WRAPPER, 0, S::DIAGRAM.name, &Variant(state)),
    }
}

/// Writes a state to a save.
pub(super) fn pack<S: State + Locals<Saving>>(
    state: &S,
    to: Saver<'_>,
    constants: Constants,
) -> Read<()> {
    let mut writer = begin(to, super::compiled::<S>(constants), S::TABLE, state.index())?;
    state.visit(&mut writer);
    writer.end()
}

/// Writes all that comes before the locals. It is compiled once, and not for each function.
fn begin<'a>(
    to: Saver<'a>,
    compiled: Compiled,
    table: &'static Table,
    index: usize,
) -> Read<StateWriter<'a>> {
    let held = table.held.get(index);
    let mut writer = to.machine(compiled, index, held.map(|held| held.0))?;
    if held.is_some_and(|held| held.has_plain_wait()) {
        writer.local(&Plain);
    }
    Ok(writer)
}

impl Visitor for StateWriter<'_> {
    #[inline]
    fn save<L: Serialize>(&mut self, value: &L) {
        self.local(value);
    }
}

/// A state on its own.
struct Variant<'s, S>(&'s S);

impl<S: State + Locals<Saving>> Serialize for Variant<'_, S> {
    fn serialize<T: Serializer>(&self, to: T) -> Result<T::Ok, T::Error> {
        match open(to, S::FUNCTION, S::TABLE, self.0.index()) {
            Continue(mut fields) => {
                self.0.visit(&mut fields);
                fields.end()
            }
            Break(outcome) => outcome,
        }
    }
}

type Written<T> = Result<<T as Serializer>::Ok, <T as Serializer>::Error>;

/// As [`begin`], for a state on its own.
#[inline]
fn open<T: Serializer>(
    to: T,
    function: &Function,
    table: &'static Table,
    index: usize,
) -> ControlFlow<Written<T>, Fields<T::SerializeStructVariant>> {
    let name = function.states[index];
    let Some(held) = table.held.get(index) else {
        return Break(to.serialize_unit_variant(STATE, index as u32, name));
    };
    let mut fields = Fields {
        to: match to.serialize_struct_variant(STATE, index as u32, name, held.0.len()) {
            Ok(to) => to,
            Err(error) => return Break(Err(error)),
        },
        names: held.0,
        outcome: Ok(()),
    };
    if held.has_plain_wait() {
        fields.save(&Plain);
    }
    Continue(fields)
}

struct Fields<T: SerializeStructVariant> {
    to: T,
    /// Those still to be written.
    names: &'static [&'static str],
    outcome: Result<(), T::Error>,
}

impl<T: SerializeStructVariant> Fields<T> {
    fn end(self) -> Result<T::Ok, T::Error> {
        self.outcome?;
        self.to.end()
    }
}

impl<T: SerializeStructVariant> Visitor for Fields<T> {
    fn save<L: Serialize>(&mut self, value: &L) {
        if let (Ok(()), [name, rest @ ..]) = (&self.outcome, self.names) {
            self.names = rest;
            self.outcome = self.to.serialize_field(name, value);
        }
    }
}

impl<S: State + Locals<Saving>, B, F, G: HasConstants> Serialize for Machine<S, B, (F, G)> {
    fn serialize<T: Serializer>(&self, to: T) -> Result<T::Ok, T::Error> {
        serialize(&self.state, to, G::CONSTANTS)
    }
}
