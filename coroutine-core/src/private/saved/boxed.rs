//! Saves and loads a `boxed` machine.
//!
//! Only the function knows the type inside the box. So its whole body stands in a closure, which
//! makes the box from the arguments or from a saved state, and which the box's type remembers.

use alloc::boxed::Box;
use core::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::super::State;
use super::super::boxed::{Boxed, Erased};
use super::alone::wrapped;
use super::parts::{Defaults, Load, Parts, WithWait};
use super::read::fill_from_save;
use crate::save::patch::WRAPPER;
use crate::save::value::{Packed, ValueDeserializer, ValueError, own};
use crate::script::stateless::Stateless;

/// What a machine is made from: the arguments `A` of a call, or a save.
pub enum Origin<'s, A> {
    Call(A),
    Save(ValueDeserializer<'s>),
}

impl<A> Origin<'_, A> {
    #[inline]
    pub fn state<S: Load<Parts: Parts>>(
        self,
        start: impl FnOnce(A) -> S,
        defaults: Defaults<S::Parts>,
    ) -> Result<S, ValueError> {
        match self {
            Self::Call(arguments) => Ok(start(arguments)),
            Self::Save(from) => {
                let mut parts = WithWait::<S::Parts>::EMPTY;
                let index = fill_from_save(from, S::FUNCTION, S::TABLE, &mut parts, defaults)?;
                Ok(S::assemble(index, &mut parts.1))
            }
        }
    }
}

/// Calls `make`, and keeps its type for loading.
#[inline]
pub fn loadable<D: ?Sized, K, A, F>(arguments: A, make: F) -> Boxed<D, K, (A, F)>
where
    F: Fn(Origin<'_, A>) -> Result<Boxed<D, K>, ValueError> + Copy,
{
    let made = make(Origin::Call(arguments));
    remembering(made.unwrap_or_else(|_| super::super::bug()).machine)
}

fn remembering<D: ?Sized, K, L>(machine: Box<D>) -> Boxed<D, K, L> {
    let types = PhantomData;
    Boxed { machine, types }
}

impl<D: Erased + ?Sized, K: State, L> Serialize for Boxed<D, K, L> {
    fn serialize<T: Serializer>(&self, mut to: T) -> Result<T::Ok, T::Error> {
        if let Some(save) = own::writer(&mut to) {
            let outcome = self.machine.pack(save);
            return own::written(to, outcome);
        }
        let packed = Packed::of(|to| self.machine.pack(to)).map_err(ser::Error::custom)?;
        to.serialize_newtype_variant(WRAPPER, 0, K::DIAGRAM.name, &packed)
    }
}

impl<'de, D: ?Sized, K: State, A, F> Deserialize<'de> for Boxed<D, K, (A, F)>
where
    F: Fn(Origin<'_, A>) -> Result<Boxed<D, K>, ValueError> + Copy + Send + Sync,
{
    fn deserialize<T: Deserializer<'de>>(from: T) -> Result<Self, T::Error> {
        let make = Stateless::<F>::again().get();
        let made = match own::reader(&from) {
            Some(save) => make(Origin::Save(save)).map_err(|error| own::refused(from, error)),
            None => wrapped(from, &K::DIAGRAM.name, PhantomData::<Packed>)?
                .read(|save| make(Origin::Save(save)))
                .map_err(de::Error::custom),
        };
        Ok(remembering(made?.machine))
    }
}
