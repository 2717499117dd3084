//! Reads a machine that was serialised on its own, just as a derive would.

use core::fmt;
use core::marker::PhantomData;

use serde::Deserializer;
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess,
    Visitor,
};

use super::super::locals::Held;
use super::parts::{Parts, Source};
use super::read::Filling;
use crate::save::machine::{Function, STATE, WRAPPER};

/// Reads `state` from inside the wrapper that names `function`.
pub(super) fn wrapped<'de, D: Deserializer<'de>, T: DeserializeSeed<'de>>(
    from: D,
    function: &'static &'static str,
    state: T,
) -> Result<T::Value, D::Error> {
    let names = core::slice::from_ref(function);
    from.deserialize_enum(WRAPPER, names, Wrapped { function, state })
}

struct Wrapped<T> {
    function: &'static str,
    state: T,
}

impl<'de, T: DeserializeSeed<'de>> Visitor<'de> for Wrapped<T> {
    type Value = T::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the state of `{}`", self.function)
    }

    fn visit_enum<A: EnumAccess<'de>>(self, data: A) -> Result<T::Value, A::Error> {
        let (_, variant) = data.variant_seed(Name::Function(self.function))?;
        variant.newtype_variant_seed(self.state)
    }
}

/// Reads the locals of whichever state was saved, and gives its index.
impl<'de, P: Parts> DeserializeSeed<'de> for Filling<'_, P> {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<usize, D::Error> {
        from.deserialize_enum(STATE, self.compiled.function.states, self)
    }
}

impl<'de, P: Parts> Visitor<'de> for Filling<'_, P> {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a state of a function")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, data: A) -> Result<usize, A::Error> {
        let (function, table, parts) = (self.compiled.function, self.table, self.parts);
        let (index, variant) = data.variant_seed(Name::State(function))?;
        match table.held.get(index) {
            Some(held) => variant.struct_variant(held.0, OneState { held, parts })?,
            None => variant.unit_variant()?,
        }
        Ok(index)
    }
}

/// Finds a function, a state or a local, by its name or its position.
#[derive(Clone, Copy)]
enum Name {
    /// Only this one is accepted, so that the state of one function never loads into another.
    Function(&'static str),
    State(&'static Function),
    Local(&'static Held),
}

impl<'de> DeserializeSeed<'de> for Name {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<usize, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Name {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function(name) => write!(f, "the name `{name}`"),
            Self::State(function) => write!(f, "one of {} states", function.waits.len() + 2),
            Self::Local(held) => write!(f, "one of {} locals", held.0.len()),
        }
    }

    fn visit_u64<E: de::Error>(self, position: u64) -> Result<usize, E> {
        let count = match self {
            Self::Function(_) => 1,
            Self::State(function) => function.waits.len() + 2,
            Self::Local(held) => held.0.len(),
        };
        match usize::try_from(position) {
            Ok(position) if position < count => Ok(position),
            _ => Err(E::invalid_value(de::Unexpected::Unsigned(position), &self)),
        }
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<usize, E> {
        let among = |names: &[&str]| names.iter().position(|known| *known == name);
        match self {
            Self::Function(own) if own == name => Ok(0),
            Self::Function(own) => Err(E::custom(format_args!(
                "the save holds `{name}` where the code runs `{own}`"
            ))),
            Self::State(function) => {
                (function.state(name)).ok_or_else(|| E::unknown_variant(name, function.states))
            }
            Self::Local(held) => among(held.0).ok_or_else(|| E::unknown_field(name, held.0)),
        }
    }

    fn visit_bytes<E: de::Error>(self, name: &[u8]) -> Result<usize, E> {
        self.visit_str(&alloc::string::String::from_utf8_lossy(name))
    }
}

/// Fills the part of each local that one state holds.
struct OneState<'p, P> {
    held: &'static Held,
    parts: &'p mut P,
}

impl<'de, P: Parts> Visitor<'de> for OneState<'_, P> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the locals of a state")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Held(names, numbers) = *self.held;
        for (name, &number) in names.iter().zip(numbers) {
            let mut source = InList(&mut list, name, PhantomData);
            self.parts.fill(number, &mut source)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Held(names, numbers) = *self.held;
        let mut count = 0;
        while let Some(position) = map.next_key_seed(Name::Local(self.held))? {
            let mut source = InMap(&mut map, names[position], PhantomData);
            self.parts.fill(numbers[position], &mut source)?;
            count += 1;
        }
        if count < names.len() {
            for (name, &number) in names.iter().zip(numbers) {
                self.parts.fill(number, &mut Missing(name, PhantomData))?;
            }
        }
        Ok(())
    }
}

struct InList<'a, 'de, A>(&'a mut A, &'static str, PhantomData<&'de ()>);

impl<'de, A: SeqAccess<'de>> Source for InList<'_, 'de, A> {
    type Error = A::Error;

    fn fill<T: DeserializeOwned>(&mut self, part: &mut Option<T>) -> Result<(), A::Error> {
        *part = self.0.next_element()?;
        match part {
            Some(_) => Ok(()),
            None => Err(de::Error::missing_field(self.1)),
        }
    }
}

struct InMap<'a, 'de, A>(&'a mut A, &'static str, PhantomData<&'de ()>);

impl<'de, A: MapAccess<'de>> Source for InMap<'_, 'de, A> {
    type Error = A::Error;

    fn fill<T: DeserializeOwned>(&mut self, part: &mut Option<T>) -> Result<(), A::Error> {
        if part.is_some() {
            return Err(de::Error::duplicate_field(self.1));
        }
        *part = Some(self.0.next_value()?);
        Ok(())
    }
}

/// A local that was not written. Some formats leave out a `None`, so only an `Option` may be.
struct Missing<E>(&'static str, PhantomData<E>);

impl<E: de::Error> Source for Missing<E> {
    type Error = E;

    fn fill<T: DeserializeOwned>(&mut self, part: &mut Option<T>) -> Result<(), E> {
        if part.is_none() {
            *part = Some(T::deserialize(Self(self.0, PhantomData))?);
        }
        Ok(())
    }
}

impl<'de, E: de::Error> Deserializer<'de> for Missing<E> {
    type Error = E;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, E> {
        Err(E::missing_field(self.0))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        visitor.visit_none()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
