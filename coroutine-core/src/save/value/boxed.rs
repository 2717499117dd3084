//! The state of a `boxed` machine that is serialised on its own.
//!
//! Its type is hidden from the format, so it goes by way of a value. In a save none is needed.

use alloc::vec::Vec;

use serde::de::DeserializeSeed;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{
    BytesVisitor, Output, Raw, Shapes, ValueDeserializer, ValueError, ValueSerializer, text,
};
use crate::save::patch::{Load, Rules, Scope};

pub(crate) struct Packed(Vec<u8>);

impl Packed {
    pub(crate) fn of(
        write: impl FnOnce(ValueSerializer<'_>) -> Result<(), ValueError>,
    ) -> Result<Self, ValueError> {
        let mut out = Output::new(false);
        write(ValueSerializer::root(&mut out))?;
        Ok(Self(out.bytes.0))
    }

    pub(crate) fn read<T>(
        &self,
        read: impl FnOnce(ValueDeserializer<'_>) -> Result<T, ValueError>,
    ) -> Result<T, ValueError> {
        let load = Load::bare(Rules::Alone);
        let scope = Scope::of(&load);
        let mut from = ValueDeserializer::root(Raw::whole(&self.0)?, &scope);
        from.resumed = false;
        read(from)
    }
}

impl Serialize for Packed {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() {
            text::write(&self.0, &Shapes::default(), to)
        } else {
            to.serialize_bytes(&self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Packed {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            text::read(from).map(Self)
        } else {
            BytesVisitor.deserialize(from).map(Self)
        }
    }
}
