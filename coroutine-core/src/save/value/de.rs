//! Reads any `Deserialize` type from a value, and refuses a value of another kind or range.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, Expected, MapAccess, SeqAccess, Unexpected,
    VariantAccess, Visitor,
};

use super::boxed::{self, BOXED};
use super::encoding::{Items, Node, Writer};
use super::{MAX_DEPTH, VERBATIM, ValueError, float, machine};

type Read<T> = Result<T, ValueError>;

#[derive(Clone, Copy)]
pub(super) struct ValueDeserializer<'de> {
    node: Node<'de>,
    depth: u16,
    /// Whether a machine found right here is going to be resumed.
    resumed: bool,
}

impl<'de> ValueDeserializer<'de> {
    pub(super) fn root(node: Node<'de>) -> Self {
        Self {
            node,
            depth: 0,
            resumed: true,
        }
    }

    pub(super) fn at(node: Node<'de>, depth: u16, resumed: bool) -> Self {
        Self {
            node,
            depth,
            resumed,
        }
    }

    fn part(node: Node<'de>, depth: u16) -> Self {
        Self {
            node,
            depth,
            resumed: false,
        }
    }

    /// The depth of this value's parts. Options and newtypes count, though they may take up no
    /// input: a recursive type could otherwise descend for ever on the spot.
    fn below(&self) -> Read<u16> {
        if self.depth == MAX_DEPTH {
            return Err(ValueError::too_deep());
        }
        Ok(self.depth + 1)
    }

    fn mismatch(&self, expected: &dyn Expected) -> ValueError {
        let found = match self.node {
            Node::Null => Unexpected::Other("nothing"),
            Node::Bool(value) => Unexpected::Bool(value),
            Node::Unsigned(number) => {
                u64::try_from(number).map_or(Unexpected::Other("integer"), Unexpected::Unsigned)
            }
            Node::Negative(number) => {
                i64::try_from(number).map_or(Unexpected::Other("integer"), Unexpected::Signed)
            }
            Node::F32(number) => Unexpected::Float(float::widen(number)),
            Node::F64(number) => Unexpected::Float(number),
            Node::Char(character) => Unexpected::Char(character),
            Node::String(text) => Unexpected::Str(text),
            Node::Bytes(bytes) => Unexpected::Bytes(bytes),
            Node::Some(_) => Unexpected::Option,
            Node::List(_) => Unexpected::Seq,
            Node::Map(_) => Unexpected::Map,
        };
        ValueError::custom(format_args!(
            "expected {expected}, but the save has {found}"
        ))
    }

    /// A whole number that a float of so many `digits` holds exactly. Tools write `1.0` as `1`.
    fn exact_float(&self, digits: u32) -> Option<f64> {
        match self.node {
            Node::Unsigned(number) if number <= 1 << digits => Some(number as f64),
            Node::Negative(number) if number >= -1 << digits => Some(number as f64),
            _ => None,
        }
    }

    fn integer<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        // Most visitors know nothing of 128 bits.
        match self.node {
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

    fn list<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let Node::List(items) = self.node else {
            return Err(self.mismatch(&visitor));
        };
        let mut list = List {
            items,
            depth: self.below()?,
        };
        let read = visitor.visit_seq(&mut list);
        if read.is_ok() && !list.items.is_empty() {
            return Err(ValueError::invalid_length(items.count()?, &"fewer items"));
        }
        read
    }

