//! A machine in serde's data model: its state, under the name of its function.

use core::fmt;
use core::marker::PhantomData;

use serde::de::{self, DeserializeSeed, EnumAccess, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Machine, State, Stateless};

/// The save format knows the wrapper by this name.
const WRAPPER: &str = "__Coroutine";

pub fn serialize<S: State + Serialize, T: Serializer>(state: &S, to: T) -> Result<T::Ok, T::Error> {
    to.serialize_newtype_variant(WRAPPER, 0, S::DIAGRAM.name, state)
}

pub fn deserialize<'de, S, D>(from: D) -> Result<S, D::Error>
where
    S: State + Deserialize<'de>,
    D: Deserializer<'de>,
{
    let names = core::slice::from_ref(&S::DIAGRAM.name);
    from.deserialize_enum(WRAPPER, names, Wrapped(PhantomData))
}

struct Wrapped<S>(PhantomData<S>);

impl<'de, S: State + Deserialize<'de>> Visitor<'de> for Wrapped<S> {
    type Value = S;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the state of `{}`", S::DIAGRAM.name)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, data: A) -> Result<S, A::Error> {
        let ((), variant) = data.variant_seed(FunctionName(S::DIAGRAM.name))?;
        variant.newtype_variant()
    }
}

/// Accepts one name, so that the state of one function never loads into another.
struct FunctionName(&'static str);

impl<'de> DeserializeSeed<'de> for FunctionName {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_identifier(self)
    }
}

impl Visitor<'_> for FunctionName {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the name `{}`", self.0)
    }

    fn visit_u64<E: de::Error>(self, index: u64) -> Result<(), E> {
        match index {
            0 => Ok(()),
            _ => Err(E::invalid_value(de::Unexpected::Unsigned(index), &self)),
        }
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<(), E> {
        if name == self.0 {
            return Ok(());
        }
        let expected = self.0;
        Err(E::custom(format_args!(
            "the save holds `{name}` where the code runs `{expected}`"
        )))
    }

    fn visit_bytes<E: de::Error>(self, name: &[u8]) -> Result<(), E> {
        self.visit_str(&alloc::string::String::from_utf8_lossy(name))
    }
}

impl<S: State + Serialize, F> Serialize for Machine<S, F> {
    fn serialize<T: Serializer>(&self, to: T) -> Result<T::Ok, T::Error> {
        serialize(&self.state, to)
    }
}

impl<'de, S: State + Deserialize<'de>, F: Copy + Send + Sync> Deserialize<'de> for Machine<S, F> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self {
            state: deserialize(from)?,
            resume: Stateless::again(),
        })
    }
}
