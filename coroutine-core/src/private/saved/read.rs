//! Reads a state. The work is generic over the types of the locals, not over the function.

use core::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::super::locals::Table;
use super::super::machine::Machine;
use super::alone;
use super::parts::{Defaults, Load, Parts, Source, WithWait};
use crate::save::patch::{Function, Slots};
use crate::save::value::{ValueDeserializer, ValueError, own};
use crate::script::stateless::Stateless;

pub fn deserialize<'de, S: Load<Parts: Parts>, D: Deserializer<'de>>(
    from: D,
    defaults: Defaults<S::Parts>,
) -> Result<S, D::Error> {
    let mut parts = WithWait::<S::Parts>::EMPTY;
    match fill(from, S::FUNCTION, S::TABLE, &mut parts, defaults) {
        Ok(index) => Ok(S::assemble(index, &mut parts.1)),
        Err(error) => Err(error),
    }
}

/// Reads the locals of whichever state was saved, and gives its index.
fn fill<'de, P: Parts, D: Deserializer<'de>>(
    from: D,
    function: &'static Function,
    table: &'static Table,
    parts: &mut WithWait<P>,
    defaults: Defaults<P>,
) -> Result<usize, D::Error> {
    match own::reader(&from) {
        Some(save) => match fill_from_save(save, function, table, parts, defaults) {
            Ok(index) => Ok(index),
            Err(error) => Err(own::refused(from, error)),
        },
        None => alone::fill(from, function, table, parts),
    }
}

pub(super) fn fill_from_save<P: Parts>(
    from: ValueDeserializer<'_>,
    function: &'static Function,
    table: &'static Table,
    parts: &mut WithWait<P>,
    defaults: Defaults<P>,
) -> Result<usize, ValueError> {
    let mut slots = Filling {
        table,
        parts,
        defaults,
    };
    from.machine(function, &mut slots)
}

struct Filling<'p, P> {
    table: &'static Table,
    parts: &'p mut WithWait<P>,
    defaults: Defaults<P>,
}

impl<P: Parts> Slots for Filling<'_, P> {
    fn held(&self, index: usize) -> Option<(&'static [&'static str], &'static [usize])> {
        self.table.held.get(index).map(|held| (held.0, held.1))
    }

    fn fill(&mut self, number: usize, mut from: ValueDeserializer<'_>) -> Result<(), ValueError> {
        self.parts.fill(number, &mut from)
    }

    fn fill_in(&mut self, number: usize) -> bool {
        (self.defaults)(number, &mut self.parts.1)
    }
}

impl Source for ValueDeserializer<'_> {
    type Error = ValueError;

    #[inline]
    fn fill<T: DeserializeOwned>(&mut self, part: &mut Option<T>) -> Result<(), ValueError> {
        *part = Some(T::deserialize(*self)?);
        Ok(())
    }
}

/// How a machine's type remembers its [`Defaults`].
pub trait HasDefaults<P> {
    const DEFAULTS: Defaults<P>;
}

impl<P> HasDefaults<P> for () {
    const DEFAULTS: Defaults<P> = |_, _| false;
}

impl<P, F: Fn(usize, &mut P) -> bool + Copy + Send + Sync> HasDefaults<P> for Stateless<F> {
    const DEFAULTS: Defaults<P> = |number, parts| Self::again().get()(number, parts);
}

/// Only the function knows the types of its locals, so their defaults stand in a closure there.
#[inline]
pub fn with_defaults<S: Load, B, F: Fn(usize, &mut S::Parts) -> bool + Copy + Send + Sync>(
    Machine { state, body, .. }: Machine<S, B>,
    _defaults: F,
) -> Machine<S, B, Stateless<F>> {
    let defaults = PhantomData;
    Machine {
        state,
        body,
        defaults,
    }
}

impl<'de, S, B, F> Deserialize<'de> for Machine<S, B, F>
where
    S: Load<Parts: Parts>,
    B: Copy + Send + Sync,
    F: HasDefaults<S::Parts>,
{
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match deserialize(from, F::DEFAULTS) {
            Ok(state) => Ok(Self {
                state,
                body: Stateless::again().get(),
                defaults: PhantomData,
            }),
            Err(error) => Err(error),
        }
    }
}
