//! Writes any `Serialize` type as a value.

use core::any::type_name;

use serde::ser::{self, Serialize, Serializer};

use super::encoding::{LIST, MAP};
use super::names::{Names, Path, ROOT};
use super::{MAX_DEPTH, Node, ValueError, Writer};

type Written = Result<(), ValueError>;

/// The values of one save, or one value on its own. `G` is what their types gather on the way.
pub(in crate::save) struct Output<G> {
    pub(in crate::save) bytes: Writer,
    pub(in crate::save) names: Names,
    /// Whether names are written in place. What is sorted by its bytes cannot number them.
    pub(in crate::save) spells_names: bool,
    /// Whether an integer of 128 bits has been written. Serde cannot read one in a tagged enum.
    pub(in crate::save) has_wide_integer: bool,
    pub(in crate::save) gathered: G,
}

impl<G> Output<G> {
    pub(in crate::save) fn with_shapes(gathered: G) -> Self {
        Self {
            bytes: Writer::default(),
            names: Names::new(),
            spells_names: false,
            has_wide_integer: false,
            gathered,
        }
    }

    pub(in crate::save) fn spelt(gathered: G) -> Self {
        Self {
            spells_names: true,
            ..Self::with_shapes(gathered)
        }
    }

    /// Begins a field of the struct whose earlier ones lead to `path`.
    #[inline]
    fn field(&mut self, path: Path, name: &'static str) -> Path {
        if self.spells_names {
            self.bytes.push(Node::String(name));
            return ROOT;
        }
        self.names.step(path, name)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn close_struct(&mut self, path: Path, start: usize) {
        if self.spells_names {
            self.bytes.close(MAP, start);
        } else {
            self.bytes.close_record(self.names.shape(path), start);
        }
    }
}

/// The serializer of a save.
pub struct ValueSerializer<'a, G> {
    pub(in crate::save) out: &'a mut Output<G>,
    /// Counted just as on reading, so that what is written can be read.
    pub(in crate::save) depth: u16,
}

impl<'a, G> ValueSerializer<'a, G> {
    pub(in crate::save) fn root(out: &'a mut Output<G>) -> Self {
        Self { out, depth: 0 }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn leaf(self, node: Node<'_>) -> Written {
        self.out.bytes.push(node);
        Ok(())
    }

    #[inline]
    pub(in crate::save) fn below(&self) -> Result<u16, ValueError> {
        match self.depth {
            MAX_DEPTH => Err(ValueError::too_deep()),
            depth => Ok(depth + 1),
        }
    }

    /// Goes a level down, into a variant if one is named.
    #[inline]
    fn open(self, variant: Option<&'static str>) -> Result<Compound<'a, G>, ValueError> {
        let depth = self.below()?;
        let variant = variant.map(|name| (self.out.bytes.open(), self.out.field(ROOT, name)));
        Ok(Compound {
            start: self.out.bytes.open(),
            out: self.out,
            depth,
            path: ROOT,
            variant,
        })
    }

    /// Writes a list or map, whose entries `write` writes, and sorts those of a hashed `I`.
    fn collect<I>(self, tag: u8, write: impl FnOnce(&mut Compound<'_, G>) -> Written) -> Written {
        let mut all = self.open(None)?;
        let (sorts, spelt) = (is_hashed(type_name::<I>()), all.out.spells_names);
        all.out.spells_names |= sorts;
        write(&mut all)?;
        all.out.spells_names = spelt;
        if sorts {
            let width = if tag == MAP { 2 } else { 1 };
            all.out.bytes.sort(all.start, width)?;
        }
        all.close(tag)
    }
}

/// A value with parts, which are being written.
pub struct Compound<'a, G> {
    out: &'a mut Output<G>,
    depth: u16,
    start: usize,
    /// The names of its fields so far.
    path: Path,
    /// The start and the name of the variant around it.
    variant: Option<(usize, Path)>,
}

impl<G> Compound<'_, G> {
    #[inline]
    fn part<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        let (out, depth) = (&mut *self.out, self.depth);
        value.serialize(ValueSerializer { out, depth })
    }

    #[inline]
    fn close(self, tag: u8) -> Written {
        self.out.bytes.close(tag, self.start);
        self.close_variant()
    }

    #[inline]
    fn close_struct(self) -> Written {
        self.out.close_struct(self.path, self.start);
        self.close_variant()
    }

    #[inline]
    fn close_variant(self) -> Written {
        if let Some((start, name)) = self.variant {
            self.out.close_struct(name, start);
        }
        Ok(())
    }
}

