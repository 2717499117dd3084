//! Saves and loads a `boxed` machine.
//!
//! Only the function knows the type inside the box. So its whole body stands in a closure, which
//! makes the box from the arguments or from a saved state, and which the box's type remembers.

use alloc::vec::Vec;
use core::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::super::State;
use super::super::boxed::{Boxed, Erased};
use super::super::locals::Locals;
use super::alone::wrapped;
use super::extras::HasConstants;
use super::parts::{Defaults, Load, Parts};
use super::write::Saving;
use crate::save::machine::constants::Digest;
use crate::save::machine::{Constants, Packed, Reader, Saver, WRAPPER, own};
use crate::save::value::ValueError;
#[cfg(feature = "map-owners")]
use crate::script::owners::{boxes, nested, tape};
use crate::script::stateless::Stateless;

/// Where the state in a box is written. No generic serializer can pass through its trait object.
pub enum Destination<'a> {
    Save(Saver<'a>, Constants),
    #[cfg(feature = "map-owners")]
    Tape(&'a mut tape::Tape),
}

/// Where it is read from.
pub enum Stored<'a> {
    Save(Reader<'a>, Constants),
    #[cfg(feature = "map-owners")]
    Tape(tape::Reader<'a>),
}

pub fn pack<S: State + Locals<Saving>>(state: &S, to: Destination<'_>) -> Result<(), ValueError> {
    match to {
        Destination::Save(to, constants) => super::write::pack(state, to, constants),
        #[cfg(feature = "map-owners")]
        Destination::Tape(to) => super::serialize(state, to, None).map_err(ser::Error::custom),
    }
}

/// What a machine is made from: the arguments `A` of a call, or a state that has been written.
pub enum Origin<'s, A> {
    Call(A),
    Stored(Stored<'s>),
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
            Self::Stored(Stored::Save(from, constants)) => {
                super::deserialize(from, defaults, constants)
            }
            #[cfg(feature = "map-owners")]
            Self::Stored(Stored::Tape(mut from)) => {
                super::deserialize(&mut from, defaults, None).map_err(de::Error::custom)
            }
        }
    }
}

/// Calls `make`, and keeps its type for loading.
#[inline]
pub fn loadable<D: ?Sized, K, A, F>(arguments: A, make: F) -> Boxed<D, K, ((A, F), ())>
where
    F: Fn(Origin<'_, A>) -> Result<Boxed<D, K>, ValueError> + Copy,
{
    let made = make(Origin::Call(arguments));
    Boxed::new(made.unwrap_or_else(|_| super::super::bug()).machine)
}

#[inline]
pub fn boxed_with_constants<D: ?Sized, K, L, G: Fn() -> Vec<Digest> + Copy + Send + Sync>(
    boxed: Boxed<D, K, (L, ())>,
    _constants: G,
) -> Boxed<D, K, (L, Stateless<G>)> {
    Boxed::new(boxed.machine)
}

impl<D: Erased + ?Sized, K: State, L, G: HasConstants> Serialize for Boxed<D, K, (L, G)> {
    fn serialize<T: Serializer>(&self, mut to: T) -> Result<T::Ok, T::Error> {
        if let Some(save) = own::saver(&mut to) {
            return own::written::<T>(self.machine.pack(Destination::Save(save, G::CONSTANTS)));
        }
        #[cfg(feature = "map-owners")]
        if boxes::are_in_use() {
            let pack = |to: &mut _| self.machine.pack(Destination::Tape(to));
            return nested::write_state(to, |to| pack(to).map_err(ser::Error::custom));
        }
        let packed = Packed::of(|to| self.machine.pack(Destination::Save(to, None)))
            .map_err(ser::Error::custom)?;
        to.serialize_newtype_variant(WRAPPER, 0, K::DIAGRAM.name, &packed)
    }
}

impl<'de, D: ?Sized, K: State, A, F, G: HasConstants> Deserialize<'de> for Boxed<D, K, ((A, F), G)>
where
    F: Fn(Origin<'_, A>) -> Result<Boxed<D, K>, ValueError> + Copy + Send + Sync,
{
    fn deserialize<T: Deserializer<'de>>(from: T) -> Result<Self, T::Error> {
        let remake = |from: Stored<'_>| Stateless::<F>::again().get()(Origin::Stored(from));
        let made = match own::reader(&from) {
            Some(save) => remake(Stored::Save(save, G::CONSTANTS)).map_err(own::refused),
            #[cfg(feature = "map-owners")]
            None if boxes::are_in_use() => {
                nested::read_state(from, |from| remake(Stored::Tape(from)))
            }
            None => wrapped(from, &K::DIAGRAM.name, PhantomData::<Packed>)?
                .read(|save| remake(Stored::Save(save, None)))
                .map_err(de::Error::custom),
        };
        made.map(|made| Boxed::new(made.machine))
    }
}
