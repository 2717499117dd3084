//! The state of a `boxed` machine that is serialised on its own.
//!
//! Its type is hidden from the format, so it goes by way of a value. In a save none is needed.

use alloc::vec::Vec;
use core::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Error, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::{Gathered, Load, Reader, Rules, Saver, Scope};
use crate::save::value::{BytesVisitor, Output, Raw, Read, Shapes, text};

pub(crate) struct Packed(Vec<u8>);

impl Packed {
    pub(crate) fn of(write: impl FnOnce(Saver<'_>) -> Read<()>) -> Read<Self> {
        let mut out = Output::spelt(Gathered::new(None));
        write(Saver::root(&mut out))?;
        Ok(Self(out.bytes.0))
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(Reader<'_>) -> Read<T>) -> Read<T> {
        let load = Load::bare(Rules::Alone);
        read(Reader::root(Raw::whole(&self.0)?, &Scope::of(&load)))
    }
}

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() {
            let raw = Raw::whole(&self.0).map_err(ser::Error::custom)?;
            text::Text::of(raw, Shapes::NONE, 0)?.serialize(to)
        } else {
            to.serialize_bytes(&self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Packed {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match from.is_human_readable() {
            true => from.deserialize_any(EitherForm),
            false => BytesVisitor.deserialize(from),
        }
        .map(Self)
    }
}

/// Serde's buffer for flattened and untagged types calls every format readable.
struct EitherForm;

impl<'de> Visitor<'de> for EitherForm {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a state of a function")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Vec<u8>, E> {
        text::read(name.into_deserializer())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<u8>, A::Error> {
        text::read(MapAccessDeserializer::new(map))
    }
}