/// Whether this is the name of a whole hash map or set, whose order differs between equal runs and
/// so must be sorted away. Serde tells them apart in no other way. A map's keys or values alone are
/// left as they are, since each list means something only in the order of the other.
fn is_hashed(name: &str) -> bool {
    let name = name.trim_start_matches('&');
    if !name.starts_with("std::collections::hash") && !name.starts_with("hashbrown::") {
        return false;
    }
    let path = name.split('<').next().unwrap_or(name);
    let wholes = ["::HashMap", "::HashSet", "map::Iter", "set::Iter"];
    wholes.iter().any(|whole| path.ends_with(whole))
}

macro_rules! leaves {
    ($($method:ident($type:ty) => $node:path,)*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Written {
            self.leaf($node(value.into()))
        }
    )*};
}

macro_rules! unsigned {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Written {
            self.out.bytes.unsigned(value.into());
            Ok(())
        }
    )*};
}

impl<'a, G> Serializer for ValueSerializer<'a, G> {
    type Ok = ();
    type Error = ValueError;
    type SerializeSeq = Compound<'a, G>;
    type SerializeTuple = Compound<'a, G>;
    type SerializeTupleStruct = Compound<'a, G>;
    type SerializeTupleVariant = Compound<'a, G>;
    type SerializeMap = Compound<'a, G>;
    type SerializeStruct = Compound<'a, G>;
    type SerializeStructVariant = Compound<'a, G>;

    unsigned!(serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64));

    leaves! {
        serialize_bool(bool) => Node::Bool,
        serialize_i8(i8) => Node::signed,
        serialize_i16(i16) => Node::signed,
        serialize_i32(i32) => Node::signed,
        serialize_i64(i64) => Node::signed,
        serialize_f32(f32) => Node::F32,
        serialize_f64(f64) => Node::F64,
        serialize_char(char) => Node::Char,
        serialize_str(&str) => Node::String,
        serialize_bytes(&[u8]) => Node::Bytes,
    }

    fn serialize_i128(self, value: i128) -> Written {
        self.out.has_wide_integer = true;
        self.leaf(Node::signed(value))
    }

    fn serialize_u128(self, value: u128) -> Written {
        self.out.has_wide_integer = true;
        self.leaf(Node::Unsigned(value))
    }

    #[inline]
    fn serialize_none(self) -> Written {
        self.leaf(Node::Null)
    }

    #[inline]
    fn serialize_unit(self) -> Written {
        self.leaf(Node::Null)
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Written {
        self.leaf(Node::Null)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Written {
        if self.out.spells_names {
            return self.leaf(Node::String(variant));
        }
        let name = self.out.names.step(ROOT, variant);
        self.out.bytes.name(self.out.names.shape(name));
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        let (depth, out) = (self.below()?, self.out);
        let start = out.bytes.position();
        value.serialize(ValueSerializer { out, depth })?;
        out.bytes.close_some(start);
        Ok(())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Written {
        let (depth, out) = (self.below()?, self.out);
        value.serialize(ValueSerializer { out, depth })
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Written {
        let mut newtype = self.open(None)?;
        newtype.path = newtype.out.field(ROOT, variant);
        newtype.part(value)?;
        newtype.close_struct()
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'a, G>, ValueError> {
        self.open(None)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Compound<'a, G>, ValueError> {
        self.open(None)
    }

    #[inline]
    fn serialize_tuple_struct(
        self,
        _: &'static str,
        _: usize,
    ) -> Result<Compound<'a, G>, ValueError> {
        self.open(None)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound<'a, G>, ValueError> {
        self.open(Some(variant))
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'a, G>, ValueError> {
        self.open(None)
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Compound<'a, G>, ValueError> {
        self.open(None)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound<'a, G>, ValueError> {
        self.open(Some(variant))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Written {
        self.collect::<I>(LIST, |list| {
            items.into_iter().try_for_each(|item| list.part(&item))
        })
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Written {
        self.collect::<I>(MAP, |map| {
            entries.into_iter().try_for_each(|(key, value)| {
                map.part(&key)?;
                map.part(&value)
            })
        })
    }
}

macro_rules! lists {
    ($($trait:ident::$method:ident),*) => {$(
        impl<G> ser::$trait for Compound<'_, G> {
            type Ok = ();
            type Error = ValueError;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
                self.part(value)
            }

            #[inline]
            fn end(self) -> Written {
                self.close(LIST)
            }
        }
    )*};
}

lists!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

macro_rules! structs {
    ($($trait:ident),*) => {$(
        impl<G> ser::$trait for Compound<'_, G> {
            type Ok = ();
            type Error = ValueError;

            #[inline]
            fn serialize_field<T: Serialize + ?Sized>(
                &mut self,
                name: &'static str,
                value: &T,
            ) -> Written {
                self.path = self.out.field(self.path, name);
                self.part(value)
            }

            #[inline]
            fn end(self) -> Written {
                self.close_struct()
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);

impl<G> ser::SerializeMap for Compound<'_, G> {
    type Ok = ();
    type Error = ValueError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        self.part(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.part(value)
    }

    fn end(self) -> Written {
        self.close(MAP)
    }
}
