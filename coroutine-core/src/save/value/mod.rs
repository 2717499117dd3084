//! A self-describing, delimited value, which all of a save is made of.
//!
//! A registry cannot hold a function that is generic over formats, and a positional format can
//! neither skip a machine that it does not know nor tell one local from another. So a save is first
//! written ([`ser`]) as a value, and read ([`de`]) from one. Binary formats carry the value's own
//! [`encoding`], and readable ones a [`text`] form of it.

mod boxed;
mod de;
mod encoding;
mod error;
mod float;
mod machine;
mod ser;
mod text;

use alloc::vec::Vec;
use core::fmt;

use serde::de::{DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::boxed::{BoxError, Packed, Unpacking};
use self::encoding::{Node, Writer};
pub(super) use self::error::ValueError;

/// How many structs, enums, options and collections may enclose one another. A debug build then
/// stays within the 1 MB stack of a main thread on Windows.
const MAX_DEPTH: u16 = 256;

/// The name under which a [`Value`] passes through [`ser`] and [`de`] as it is.
const VERBATIM: &str = "__CoroutineValue";

/// One encoded value. It may come from a damaged file, so every read of it is checked.
#[derive(Clone)]
pub(super) struct Value(Vec<u8>);

impl Value {
    pub(super) fn of<T: Serialize>(value: &T) -> Result<Self, ValueError> {
        let mut writer = Writer::default();
        value.serialize(ser::ValueSerializer::root(&mut writer))?;
        Ok(Self(writer.finish()))
    }

    pub(super) fn read<T: DeserializeOwned>(&self) -> Result<T, ValueError> {
        T::deserialize(de::ValueDeserializer::root(Node::whole(&self.0)?))
    }

    pub(super) fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Writes the form for JSON, RON and their like.
    pub(super) fn write_text<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        text::write(&self.0, serializer)
    }

    /// Reads what [`Value::write_text`] wrote.
    pub(super) fn read_text<'de, D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        text::read(source).map(Self)
    }
}

/// Only for a value inside another one.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct(VERBATIM, &Bytes(&self.0))
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_newtype_struct(VERBATIM, BytesVisitor)
            .map(Self)
    }
}

/// Bytes that are written in one piece, where serde would write a slice an item at a time.
pub(super) struct Bytes<'a>(pub(super) &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

/// Reads [`Bytes`].
pub(super) struct BytesVisitor;

impl<'de> Visitor<'de> for BytesVisitor {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the bytes of a save")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }

    fn visit_byte_buf<E>(self, bytes: Vec<u8>) -> Result<Vec<u8>, E> {
        Ok(bytes)
    }

    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, mut seq: A) -> Result<Vec<u8>, A::Error> {
        // The length that the input claims is not trusted.
        let mut bytes = Vec::new();
        while let Some(byte) = seq.next_element()? {
            bytes.push(byte);
        }
        Ok(bytes)
    }
}

impl<'de> serde::de::DeserializeSeed<'de> for BytesVisitor {
    type Value = Vec<u8>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<u8>, D::Error> {
        deserializer.deserialize_byte_buf(self)
    }
}
