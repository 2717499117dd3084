//! Reads any `Deserialize` type from a value, and refuses a value of another kind or range.

use serde::de::value::SeqDeserializer;
use serde::de::{Deserializer, Error, Expected, Unexpected, Visitor};

use super::access::{List, Map, Variant};
use super::raw::{Entries, Node, Raw, Shapes};
use super::{Form, MAX_DEPTH, Read, ValueError, Want, float};

/// What is around a value that is being read.
pub trait Context: Sized {
    fn shapes(&self) -> &Shapes<'_>;

    /// Reads the struct called `name`.
    #[inline]
    fn read_struct<'de, V: Visitor<'de>>(
        from: ValueDeserializer<'de, Self>,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        from.record(name, fields, visitor)
    }
}

impl Context for Shapes<'_> {
    fn shapes(&self) -> &Shapes<'_> {
        self
    }
}

/// The deserializer of a save.
pub struct ValueDeserializer<'de, C> {
    pub(in crate::save) raw: Raw<'de>,
    pub(in crate::save) context: &'de C,
    pub(in crate::save) depth: u16,
}

impl<C> Clone for ValueDeserializer<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for ValueDeserializer<'_, C> {}

impl<'de, C: Context> ValueDeserializer<'de, C> {
    pub(in crate::save) fn root(raw: Raw<'de>, context: &'de C) -> Self {
        Self {
            raw,
            context,
            depth: 0,
        }
    }

    #[inline]
    pub(in crate::save) fn shapes(&self) -> &'de Shapes<'de> {
        self.context.shapes()
    }

    /// `None` if it is malformed, which [`refuse`](Self::refuse) then reports.
    #[inline]
    fn node(&self) -> Option<Node<'de>> {
        self.raw.node(self.shapes()).ok()
    }

    /// This deserializer, one level deeper. Options and newtypes count, though they may take up no
    /// input: a recursive type could otherwise descend for ever on the spot.
    #[inline]
    pub(in crate::save) fn below(self) -> Read<Self> {
        match self.depth {
            MAX_DEPTH => Err(ValueError::too_deep()),
            depth => Ok(Self {
                depth: depth + 1,
                ..self
            }),
        }
    }

    /// Another value at the same depth.
    #[inline]
    pub(in crate::save) fn at(self, raw: Raw<'de>) -> Self {
        Self { raw, ..self }
    }

    /// Why the value is not what a type wants.
    pub(in crate::save) fn refuse(&self, want: Want, expected: &dyn Expected) -> ValueError {
        refuse(self.raw, self.shapes(), want, expected)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::save) fn entries(
        &self,
        want: Want,
        expected: &dyn Expected,
    ) -> Read<Entries<'de>> {
        match self.raw.entries(self.shapes()) {
            Ok(Some(entries)) => Ok(entries),
            _ => Err(self.refuse(want, expected)),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::save) fn variant(
        &self,
        want: Want,
        expected: &dyn Expected,
    ) -> Read<(&'de str, Option<Raw<'de>>)> {
        match self.raw.variant(self.shapes()) {
            Ok(Some(variant)) => Ok(variant),
            _ => Err(self.refuse(want, expected)),
        }
    }

    #[inline]
    fn integer<V: Visitor<'de>>(self, want: Want, visitor: V) -> Read<V::Value> {
        if let Some(number) = self.raw.unsigned() {
            return visitor.visit_u64(number);
        }
        // Most visitors know nothing of 128 bits.
        match self.node() {
            Some(Node::Unsigned(number)) => match u64::try_from(number) {
                Ok(small) => visitor.visit_u64(small),
                Err(_) => visitor.visit_u128(number),
            },
            Some(Node::Negative(number)) => match i64::try_from(number) {
                Ok(small) => visitor.visit_i64(small),
                Err(_) => visitor.visit_i128(number),
            },
            _ => Err(self.refuse(want, &visitor)),
        }
    }

    pub(super) fn list<V: Visitor<'de>>(self, want: Want, visitor: V) -> Read<V::Value> {
        let items = match self.node() {
            Some(Node::List(items)) => items,
            // A type may write bytes and ask for a list, since JSON makes one of them.
            Some(Node::Bytes(bytes)) => return listed(bytes, visitor),
            _ => return Err(self.refuse(want, &visitor)),
        };
        let item = self.below()?;
        let mut list = List { items, item };
        let read = visitor.visit_seq(&mut list);
        if read.is_ok() && !list.items.is_empty() {
            return Err(ValueError::invalid_length(items.count()?, &"fewer items"));
        }
        read
    }

    fn map<V: Visitor<'de>>(self, want: Want, visitor: V) -> Read<V::Value> {
        let is_struct = matches!(want, Want::Struct(..));
        let entries = self.entries(want, &visitor)?;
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

    #[inline]
    pub(in crate::save) fn record<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        self.map(Want::Struct(name, fields, typeid::of::<V>), visitor)
    }
}

#[cold]
fn listed<'de, V: Visitor<'de>>(bytes: &[u8], visitor: V) -> Read<V::Value> {
    SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor)
}