    fn map<V: Visitor<'de>>(self, keys: Keys<'de>, visitor: V) -> Read<V::Value> {
        let Node::Map(items) = self.node else {
            return Err(self.mismatch(&visitor));
        };
        let mut map = Map {
            items,
            depth: self.below()?,
            keys,
            name: "",
        };
        let read = visitor.visit_map(&mut map);
        if read.is_ok() && !map.items.is_empty() {
            let entries = items.count()? / 2;
            return Err(ValueError::invalid_length(entries, &"fewer entries"));
        }
        read
    }

    fn variant(
        self,
        enum_name: &str,
        known: &[&str],
        expected: &dyn Expected,
    ) -> Read<Variant<'de>> {
        let (name, payload) = match self.node {
            Node::String(name) => (name, None),
            Node::Map(mut items) => match items.next_entry()? {
                Some((Node::String(name), node)) if items.is_empty() => {
                    (name, Some(Self { node, ..self }))
                }
                _ => return Err(self.mismatch(expected)),
            },
            _ => return Err(self.mismatch(expected)),
        };
        let of = match enum_name {
            machine::WRAPPER => Enum::Wrapper,
            machine::STATE => {
                machine::check_state(name, known, self.resumed).map(|()| Enum::State)?
            }
            machine::PART => Enum::Part,
            _ => Enum::Other,
        };
        Ok(Variant { of, name, payload })
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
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
        match self.node {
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
            Node::Map(_) => self.map(Keys::Any, visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.node {
            Node::Bool(value) => visitor.visit_bool(value),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.node {
            Node::Unsigned(number) => visitor.visit_u128(number),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.node {
            Node::Negative(number) => visitor.visit_i128(number),
            Node::Unsigned(number) if number.cast_signed() >= 0 => {
                visitor.visit_i128(number.cast_signed())
            }
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let number = match self.node {
            Node::F32(number) => Some(number),
            Node::F64(number) => float::narrow(number),
            _ => self
                .exact_float(f32::MANTISSA_DIGITS)
                .and_then(float::narrow),
        };
        match number {
            Some(number) => visitor.visit_f32(number),
            None => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let number = match self.node {
            Node::F32(number) => Some(float::widen(number)),
            Node::F64(number) => Some(number),
            _ => self.exact_float(f64::MANTISSA_DIGITS),
        };
        match number {
            Some(number) => visitor.visit_f64(number),
            None => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.node {
            Node::Char(character) => visitor.visit_char(character),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.node {
            Node::String(text) => visitor.visit_borrowed_str(text),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        // Some types ask for bytes whichever of these they wrote, since JSON has no bytes.
        match self.node {
            Node::Bytes(_) | Node::String(_) | Node::List(_) => self.deserialize_any(visitor),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let node = match self.node {
            Node::Null => return visitor.visit_none(),
            Node::Some(bytes) => Node::whole(bytes)?,
            other => other,
        };
        visitor.visit_some(Self::part(node, self.below()?))
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.node {
            Node::Null => visitor.visit_unit(),
            _ => Err(self.mismatch(&"nothing")),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Read<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Read<V::Value> {
        if name == BOXED {
            return visitor.visit_byte_buf(boxed::hand_over(self.node, self.depth, self.resumed));
        }
        if name == VERBATIM {
            let mut writer = Writer::default();
            writer.push(self.node);
            return visitor.visit_byte_buf(writer.finish());
        }
        visitor.visit_newtype_struct(Self::part(self.node, self.below()?))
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
        self.map(Keys::Any, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &str,
        fields: &[&str],
        visitor: V,
    ) -> Read<V::Value> {
        if let (machine::CAPTURES, Node::Map(locals)) = (name, self.node) {
            machine::check_locals("its `until!` or `tween!`", locals, fields)?;
        }
        self.map(Keys::Fields, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &str,
        variants: &[&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        let variant = match variants {
            // At the root it is the registry that names a machine.
            [function] if self.depth == 0 && name == machine::WRAPPER => Variant {
                of: Enum::Root,
                name: function,
                payload: Some(self),
            },
            _ => self.variant(name, variants, &visitor)?,
        };
        visitor.visit_enum(variant)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_unit()
    }
}

struct List<'de> {
    items: Items<'de>,
    depth: u16,
}

impl<'de> SeqAccess<'de> for List<'de> {
    type Error = ValueError;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Read<Option<T::Value>> {
        let Some(node) = self.items.next()? else {
            return Ok(None);
        };
        seed.deserialize(ValueDeserializer::part(node, self.depth))
            .map(Some)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Keys<'de> {
    Any,
    /// Names only, since a derive would take a number for a field's position.
    Fields,
    LocalsOf(&'de str),
}

struct Map<'de> {
    items: Items<'de>,
    depth: u16,
    keys: Keys<'de>,
    /// The last key that was a string.
    name: &'de str,
}

impl<'de> MapAccess<'de> for Map<'de> {
    type Error = ValueError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Read<Option<K::Value>> {
        let Some(node) = self.items.next()? else {
            return Ok(None);
        };
        let key = ValueDeserializer::part(node, self.depth);
        match node {
            Node::String(name) => self.name = name,
            _ if self.keys == Keys::Any => {}
            _ => return Err(key.mismatch(&"the name of a field")),
        }
        seed.deserialize(key).map(Some)
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Read<T::Value> {
        let mut value = ValueDeserializer::part(self.items.node()?, self.depth);
        value.resumed = matches!(self.keys, Keys::LocalsOf(_)) && self.name == machine::WAITING;
        seed.deserialize(value).map_err(|error| match self.keys {
            Keys::Any => error,
            Keys::Fields => error.in_field(self.name),
            Keys::LocalsOf(state) => error.in_local(state, self.name),
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Enum {
    /// The wrapper of the outermost machine, which is not in the value.
    Root,
    Wrapper,
    State,
    Part,
    Other,
}

struct Variant<'de> {
    of: Enum,
    name: &'de str,
    /// At the enum's own depth.
    payload: Option<ValueDeserializer<'de>>,
}

impl<'de> Variant<'de> {
    fn payload(&self) -> Read<ValueDeserializer<'de>> {
        self.payload.ok_or_else(|| {
            ValueError::custom(format_args!("the save lacks what `{}` holds", self.name))
        })
    }
}

impl<'de> EnumAccess<'de> for Variant<'de> {
    type Error = ValueError;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Read<(V::Value, Self)> {
        let name = BorrowedStrDeserializer::<ValueError>::new(self.name);
        Ok((seed.deserialize(name)?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'de> {
    type Error = ValueError;

    fn unit_variant(self) -> Read<()> {
        match self.payload {
            None => Ok(()),
            Some(payload) => Err(payload.mismatch(&"a variant that holds nothing")),
        }
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Read<T::Value> {
        let mut payload = self.payload()?;
        if self.of != Enum::Root {
            payload.depth = payload.below()?;
            payload.resumed =
                self.of == Enum::Part || (self.of == Enum::Wrapper && payload.resumed);
        }
        seed.deserialize(payload).map_err(|error| match self.of {
            Enum::Wrapper => error.in_nested(self.name),
            _ => error,
        })
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Read<V::Value> {
        self.payload()?.list(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &[&str], visitor: V) -> Read<V::Value> {
        let payload = self.payload()?;
        let keys = match (self.of, payload.node) {
            (Enum::State, Node::Map(locals)) => {
                machine::check_locals(format_args!("state `{}`", self.name), locals, fields)?;
                Keys::LocalsOf(self.name)
            }
            _ => Keys::Fields,
        };
        payload.map(keys, visitor)
    }
}
