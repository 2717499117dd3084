//! The state of a `boxed` machine, whose type is hidden from the format that it is written to.
//!
//! It goes by way of a value of its own. Inside a save that leaves no trace: the box is told how
//! deep it stands, and the save has just what it would have for a machine without a box.

use alloc::vec::Vec;
use core::fmt;

use serde::de::{DeserializeOwned, DeserializeSeed, Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::de::ValueDeserializer;
use super::encoding::{Node, Writer};
use super::ser::ValueSerializer;
use super::{BytesVisitor, ValueError, text};

/// The name by which [`ValueSerializer`] and [`ValueDeserializer`] know it.
pub(super) const BOXED: &str = "__CoroutineBoxed";

/// The depth of a state that is not inside a save: its wrapper is the one level above it.
const ALONE: u16 = 1;

/// A state that has been written. As bytes, it ends with the number of levels that it takes.
pub struct Packed {
    bytes: Vec<u8>,
}

/// A state that is about to be read.
pub struct Unpacking {
    bytes: Vec<u8>,
    depth: u16,
    resumed: bool,
}

/// Why a state cannot be packed or unpacked.
pub struct BoxError(ValueError);

impl fmt::Display for BoxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Packed {
    pub(crate) fn of<T: Serialize>(state: &T) -> Result<Self, BoxError> {
        let mut writer = Writer::default();
        writer.reach(ALONE);
        let to = ValueSerializer::at(&mut writer, ALONE);
        state.serialize(to).map_err(BoxError)?;
        let height = writer.deepest() - ALONE;
        let mut bytes = writer.finish();
        bytes.extend(height.to_le_bytes());
        Ok(Self { bytes })
    }
}

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_newtype_struct(BOXED, &Contents(&self.bytes))
    }
}

struct Contents<'a>(&'a [u8]);

impl Serialize for Contents<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() {
            text::write(&self.0[..self.0.len() - size_of::<u16>()], to)
        } else {
            to.serialize_bytes(self.0)
        }
    }
}

impl Unpacking {
    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T, BoxError> {
        let node = Node::whole(&self.bytes).map_err(BoxError)?;
        T::deserialize(ValueDeserializer::at(node, self.depth, self.resumed)).map_err(BoxError)
    }
}

/// How a save hands over the state `node`: its bytes, and then where it stands.
pub(super) fn hand_over(node: Node<'_>, depth: u16, resumed: bool) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.push(node);
    let mut bytes = writer.finish();
    bytes.extend(depth.to_le_bytes());
    bytes.push(resumed.into());
    bytes
}

impl<'de> Deserialize<'de> for Unpacking {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_newtype_struct(BOXED, UnpackingVisitor)
    }
}

struct UnpackingVisitor;

impl<'de> Visitor<'de> for UnpackingVisitor {
    type Value = Unpacking;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the state of a boxed function")
    }

    fn visit_byte_buf<E: Error>(self, mut bytes: Vec<u8>) -> Result<Unpacking, E> {
        let Some(&[low, high, resumed]) = bytes.last_chunk() else {
            return Err(E::invalid_length(bytes.len(), &self));
        };
        bytes.truncate(bytes.len() - 3);
        Ok(Unpacking {
            bytes,
            depth: u16::from_le_bytes([low, high]).min(super::MAX_DEPTH),
            resumed: resumed != 0,
        })
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Unpacking, D::Error> {
        let bytes = if from.is_human_readable() {
            text::read(from)?
        } else {
            let mut bytes = BytesVisitor.deserialize(from)?;
            bytes.truncate(bytes.len().saturating_sub(size_of::<u16>()));
            bytes
        };
        Ok(Unpacking {
            bytes,
            depth: ALONE,
            resumed: false,
        })
    }
}
