//! Reads a `&'static str` from any format, by keeping each distinct text for good.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

use super::sync::Lock;

/// Reads a `T` that may hold literals.
pub(crate) fn read<'de, T: Deserialize<'static>, D: Deserializer<'de>>(
    from: D,
) -> Result<T, D::Error> {
    T::deserialize(keep(from))
}

/// The same as a type, for where serde wants one that borrows nothing.
pub struct WithLiterals<T>(pub T);

impl<'de, T: Deserialize<'static>> Deserialize<'de> for WithLiterals<T> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        read(from).map(Self)
    }
}

fn kept_bytes(bytes: &[u8]) -> &'static [u8] {
    static KEPT: Lock<BTreeSet<&'static [u8]>> = Lock::new(BTreeSet::new());
    let mut kept = KEPT.lock();
    if let Some(known) = kept.get(bytes) {
        return known;
    }
    let new = Vec::leak(bytes.to_vec());
    kept.insert(new);
    new
}

fn kept_text(text: &str) -> &'static str {
    str::from_utf8(kept_bytes(text.as_bytes())).expect("they are the bytes of a string")
}

/// Only a reference needs its text kept. A `String` copies it.
fn wants<T, Reference>() -> bool {
    typeid::of::<T>() == typeid::of::<Reference>()
}

fn wants_text<T>() -> bool {
    #[cfg(feature = "std")]
    if wants::<T, &std::path::Path>() {
        return true;
    }
    wants::<T, &str>()
}

/// Stands between a format, whose input lasts for `'de`, and a type that asks for `'static`.
#[repr(transparent)]
pub(crate) struct Keep<'de, T>(T, PhantomData<&'de ()>);

#[inline(always)]
fn keep<'de, T>(inner: T) -> Keep<'de, T> {
    Keep(inner, PhantomData)
}

macro_rules! requests {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'static>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            self.0.$method($($argument,)* keep(visitor))
        }
    )*};
}

type Name = &'static str;
type Names = &'static [Name];

impl<'de, D: Deserializer<'de>> Deserializer<'static> for Keep<'de, D> {
    type Error = D::Error;

    requests! {
        deserialize_any() deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_option() deserialize_unit() deserialize_seq() deserialize_map()
        deserialize_identifier() deserialize_ignored_any()
        deserialize_unit_struct(name: Name) deserialize_newtype_struct(name: Name)
        deserialize_tuple(length: usize) deserialize_tuple_struct(name: Name, length: usize)
        deserialize_struct(name: Name, fields: Names) deserialize_enum(name: Name, variants: Names)
    }

    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }
}

macro_rules! leaves {
    ($($method:ident($($value:ident: $type:ty)?))*) => {$(
        #[inline]
        fn $method<E: Error>(self, $($value: $type)?) -> Result<V::Value, E> {
            self.0.$method($($value)?)
        }
    )*};
}

macro_rules! parts {
    ($($method:ident($access:ident))*) => {$(
        #[inline]
        fn $method<A: $access<'de>>(self, access: A) -> Result<V::Value, A::Error> {
            self.0.$method(keep(access))
        }
    )*};
}

impl<'de, V: Visitor<'static>> Visitor<'de> for Keep<'de, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    leaves! {
        visit_bool(value: bool) visit_char(value: char) visit_f32(value: f32) visit_f64(value: f64)
        visit_i8(value: i8) visit_i16(value: i16) visit_i32(value: i32) visit_i64(value: i64)
        visit_u8(value: u8) visit_u16(value: u16) visit_u32(value: u32) visit_u64(value: u64)
        visit_i128(value: i128) visit_u128(value: u128) visit_none() visit_unit()
    }

    parts! {
        visit_some(Deserializer) visit_newtype_struct(Deserializer) visit_map(MapAccess)
        visit_enum(EnumAccess)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<V::Value, E> {
        if wants_text::<V::Value>() {
            self.0.visit_borrowed_str(kept_text(text))
        } else {
            self.0.visit_str(text)
        }
    }

    fn visit_string<E: Error>(self, text: String) -> Result<V::Value, E> {
        if wants_text::<V::Value>() {
            self.visit_str(&text)
        } else {
            self.0.visit_string(text)
        }
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<V::Value, E> {
        if wants::<V::Value, &[u8]>() {
            self.0.visit_borrowed_bytes(kept_bytes(bytes))
        } else {
            self.0.visit_bytes(bytes)
        }
    }

    fn visit_byte_buf<E: Error>(self, bytes: Vec<u8>) -> Result<V::Value, E> {
        if wants::<V::Value, &[u8]>() {
            self.visit_bytes(&bytes)
        } else {
            self.0.visit_byte_buf(bytes)
        }
    }

    /// serde writes a `&[u8]` as a list, and asks for it as bytes.
    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<V::Value, A::Error> {
        if wants::<V::Value, &[u8]>() {
            self.visit_bytes(&listed_bytes(seq)?)
        } else {
            self.0.visit_seq(keep(seq))
        }
    }
}

/// The length that the input claims is not trusted.
pub(crate) fn listed_bytes<'de, A: SeqAccess<'de>>(mut seq: A) -> Result<Vec<u8>, A::Error> {
    let mut bytes = Vec::new();
    while let Some(byte) = seq.next_element()? {
        bytes.push(byte);
    }
    Ok(bytes)
}

impl<'de, S: DeserializeSeed<'static>> DeserializeSeed<'de> for Keep<'de, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(keep(from))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'static> for Keep<'de, A> {
    type Error = A::Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'static>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.0.next_element_seed(keep(seed))
    }

    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint()
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'static> for Keep<'de, A> {
    type Error = A::Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'static>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.0.next_key_seed(keep(seed))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'static>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, A::Error> {
        self.0.next_value_seed(keep(seed))
    }

    fn size_hint(&self) -> Option<usize> {
        self.0.size_hint()
    }
}

impl<'de, A: EnumAccess<'de>> EnumAccess<'static> for Keep<'de, A> {
    type Error = A::Error;
    type Variant = Keep<'de, A::Variant>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'static>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), A::Error> {
        let (name, variant) = self.0.variant_seed(keep(seed))?;
        Ok((name, keep(variant)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'static> for Keep<'de, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.0.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'static>>(
        self,
        seed: S,
    ) -> Result<S::Value, A::Error> {
        self.0.newtype_variant_seed(keep(seed))
    }

    fn tuple_variant<V: Visitor<'static>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        self.0.tuple_variant(length, keep(visitor))
    }

    fn struct_variant<V: Visitor<'static>>(
        self,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        self.0.struct_variant(fields, keep(visitor))
    }
}
