//! Hands the parts of a list, a map or a variant to whatever reads them.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

use super::de::{Context, ValueDeserializer};
use super::raw::{Entries, Key};
use super::{Form, Items, Read, ValueError, Want};

pub(super) struct List<'de, C> {
    pub(super) items: Items<'de>,
    /// At the depth of the items.
    pub(super) item: ValueDeserializer<'de, C>,
}

impl<'de, C: Context> SeqAccess<'de> for List<'de, C> {
    type Error = ValueError;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Read<Option<T::Value>> {
        match self.items.next()? {
            Some(raw) => seed.deserialize(self.item.at(raw)).map(Some),
            None => Ok(None),
        }
    }
}

pub(super) struct Map<'de, C> {
    pub(super) entries: Entries<'de>,
    /// That of the last key.
    pub(super) value: ValueDeserializer<'de, C>,
    pub(super) is_struct: bool,
    /// The last key of a struct.
    pub(super) name: &'de str,
}

impl<'de, C: Context> Map<'de, C> {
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
                let refuse = || {
                    self.value
                        .at(raw)
                        .refuse(Want::Leaf(Form::String), &"the name of a field")
                };
                self.name = key.name(self.value.shapes())?.ok_or_else(refuse)?;
            }
            Key::Value(_) => {}
        }
        Ok(Some(key))
    }
}

impl<'de, C: Context> MapAccess<'de> for Map<'de, C> {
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

pub(super) struct Variant<'de, C> {
    pub(super) name: &'de str,
    /// At the enum's own depth.
    pub(super) payload: Option<ValueDeserializer<'de, C>>,
}

impl<'de, C: Context> Variant<'de, C> {
    #[inline]
    fn payload(&self) -> Read<ValueDeserializer<'de, C>> {
        self.payload.ok_or_else(|| {
            ValueError::new(format_args!("the save lacks what `{}` holds", self.name))
        })
    }
}

impl<'de, C: Context> EnumAccess<'de> for Variant<'de, C> {
    type Error = ValueError;
    type Variant = Self;

    #[inline]
    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Read<(V::Value, Self)> {
        let name = BorrowedStrDeserializer::<ValueError>::new(self.name);
        Ok((seed.deserialize(name)?, self))
    }
}

impl<'de, C: Context> VariantAccess<'de> for Variant<'de, C> {
    type Error = ValueError;

    #[inline]
    fn unit_variant(self) -> Read<()> {
        match self.payload {
            None => Ok(()),
            Some(payload) => {
                Err(payload.refuse(Want::Leaf(Form::Nothing), &"a variant that holds nothing"))
            }
        }
    }

    #[inline]
    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Read<T::Value> {
        seed.deserialize(self.payload()?.below()?)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Read<V::Value> {
        self.payload()?
            .list(Want::Tuple(length, typeid::of::<V>), visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        self.payload()?.record("", fields, visitor)
    }
}
