//! Reads any `Deserialize` type from a value, and refuses a value of another kind or range.

use serde::de::{Deserializer, Error, Expected, Unexpected, Visitor};

use super::access::{List, Map, Variant};
use super::encoding::{Entries, Node, Raw, Shapes};
use super::{MAX_DEPTH, ValueError, float};
use crate::save::patch::{CAPTURES, PART, Scope};

pub(in crate::save) type Read<T> = Result<T, ValueError>;

/// The deserializer of a save.
#[derive(Clone, Copy)]
pub struct ValueDeserializer<'de> {
    pub(in crate::save) raw: Raw<'de>,
    pub(in crate::save) scope: &'de Scope<'de>,
    pub(in crate::save) depth: u16,
    /// Whether a machine found right here is going to be resumed.
    pub(in crate::save) resumed: bool,
}

impl<'de> ValueDeserializer<'de> {
    pub(in crate::save) fn root(raw: Raw<'de>, scope: &'de Scope<'de>) -> Self {
        Self {
            raw,
            scope,
            depth: 0,
            resumed: true,
        }
    }

    #[inline]
    pub(in crate::save) fn shapes(&self) -> &'de Shapes<'de> {
        &self.scope.load.shapes
    }

    #[inline]
    fn node(&self) -> Read<Node<'de>> {
        self.raw.node(self.shapes())
    }

    /// The same a level down. Options and newtypes count, though they may take up no input: a
    /// recursive type could otherwise descend for ever on the spot.
    #[inline]
    pub(in crate::save) fn below(self) -> Read<Self> {
        match self.depth {
            MAX_DEPTH => Err(ValueError::too_deep()),
            depth => Ok(Self {
                depth: depth + 1,
                resumed: false,
                ..self
            }),
        }
    }

    /// Another value at the same depth.
    #[inline]
    pub(in crate::save) fn at(self, raw: Raw<'de>) -> Self {
        Self { raw, ..self }
    }

    #[cold]
    pub(in crate::save) fn mismatch(&self, expected: &dyn Expected) -> ValueError {
        let found = match self.node() {
            Err(error) => return error,
            Ok(Node::Null) => Unexpected::Other("nothing"),
            Ok(Node::Bool(value)) => Unexpected::Bool(value),
            Ok(Node::Unsigned(number)) => {
                u64::try_from(number).map_or(Unexpected::Other("integer"), Unexpected::Unsigned)
            }
            Ok(Node::Negative(number)) => {
                i64::try_from(number).map_or(Unexpected::Other("integer"), Unexpected::Signed)
            }
            Ok(Node::F32(number)) => Unexpected::Float(float::widen(number)),
            Ok(Node::F64(number)) => Unexpected::Float(number),
            Ok(Node::Char(character)) => Unexpected::Char(character),
            Ok(Node::String(text)) => Unexpected::Str(text),
            Ok(Node::Bytes(bytes)) => Unexpected::Bytes(bytes),
            Ok(Node::Some(_)) => Unexpected::Option,
            Ok(Node::List(_)) => Unexpected::Seq,
            Ok(Node::Map(_)) => Unexpected::Map,
        };
        ValueError::custom(format_args!(
            "expected {expected}, but the save has {found}"
        ))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::save) fn entries(&self, expected: &dyn Expected) -> Read<Entries<'de>> {
        (self.raw.entries(self.shapes())?).ok_or_else(|| self.mismatch(expected))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::save) fn variant(
        &self,
        expected: &dyn Expected,
    ) -> Read<(&'de str, Option<Raw<'de>>)> {
        (self.raw.variant(self.shapes())?).ok_or_else(|| self.mismatch(expected))
    }

    /// A whole number that a float of so many `digits` holds exactly. Tools write `1.0` as `1`.
    fn exact_float(node: Node<'_>, digits: u32) -> Option<f64> {
        match node {
            Node::Unsigned(number) if number <= 1 << digits => Some(number as f64),
            Node::Negative(number) if number >= -1 << digits => Some(number as f64),
            _ => None,
        }
    }

    fn single(&self, expected: &dyn Expected) -> Read<f32> {
        let number = match self.node()? {
            Node::F32(number) => Some(number),
            Node::F64(number) => float::narrow(number),
            other => Self::exact_float(other, f32::MANTISSA_DIGITS).and_then(float::narrow),
        };
        number.ok_or_else(|| self.mismatch(expected))
    }

    fn double(&self, expected: &dyn Expected) -> Read<f64> {
        let number = match self.node()? {
            Node::F32(number) => Some(float::widen(number)),
            Node::F64(number) => Some(number),
            other => Self::exact_float(other, f64::MANTISSA_DIGITS),
        };
        number.ok_or_else(|| self.mismatch(expected))
    }

    #[inline]
    fn integer<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        // Most visitors know nothing of 128 bits.
        match self.node()? {
            Node::Unsigned(number) => match u64::try_from(number) {
                Ok(small) => visitor.visit_u64(small),
                Err(_) => visitor.visit_u128(number),
            },
            Node::Negative(number) => match i64::try_from(number) {
                Ok(small) => visitor.visit_i64(small),
                Err(_) => visitor.visit_i128(number),
            },
            _ => Err(self.mismatch(&visitor)),
        }
    }

    pub(super) fn list<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let Node::List(items) = self.node()? else {
            return Err(self.mismatch(&visitor));
        };
        let item = self.below()?;
        let mut list = List { items, item };
        let read = visitor.visit_seq(&mut list);
        if read.is_ok() && !list.items.is_empty() {
            return Err(ValueError::invalid_length(items.count()?, &"fewer items"));
        }
        read
    }

    pub(super) fn map<V: Visitor<'de>>(self, is_struct: bool, visitor: V) -> Read<V::Value> {
        let entries = self.entries(&visitor)?;
        let mut map = Map {
            entries,
            value: self.below()?,
            is_struct,
            name: "",
        };
        let read = visitor.visit_map(&mut map);
        if read.is_ok() && !map.entries.is_empty() {
            let count = entries.count()?;
            return Err(ValueError::invalid_length(count, &"fewer entries"));
        }
        read
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for ValueDeserializer<'de> {
    type Error = ValueError;

    forward!(integer: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    forward!(integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(list: deserialize_seq);
    forward!(deserialize_str: deserialize_string);
    forward!(deserialize_bytes: deserialize_byte_buf);
    forward!(deserialize_any: deserialize_identifier);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.node()? {
            Node::Null => visitor.visit_unit(),
            Node::Bool(value) => visitor.visit_bool(value),
            Node::Unsigned(_) | Node::Negative(_) => self.integer(visitor),
            Node::F32(number) => visitor.visit_f32(number),
            Node::F64(number) => visitor.visit_f64(number),
            Node::Char(character) => visitor.visit_char(character),
            Node::String(text) => visitor.visit_borrowed_str(text),
            Node::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Node::Some(_) => self.deserialize_option(visitor),
            Node::List(_) => self.list(visitor),
            Node::Map(_) => self.map(false, visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.node()? {
            Node::Bool(value) => visitor.visit_bool(value),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.node()? {
            Node::Unsigned(number) => visitor.visit_u128(number),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.node()? {
            Node::Negative(number) => visitor.visit_i128(number),
            Node::Unsigned(number) if number.cast_signed() >= 0 => {
                visitor.visit_i128(number.cast_signed())
            }
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let number = self.single(&visitor)?;
        visitor.visit_f32(number)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let number = self.double(&visitor)?;
        visitor.visit_f64(number)
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.node()? {
            Node::Char(character) => visitor.visit_char(character),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.node()? {
            Node::String(text) => visitor.visit_borrowed_str(text),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        // Some types ask for bytes whichever of these they wrote, since JSON has no bytes.
        match self.node()? {
            Node::Bytes(_) | Node::String(_) | Node::List(_) => self.deserialize_any(visitor),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let held = match self.node()? {
            Node::Null => return visitor.visit_none(),
            Node::Some(held) => held,
            _ => self.raw,
        };
        visitor.visit_some(self.below()?.at(held))
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.raw.bytes() != Raw::NULL.bytes() {
            return Err(self.mismatch(&"nothing"));
        }
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Read<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Read<V::Value> {
        visitor.visit_newtype_struct(self.below()?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Read<V::Value> {
        self.list(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Read<V::Value> {
        self.list(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.map(false, visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        if name == CAPTURES {
            return visitor.visit_seq(self.clones(fields)?);
        }
        self.map(true, visitor)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        enum_name: &str,
        _: &[&str],
        visitor: V,
    ) -> Read<V::Value> {
        let (name, payload) = self.variant(&visitor)?;
        visitor.visit_enum(Variant {
            name,
            payload: payload.map(|raw| self.at(raw)),
            is_part: enum_name == PART,
        })
    }

    /// Also how `own::refused` returns its error.
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        (self.scope.load.refusal.take()).map_or_else(|| visitor.visit_unit(), Err)
    }
}