#[cold]
fn refuse<'a>(
    raw: Raw<'a>,
    shapes: &'a Shapes<'a>,
    want: Want,
    expected: &dyn Expected,
) -> ValueError {
    let found = match raw.node(shapes) {
        Err(error) if raw.is_hole() => return error.wanting(want),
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
    ValueError::custom(format_args!("expected {expected}, but found {found}"))
}

/// A whole number that a float of so many `digits` holds exactly. Tools write `1.0` as `1`.
fn exact_float(node: Node<'_>, digits: u32) -> Option<f64> {
    match node {
        Node::Unsigned(number) if number <= 1 << digits => Some(number as f64),
        Node::Negative(number) if number >= -1 << digits => Some(number as f64),
        _ => None,
    }
}

#[inline]
fn single(node: Node<'_>) -> Option<f32> {
    match node {
        Node::F32(number) => Some(number),
        Node::F64(number) => float::narrow(number),
        other => exact_float(other, f32::MANTISSA_DIGITS).and_then(float::narrow),
    }
}

#[inline]
fn double(node: Node<'_>) -> Option<f64> {
    match node {
        Node::F32(number) => Some(float::widen(number)),
        Node::F64(number) => Some(number),
        other => exact_float(other, f64::MANTISSA_DIGITS),
    }
}

/// Level data in JSON has only a string for it.
fn character(node: Node<'_>) -> Option<char> {
    match node {
        Node::Char(character) => Some(character),
        Node::String(text) => text.parse().ok(),
        _ => None,
    }
}

macro_rules! integers {
    ($($method:ident => $want:ident($bits:literal))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            self.integer(Want::Leaf(Form::$want($bits)), visitor)
        }
    )*};
}

/// Each takes the value out of a node, if that is of its kind.
macro_rules! leaves {
    ($($method:ident => $visit:ident, $form:expr, $take:expr;)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            match self.node().and_then($take) {
                Some(value) => visitor.$visit(value),
                None => Err(self.refuse(Want::Leaf($form), &visitor)),
            }
        }
    )*};
}

macro_rules! node {
    ($pattern:pat => $value:expr) => {
        |node| match node {
            $pattern => $value,
            _ => None,
        }
    };
}

impl<'de, C: Context> Deserializer<'de> for ValueDeserializer<'de, C> {
    type Error = ValueError;

    integers! {
        deserialize_i8 => Signed(8) deserialize_i16 => Signed(16)
        deserialize_i32 => Signed(32) deserialize_i64 => Signed(64)
        deserialize_u8 => Unsigned(8) deserialize_u16 => Unsigned(16)
        deserialize_u32 => Unsigned(32) deserialize_u64 => Unsigned(64)
    }

    leaves! {
        deserialize_bool => visit_bool, Form::Bool, node!(Node::Bool(it) => Some(it));
        deserialize_u128 => visit_u128, Form::Unsigned(128), node!(Node::Unsigned(it) => Some(it));
        deserialize_f32 => visit_f32, Form::Float(32), single;
        deserialize_f64 => visit_f64, Form::Float(64), double;
        deserialize_char => visit_char, Form::Char, character;
        deserialize_str => visit_borrowed_str, Form::String, node!(Node::String(it) => Some(it));
        deserialize_string => visit_borrowed_str, Form::String, node!(Node::String(it) => Some(it));
        deserialize_i128 => visit_i128, Form::Signed(128), |node| match node {
            Node::Negative(number) => Some(number),
            Node::Unsigned(number) => number.try_into().ok(),
            _ => None,
        };
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.raw.node(self.shapes())? {
            Node::Null => visitor.visit_unit(),
            Node::Bool(value) => visitor.visit_bool(value),
            Node::Unsigned(_) | Node::Negative(_) => self.integer(Want::ANYTHING, visitor),
            Node::F32(number) => visitor.visit_f32(number),
            Node::F64(number) => visitor.visit_f64(number),
            Node::Char(character) => visitor.visit_char(character),
            Node::String(text) => visitor.visit_borrowed_str(text),
            Node::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Node::Some(_) => self.deserialize_option(visitor),
            Node::List(_) => self.list(Want::ANYTHING, visitor),
            Node::Map(_) => self.map(Want::ANYTHING, visitor),
        }
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.deserialize_any(visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        // Some types ask for bytes whichever of these they wrote, since JSON has no bytes.
        match self.node() {
            Some(Node::Bytes(_) | Node::String(_) | Node::List(_)) => self.deserialize_any(visitor),
            _ => Err(self.refuse(Want::Leaf(Form::Bytes), &visitor)),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let held = match self.node() {
            Some(Node::Null) => return visitor.visit_none(),
            Some(Node::Some(held)) => held,
            Some(_) => self.raw,
            None => return Err(self.refuse(Want::Option(typeid::of::<V>), &visitor)),
        };
        visitor.visit_some(self.below()?.at(held))
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if !self.raw.is_null() {
            return Err(self.refuse(Want::Leaf(Form::Unit), &"nothing"));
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

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.list(Want::List(typeid::of::<V>), visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Read<V::Value> {
        self.list(Want::Tuple(length, typeid::of::<V>), visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        length: usize,
        visitor: V,
    ) -> Read<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.map(Want::Map(typeid::of::<V>), visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        C::read_struct(self, name, fields, visitor)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        let (name, payload) =
            self.variant(Want::Enum(name, variants, typeid::of::<V>), &visitor)?;
        visitor.visit_enum(Variant {
            name,
            payload: payload.map(|raw| self.at(raw)),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_unit()
    }
}
