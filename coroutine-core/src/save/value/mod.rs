//! A self-describing, delimited value, which the state of each coroutine is.
//!
//! A registry cannot hold a function that is generic over formats, and a positional format can
//! neither skip a machine that it does not know nor tell one local from another. So a state is first
//! written ([`ser`]) as a value, and read ([`de`]) from one. Binary formats carry the value's own
//! [`encoding`], and readable ones a [`text`] form of it.

mod access;
mod boxed;
mod de;
mod digest;
mod encoding;
mod error;
mod float;
mod names;
pub(crate) mod own;
mod ser;
pub(super) mod text;
mod walk;
mod writer;

use alloc::vec::Vec;
use core::fmt;

use serde::de::{DeserializeSeed, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use self::boxed::Packed;
pub(super) use self::de::Read;
pub use self::de::ValueDeserializer;
pub(super) use self::digest::digest;
pub(super) use self::encoding::{Entries, Items, Node, Raw, Shapes, malformed, short};
pub use self::error::ValueError;
pub(super) use self::error::{ADD_A_HINT, clipped};
pub(super) use self::ser::Output;
pub use self::ser::ValueSerializer;
pub(super) use self::writer::Writer;
use super::patch::{Load, Rules, Scope};

/// How many structs, enums, options and collections may enclose one another. A debug build then
/// stays within the 1 MB stack of a main thread on Windows.
const MAX_DEPTH: u16 = 256;

/// For a walk that knows no types. A variant is two nodes in one level, and a document adds a few.
pub(super) fn deeper(depth: u16) -> Read<u16> {
    if depth > 2 * MAX_DEPTH + 8 {
        return Err(ValueError::damage(ValueError::too_deep()));
    }
    Ok(depth + 1)
}

/// The encoding of a document, with its names spelt out.
pub(super) fn encode(document: &impl Serialize) -> Read<Vec<u8>> {
    let mut out = Output::new(false);
    document.serialize(ValueSerializer::root(&mut out))?;
    Ok(out.bytes.0)
}

/// Lets `read` read a document, which may borrow from `bytes`.
pub(super) fn decode<T>(
    bytes: &[u8],
    read: impl FnOnce(ValueDeserializer<'_>) -> Read<T>,
) -> Read<T> {
    let load = Load::bare(Rules::Alone);
    read(ValueDeserializer::root(
        Raw::whole(bytes)?,
        &Scope::of(&load),
    ))
}

/// A state inside a document, which passes through [`encode`] and [`decode`] as it is.
pub(super) struct Verbatim(Vec<u8>);

impl Verbatim {
    pub(super) fn of(raw: Raw<'_>) -> Self {
        Self(raw.bytes().to_vec())
    }

    pub(super) fn raw(&self) -> Raw<'_> {
        Raw::whole(&self.0).unwrap_or(Raw::MISSING)
    }
}

impl Serialize for Verbatim {
    fn serialize<S: Serializer>(&self, mut to: S) -> Result<S::Ok, S::Error> {
        let own = own::writer(&mut to).expect("only `encode` writes a document");
        own.out.bytes.0.extend_from_slice(&self.0);
        own::written(to, Ok(()))
    }
}

impl<'de> Deserialize<'de> for Verbatim {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match own::reader(&from) {
            Some(own) => Ok(Self::of(own.raw)),
            // How serde asks whether a missing field may be left out.
            None => <()>::deserialize(from).map(|()| Self::of(Raw::NULL)),
        }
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

    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<Vec<u8>, A::Error> {
        crate::base::literals::listed_bytes(seq)
    }
}

impl<'de> DeserializeSeed<'de> for BytesVisitor {
    type Value = Vec<u8>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<u8>, D::Error> {
        deserializer.deserialize_byte_buf(self)
    }
}
