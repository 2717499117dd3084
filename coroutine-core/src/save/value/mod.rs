//! A self-describing, delimited value, which the state of each coroutine is.
//!
//! A registry cannot hold a function that is generic over formats, and a positional format can
//! neither skip a machine that it does not know nor tell one local from another. So a state is first
//! written ([`ser`]) as a value, and read ([`de`]) from one. Binary formats carry the value's own
//! [`encoding`], and readable ones a [`text`] form of it. Nothing here knows what a machine is.

mod access;
mod de;
mod digest;
mod encoding;
mod error;
mod float;
mod names;
mod raw;
pub(super) mod samples;
mod ser;
pub(super) mod text;
mod walk;
mod want;
mod writer;

use alloc::vec::Vec;
use core::fmt;

use serde::de::{DeserializeSeed, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::de::{Context, ValueDeserializer};
pub(super) use self::digest::{Digest, Floats};
pub(super) use self::encoding::{Items, LIST, MAP, SOME, malformed, short};
pub(super) use self::error::{ADD_A_HINT, Refusal, clipped};
pub use self::error::{Read, ValueError};
pub use self::raw::Shapes;
pub(super) use self::raw::{Entries, Node, Raw};
pub(super) use self::ser::Output;
pub use self::ser::ValueSerializer;
pub(super) use self::walk::{find_text, spelt_length};
pub(super) use self::want::{Form, Want};
pub(super) use self::writer::Writer;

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

/// The encoding of plain data, with its names spelt out.
pub(super) fn encode(data: &(impl Serialize + ?Sized)) -> Read<Vec<u8>> {
    let mut out = Output::spelt(());
    data.serialize(ValueSerializer::root(&mut out))?;
    Ok(out.bytes.0)
}

/// Reads plain data whose names are spelt out.
pub(super) fn decode<'a, T: Deserialize<'a>>(raw: Raw<'a>) -> Read<T> {
    T::deserialize(ValueDeserializer::root(raw, Shapes::NONE))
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
