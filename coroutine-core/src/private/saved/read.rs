//! Reads a state. The work is generic over the types of the locals, not over the function.

use core::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::super::locals::Table;
use super::super::machine::Machine;
use super::extras::{HasConstants, HasDefaults};
use super::parts::{Defaults, Load, Parts, Source, WithWait};
use super::{alone, compiled};
use crate::save::machine::{Compiled, Constants, Reader, Slots, own};
use crate::save::value::ValueError;
use crate::script::diagram::Diagram;
use crate::script::stateless::Stateless;

/// What a function's states hold, and where they are in the source.
type Tables = (&'static Table, &'static Diagram);

pub fn deserialize<'de, S: Load<Parts: Parts>, D: Deserializer<'de>>(
    from: D,
    defaults: Defaults<S::Parts>,
    constants: Constants,
) -> Result<S, D::Error> {
    let mut parts = WithWait::<S::Parts>::EMPTY;
    match fill(
        from,
        compiled::<S>(constants),
        (S::TABLE, S::DIAGRAM),
        &mut parts,
        defaults,
    ) {
        Ok(index) => Ok(S::assemble(index, &mut parts.1)),
        Err(error) => Err(error),
    }
}

/// Reads the locals of whichever state was saved, and gives its index.
fn fill<'de, P: Parts, D: Deserializer<'de>>(
    from: D,
    compiled: Compiled,
    tables: Tables,
    parts: &mut WithWait<P>,
    defaults: Defaults<P>,
) -> Result<usize, D::Error> {
    match own::reader(&from) {
        Some(save) => fill_from_save(save, compiled, tables, parts, defaults).map_err(own::refused),
        None => alone::fill(from, compiled.function, tables.0, parts),
    }
}

pub(super) fn fill_from_save<P: Parts>(
    from: Reader<'_>,
    compiled: Compiled,
    (table, diagram): Tables,
    parts: &mut WithWait<P>,
    defaults: Defaults<P>,
) -> Result<usize, ValueError> {
    let mut slots = Filling {
        table,
        diagram,
        parts,
        defaults,
    };
    from.machine(compiled, &mut slots)
}

struct Filling<'p, P> {
    table: &'static Table,
    diagram: &'static Diagram,
    parts: &'p mut WithWait<P>,
    defaults: Defaults<P>,
}

impl<P: Parts> Slots for Filling<'_, P> {
    fn held(&self, index: usize) -> Option<(&'static [&'static str], &'static [usize])> {
        self.table.held.get(index).map(|held| (held.0, held.1))
    }

    fn fill(&mut self, number: usize, mut from: Reader<'_>) -> Result<(), ValueError> {
        self.parts.fill(number, &mut from)
    }

    fn fill_in(&mut self, number: usize) -> bool {
        (self.defaults)(number, &mut self.parts.1)
    }

    fn line(&self, index: usize) -> u32 {
        self.diagram.line(index)
    }
}

impl Source for Reader<'_> {
    type Error = ValueError;

    #[inline]
    fn fill<T: DeserializeOwned>(&mut self, part: &mut Option<T>) -> Result<(), ValueError> {
        *part = Some(T::deserialize(*self)?);
        Ok(())
    }
}

impl<'de, S, B, F> Deserialize<'de> for Machine<S, B, F>
where
    S: Load<Parts: Parts>,
    B: Copy + Send + Sync,
    F: HasDefaults<S::Parts> + HasConstants,
{
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match deserialize(from, F::DEFAULTS, F::CONSTANTS) {
            Ok(state) => Ok(Self {
                state,
                body: Stateless::again().get(),
                defaults: PhantomData,
            }),
            Err(error) => Err(error),
        }
    }
}
