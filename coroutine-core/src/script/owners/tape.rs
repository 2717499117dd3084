//! A value as a flat list of tokens, which also says which type wrote each `u64`.
//!
//! Enums and structs are laid out as in JSON, which is what serde's tagged and untagged enums expect.

use alloc::boxed::Box;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};
use core::fmt::{self, Display};

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};
use serde::ser::{self, Serialize, Serializer};

use crate::base::probe;

pub(super) enum Token {
    Bool(bool),
    I64(i64),
    U64(u64),
    I128(i128),
    U128(u128),
    F32(f32),
    F64(f64),
    Char(char),
    Name(&'static str),
    Text(Box<str>),
    Bytes(Box<[u8]>),
    Unit,
    None,
    Some,
    List,
    Map,
    /// Closes a list or a map.
    End,
}

type Writer = fn() -> (TypeId, &'static str);

fn writer<T: ?Sized>() -> (TypeId, &'static str) {
    (typeid::of::<T>(), type_name::<T>())
}

/// A `u64` that has been written.
#[derive(Clone, Copy)]
pub(super) struct Number {
    pub(super) value: u64,
    /// The place of its token.
    pub(super) place: usize,
    /// The innermost type that serde has named on the way to it.
    pub(super) writer: Writer,
}

pub struct Tape {
    pub(super) tokens: Vec<Token>,
    pub(super) numbers: Vec<Number>,
    /// Where the value's own tokens end, and those of the [`boxed` machines](super::nested) in it begin.
    pub(super) states_begin: usize,
    /// If this is false, only the numbers are kept.
    pub(super) keeps_tokens: bool,
    writer: Writer,
}

#[derive(Debug)]
pub struct TapeError(Box<str>);

pub(crate) type Written = Result<(), TapeError>;

impl Display for TapeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl core::error::Error for TapeError {}

impl ser::Error for TapeError {
    fn custom<T: Display>(cause: T) -> Self {
        Self(cause.to_string().into())
    }
}

impl de::Error for TapeError {
    fn custom<T: Display>(cause: T) -> Self {
        probe::note_error();
        Self(cause.to_string().into())
    }
}

impl Default for Tape {
    fn default() -> Self {
        Self {
            tokens: Vec::new(),
            numbers: Vec::new(),
            states_begin: 0,
            keeps_tokens: false,
            writer: writer::<()>,
        }
    }
}

impl Tape {
    pub(super) fn begin(&mut self, keeps_tokens: bool) {
        self.tokens.clear();
        self.numbers.clear();
        self.keeps_tokens = keeps_tokens;
    }

    /// Moves all of `other` to the end, and says where its tokens begin there.
    pub(super) fn append(&mut self, other: &mut Self) -> usize {
        let offset = self.tokens.len();
        self.tokens.append(&mut other.tokens);
        self.numbers
            .extend(other.numbers.drain(..).map(|number| Number {
                place: offset + number.place,
                ..number
            }));
        offset
    }

    #[inline]
    fn push(&mut self, token: impl FnOnce() -> Token) -> Written {
        if self.keeps_tokens {
            self.tokens.push(token());
        }
        Ok(())
    }

    #[inline]
    pub(super) fn part<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.writer = writer::<T>;
        value.serialize(self)
    }

    /// Begins a list or a map, inside a map of one entry if it is a variant's.
    #[inline]
    fn open(
        &mut self,
        variant: Option<&'static str>,
        kind: fn() -> Token,
    ) -> Result<Parts<'_>, TapeError> {
        if let Some(variant) = variant {
            self.push(|| Token::Map)?;
            self.push(|| Token::Name(variant))?;
        }
        self.push(kind)?;
        let is_variant = variant.is_some();
        Ok(Parts {
            tape: self,
            is_variant,
        })
    }
}

pub struct Parts<'a> {
    tape: &'a mut Tape,
    is_variant: bool,
}

macro_rules! leaves {
    ($($method:ident($type:ty) => $token:ident,)*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Written {
            self.push(|| Token::$token(value.into()))
        }
    )*};
}

macro_rules! compounds {
    ($($method:ident($($name:pat => $type:ty),*) -> $parts:ident: $variant:expr, $token:ident;)*) => {$(
        type $parts = Parts<'a>;

        #[inline]
        fn $method(self, $($name: $type),*) -> Result<Parts<'a>, TapeError> {
            self.open($variant, || Token::$token)
        }
    )*};
}

type Name = &'static str;

impl<'a> Serializer for &'a mut Tape {
    type Ok = ();
    type Error = TapeError;

    leaves! {
        serialize_bool(bool) => Bool,
        serialize_i8(i8) => I64,
        serialize_i16(i16) => I64,
        serialize_i32(i32) => I64,
        serialize_i64(i64) => I64,
        serialize_i128(i128) => I128,
        serialize_u8(u8) => U64,
        serialize_u16(u16) => U64,
        serialize_u32(u32) => U64,
        serialize_u128(u128) => U128,
        serialize_f32(f32) => F32,
        serialize_f64(f64) => F64,
        serialize_char(char) => Char,
        serialize_str(&str) => Text,
        serialize_bytes(&[u8]) => Bytes,
    }

