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

pub fn deserialize<'de, S: Load<Parts: Parts>, D: Deserializer<'de>>(
    from: D,
    defaults: Defaults<S::Parts>,
    constants: Constants,
) -> Result<S, D::Error> {
    let mut parts = WithWait::<S::Parts>::EMPTY;
    let filling = Filling {
        compiled: compiled::<S>(constants),
        table: S::TABLE,
        diagram: S::DIAGRAM,
        parts: &mut parts,
        defaults,
    };
    match filling.read(from) {
        Ok(index) => Ok(S::assemble(index, &mut parts.1)),
        Err(error) => Err(error),
    }
}

/// A function whose locals are being read.
pub(super) struct Filling<'p, P> {
    pub(super) compiled: Compiled,
    pub(super) table: &'static Table,
    diagram: &'static Diagram,
    pub(super) parts: &'p mut WithWait<P>,
    defaults: Defaults<P>,
}

impl<P: Parts> Filling<'_, P> {
    /// Reads those of whichever state was saved, and gives its index.
    fn read<'de, D: Deserializer<'de>>(mut self, from: D) -> Result<usize, D::Error> {
        match own::reader(&from) {
            Some(save) => save.machine(self.compiled, &mut self).map_err(own::refused),
            None => alone::wrapped(from, &self.compiled.function.name, self),
        }
    }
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

impl<'de, S, B, F, G> Deserialize<'de> for Machine<S, B, (F, G)>
where
    S: Load<Parts: Parts>,
    B: Copy + Send + Sync,
    F: HasDefaults<S::Parts>,
    G: HasConstants,
{
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (body, types) = (Stateless::again().get(), PhantomData);
        match deserialize(from, F::DEFAULTS, G::CONSTANTS) {
            Ok(state) => Ok(Self { state, body, types }),
            Err(error) => Err(error),
        }
    }
}
