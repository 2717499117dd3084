//! Hands the parts of a list, a map or a variant to whatever reads them.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

use super::ValueError;
use super::de::{Read, ValueDeserializer};
use super::encoding::{Entries, Items, Key};

pub(super) struct List<'de> {
    pub(super) items: Items<'de>,
    /// At the depth of the items.
    pub(super) item: ValueDeserializer<'de>,
}

impl<'de> SeqAccess<'de> for List<'de> {
    type Error = ValueError;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Read<Option<T::Value>> {
        match self.items.next()? {
            Some(raw) => seed.deserialize(self.item.at(raw)).map(Some),
            None => Ok(None),
        }
    }
}

pub(super) struct Map<'de> {
    pub(super) entries: Entries<'de>,
    /// That of the last key.
    pub(super) value: ValueDeserializer<'de>,
    pub(super) is_struct: bool,
    /// The last key of a struct.
    pub(super) name: &'de str,
}

impl<'de> Map<'de> {
    /// A struct has names only, since a derive would take a number for a field's position.
    #[inline]
    fn next_key(&mut self) -> Read<Option<Key<'de>>> {
        let Some((key, raw)) = self.entries.next()? else {
            return Ok(None);
        };
        self.value.raw = raw;
        match key {
            Key::Field(name) => self.name = name,
            Key::Value(raw) if self.is_struct => {
                let refuse = || self.value.at(raw).mismatch(&"the name of a field");
                self.name = key.name(self.value.shapes())?.ok_or_else(refuse)?;
            }
            Key::Value(_) => {}
        }
        Ok(Some(key))
    }
}

impl<'de> MapAccess<'de> for Map<'de> {
    type Error = ValueError;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Read<Option<K::Value>> {
        match self.next_key()? {
            None => Ok(None),
            Some(Key::Value(raw)) => seed.deserialize(self.value.at(raw)).map(Some),
            Some(Key::Field(name)) => seed
                .deserialize(BorrowedStrDeserializer::new(name))
                .map(Some),
        }
    }

    #[inline]
    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Read<T::Value> {
        match seed.deserialize(self.value) {
            Err(error) if self.is_struct => Err(error.in_field(self.name)),
            read => read,
        }
    }
}

pub(super) struct Variant<'de> {
    pub(super) name: &'de str,
    /// At the enum's own depth.
    pub(super) payload: Option<ValueDeserializer<'de>>,
    /// Whether it holds a part of a combinator, which is going to be resumed.
    pub(super) is_part: bool,
}

impl<'de> Variant<'de> {
    #[inline]
    fn payload(&self) -> Read<ValueDeserializer<'de>> {
        self.payload.ok_or_else(|| {
            ValueError::new(format_args!("the save lacks what `{}` holds", self.name))
        })
    }
}

impl<'de> EnumAccess<'de> for Variant<'de> {
    type Error = ValueError;
    type Variant = Self;

    #[inline]
    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Read<(V::Value, Self)> {
        let name = BorrowedStrDeserializer::<ValueError>::new(self.name);
        Ok((seed.deserialize(name)?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'de> {
    type Error = ValueError;

    #[inline]
    fn unit_variant(self) -> Read<()> {
        match self.payload {
            None => Ok(()),
            Some(payload) => Err(payload.mismatch(&"a variant that holds nothing")),
        }
    }

    #[inline]
    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Read<T::Value> {
        let mut payload = self.payload()?.below()?;
        payload.resumed = self.is_part;
        seed.deserialize(payload)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Read<V::Value> {
        self.payload()?.list(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Read<V::Value> {
        self.payload()?.map(true, visitor)
    }
}