    compounds! {
        serialize_seq(_ => Option<usize>) -> SerializeSeq: None, List;
        serialize_tuple(_ => usize) -> SerializeTuple: None, List;
        serialize_tuple_struct(_ => Name, _ => usize) -> SerializeTupleStruct: None, List;
        serialize_tuple_variant(_ => Name, _ => u32, name => Name, _ => usize) -> SerializeTupleVariant: Some(name), List;
        serialize_map(_ => Option<usize>) -> SerializeMap: None, Map;
        serialize_struct(_ => Name, _ => usize) -> SerializeStruct: None, Map;
        serialize_struct_variant(_ => Name, _ => u32, name => Name, _ => usize) -> SerializeStructVariant: Some(name), Map;
    }

    #[inline]
    fn serialize_u64(self, value: u64) -> Written {
        let (place, writer) = (self.tokens.len(), self.writer);
        self.numbers.push(Number {
            value,
            place,
            writer,
        });
        self.push(|| Token::U64(value))
    }

    #[inline]
    fn serialize_none(self) -> Written {
        self.push(|| Token::None)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        self.push(|| Token::Some)?;
        self.part(value)
    }

    #[inline]
    fn serialize_unit(self) -> Written {
        self.push(|| Token::Unit)
    }

    #[inline]
    fn serialize_unit_struct(self, _: Name) -> Written {
        self.push(|| Token::Unit)
    }

    #[inline]
    fn serialize_unit_variant(self, _: Name, _: u32, variant: Name) -> Written {
        self.push(|| Token::Name(variant))
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Written {
        self.part(value)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Written {
        self.push(|| Token::Map)?;
        self.push(|| Token::Name(variant))?;
        self.part(value)?;
        self.push(|| Token::End)
    }
}

macro_rules! parts {
    ($($compound:ident { $($method:ident($($key:ident)?))* })*) => {$(
        impl ser::$compound for Parts<'_> {
            type Ok = ();
            type Error = TapeError;

            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Written {
                $(self.tape.push(|| Token::Name($key))?;)?
                self.tape.part(value)
            })*

            #[inline]
            fn end(self) -> Written {
                if self.is_variant {
                    self.tape.push(|| Token::End)?;
                }
                self.tape.push(|| Token::End)
            }
        }
    )*};
}

parts! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(key) }
    SerializeStructVariant { serialize_field(key) }
}

/// The tokens that are still to be read.
pub struct Reader<'a>(&'a [Token]);

impl<'a> Reader<'a> {
    pub(super) fn new(tokens: &'a [Token]) -> Self {
        Self(tokens)
    }

    /// Ends the list or map that `value` has been read from.
    fn close<T>(&mut self, value: T) -> Result<T, TapeError> {
        match self.0.split_off_first() {
            Some(Token::End) => Ok(value),
            _ => Err(de::Error::custom("a value reads less than it has written")),
        }
    }
}

impl<'de> Deserializer<'de> for &mut Reader<'_> {
    type Error = TapeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, TapeError> {
        match self.0.split_off_first() {
            Some(&Token::Bool(value)) => visitor.visit_bool(value),
            Some(&Token::I64(value)) => visitor.visit_i64(value),
            Some(&Token::U64(value)) => visitor.visit_u64(value),
            Some(&Token::I128(value)) => visitor.visit_i128(value),
            Some(&Token::U128(value)) => visitor.visit_u128(value),
            Some(&Token::F32(value)) => visitor.visit_f32(value),
            Some(&Token::F64(value)) => visitor.visit_f64(value),
            Some(&Token::Char(value)) => visitor.visit_char(value),
            Some(Token::Name(name)) => visitor.visit_str(name),
            Some(Token::Text(text)) => visitor.visit_str(text),
            Some(Token::Bytes(bytes)) => visitor.visit_bytes(bytes),
            Some(Token::Unit) => visitor.visit_unit(),
            Some(Token::None) => visitor.visit_none(),
            Some(Token::Some) => visitor.visit_some(self),
            Some(Token::List) => visitor.visit_seq(&mut *self).and_then(|it| self.close(it)),
            Some(Token::Map) => visitor.visit_map(&mut *self).and_then(|it| self.close(it)),
            Some(Token::End) | None => {
                Err(de::Error::custom("a value reads more than it has written"))
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, TapeError> {
        match self.0 {
            [Token::None | Token::Some | Token::Unit, ..] => self.deserialize_any(visitor),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: Name,
        visitor: V,
    ) -> Result<V::Value, TapeError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: Name,
        _: &'static [Name],
        visitor: V,
    ) -> Result<V::Value, TapeError> {
        match self.0.split_off_first() {
            Some(Token::Name(name)) => visitor.visit_enum(name.into_deserializer()),
            Some(Token::Text(name)) => visitor.visit_enum(name.into_deserializer()),
            Some(Token::Map) => {
                let value = visitor.visit_enum(MapAccessDeserializer::new(&mut *self))?;
                self.close(value)
            }
            _ => Err(de::Error::custom(
                "a value reads an enum where it has written none",
            )),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl<'de> de::SeqAccess<'de> for Reader<'_> {
    type Error = TapeError;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, TapeError> {
        match self.0 {
            [Token::End, ..] => Ok(None),
            _ => seed.deserialize(self).map(Some),
        }
    }
}

impl<'de> de::MapAccess<'de> for Reader<'_> {
    type Error = TapeError;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, TapeError> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, TapeError> {
        seed.deserialize(self)
    }
}
