//! Saves and loads a `boxed` machine.
//!
//! Only the function knows the type inside the box. So its whole body stands in a closure, which
//! makes the box from the arguments or from a saved state, and which the box's type remembers.

use alloc::boxed::Box;
use core::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::super::State;
use super::super::boxed::{Boxed, Erased};
use super::super::locals::Locals;
use super::parts::{Load, Parts};
use super::write::{Saving, Variant};
use super::{WRAPPER, read};
use crate::save::{BoxError, Packed, Unpacking};
use crate::script::stateless::Stateless;

pub fn pack<S: State + Locals<Saving>>(state: &S) -> Result<Packed, BoxError> {
    Packed::of(&Variant(state))
}

/// What a machine is made from: the arguments `A` of a call, or a save.
pub enum Origin<A> {
    Call(A),
    Save(Unpacking),
}

impl<A> Origin<A> {
    #[inline]
    pub fn state<S: Load<Parts: Parts>>(self, start: impl FnOnce(A) -> S) -> Result<S, BoxError> {
        match self {
            Self::Call(arguments) => Ok(start(arguments)),
            Self::Save(saved) => saved.read().map(|Bare(state)| state),
        }
    }
}

/// A state without the wrapper that names its function.
struct Bare<S>(S);

impl<'de, S: Load<Parts: Parts>> Deserialize<'de> for Bare<S> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        read::bare(from).map(Self)
    }
}

/// Calls `make`, and keeps its type for loading.
#[inline]
pub fn loadable<D: ?Sized, K, A, F>(arguments: A, make: F) -> Boxed<D, K, (A, F)>
where
    F: Fn(Origin<A>) -> Result<Boxed<D, K>, BoxError> + Copy,
{
    let made = make(Origin::Call(arguments));
    remembering(made.unwrap_or_else(|_| super::super::bug()).machine)
}

fn remembering<D: ?Sized, K, L>(machine: Box<D>) -> Boxed<D, K, L> {
    let types = PhantomData;
    Boxed { machine, types }
}

impl<D: Erased + ?Sized, K: State, L> Serialize for Boxed<D, K, L> {
    fn serialize<T: Serializer>(&self, to: T) -> Result<T::Ok, T::Error> {
        let packed = self.machine.pack().map_err(ser::Error::custom)?;
        to.serialize_newtype_variant(WRAPPER, 0, K::DIAGRAM.name, &packed)
    }
}

impl<'de, D: ?Sized, K: State, A, F> Deserialize<'de> for Boxed<D, K, (A, F)>
where
    F: Fn(Origin<A>) -> Result<Boxed<D, K>, BoxError> + Copy + Send + Sync,
{
    fn deserialize<T: Deserializer<'de>>(from: T) -> Result<Self, T::Error> {
        read::wrapped(from, &K::DIAGRAM.name, Unpack::<Self>(PhantomData))
    }
}

/// Loads inside the wrapper, so that an error there names the function.
struct Unpack<B>(PhantomData<B>);

impl<'de, D: ?Sized, K, A, F> de::DeserializeSeed<'de> for Unpack<Boxed<D, K, (A, F)>>
where
    F: Fn(Origin<A>) -> Result<Boxed<D, K>, BoxError> + Copy + Send + Sync,
{
    type Value = Boxed<D, K, (A, F)>;

    fn deserialize<T: Deserializer<'de>>(self, from: T) -> Result<Self::Value, T::Error> {
        let make = Stateless::<F>::again().get();
        match make(Origin::Save(Unpacking::deserialize(from)?)) {
            Ok(made) => Ok(remembering(made.machine)),
            Err(error) => Err(de::Error::custom(error)),
        }
    }
}
