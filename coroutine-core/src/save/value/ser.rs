//! Writes any `Serialize` type as a value.

use serde::ser::{self, Serialize, Serializer};

use super::boxed::BOXED;
use super::encoding::{Node, Writer};
use super::{MAX_DEPTH, VERBATIM, ValueError, machine};

type Written = Result<(), ValueError>;

pub(super) struct ValueSerializer<'a> {
    out: &'a mut Writer,
    /// Counted just as on reading, so that what is written can be read.
    depth: u16,
    /// Only a boxed state is asked for its bytes.
    is_readable: bool,
}

impl<'a> ValueSerializer<'a> {
    pub(super) fn root(out: &'a mut Writer) -> Self {
        Self::at(out, 0)
    }

    pub(super) fn at(out: &'a mut Writer, depth: u16) -> Self {
        Self {
            out,
            depth,
            is_readable: true,
        }
    }

    /// Writes a boxed state as if it had no box.
    fn boxed<T: Serialize + ?Sized>(self, packed: &T) -> Written {
        let (start, out) = (self.out.position(), self.out);
        let mut bytes = ValueSerializer::at(out, self.depth);
        bytes.is_readable = false;
        packed.serialize(bytes)?;
        out.unwrap_bytes(start)?;
        match out
            .pop_u16()
            .map(|height| self.depth.saturating_add(height))
        {
            Some(deepest) if deepest <= MAX_DEPTH => {
                out.reach(deepest);
                Ok(())
            }
            _ => Err(ValueError::too_deep()),
        }
    }

    fn leaf(self, node: Node<'_>) -> Written {
        self.out.push(node);
        Ok(())
    }

    /// Goes a level down, into a variant if one is named.
    fn open(self, variant: Option<&'static str>) -> Result<Compound<'a>, ValueError> {
        if self.depth == MAX_DEPTH {
            return Err(ValueError::too_deep());
        }
        self.out.reach(self.depth + 1);
        let variant_start = variant.map(|name| {
            let start = self.out.position();
            self.out.push(Node::String(name));
            start
        });
        Ok(Compound {
            start: self.out.position(),
            out: self.out,
            depth: self.depth + 1,
            variant_start,
        })
    }
}

/// A value with parts, which are being written.
pub(super) struct Compound<'a> {
    out: &'a mut Writer,
    depth: u16,
    start: usize,
    variant_start: Option<usize>,
}

impl Compound<'_> {
    fn part<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        value.serialize(ValueSerializer::at(self.out, self.depth))
    }

    fn close(self, enclose: fn(&mut Writer, usize)) -> Written {
        enclose(self.out, self.start);
        if let Some(start) = self.variant_start {
            self.out.close_map(start);
        }
        Ok(())
    }
}

/// Whether `T` is a hash map or set, whose order differs between equal runs and so must be sorted
/// away. Other collections may mean something by their order. Serde tells them apart in no other way.
fn is_hashed<T>() -> bool {
    let name = core::any::type_name::<T>().trim_start_matches('&');
    name.starts_with("std::collections::hash") || name.starts_with("hashbrown::")
}

macro_rules! leaves {
    ($($method:ident($type:ty) => $node:path,)*) => {$(
        fn $method(self, value: $type) -> Written {
            self.leaf($node(value.into()))
        }
    )*};
}

impl<'a> Serializer for ValueSerializer<'a> {
    type Ok = ();
    type Error = ValueError;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    leaves! {
        serialize_bool(bool) => Node::Bool,
        serialize_i8(i8) => Node::signed,
        serialize_i16(i16) => Node::signed,
        serialize_i32(i32) => Node::signed,
        serialize_i64(i64) => Node::signed,
        serialize_i128(i128) => Node::signed,
        serialize_u8(u8) => Node::Unsigned,
        serialize_u16(u16) => Node::Unsigned,
        serialize_u32(u32) => Node::Unsigned,
        serialize_u64(u64) => Node::Unsigned,
        serialize_u128(u128) => Node::Unsigned,
        serialize_f32(f32) => Node::F32,
        serialize_f64(f64) => Node::F64,
        serialize_char(char) => Node::Char,
        serialize_str(&str) => Node::String,
        serialize_bytes(&[u8]) => Node::Bytes,
    }

    fn is_human_readable(&self) -> bool {
        self.is_readable
    }

    fn serialize_none(self) -> Written {
        self.leaf(Node::Null)
    }

    fn serialize_unit(self) -> Written {
        self.leaf(Node::Null)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Written {
        self.leaf(Node::Null)
    }

    fn serialize_unit_variant(self, name: &'static str, _: u32, variant: &'static str) -> Written {
        if self.depth == 0 && name == machine::STATE {
            machine::check_state(variant, &[variant], true)?;
        }
        self.leaf(Node::String(variant))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        let mut some = self.open(None)?;
        some.part(value)?;
        some.close(Writer::close_some)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Written {
        if name == BOXED {
            return self.boxed(value);
        }
        let mut newtype = self.open(None)?;
        newtype.part(value)?;
        if name == VERBATIM {
            newtype.out.unwrap_bytes(newtype.start)?;
        }
        Ok(())
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Written {
        // At the root it is the registry that names a machine.
        if self.depth == 0 && name == machine::WRAPPER {
            return value.serialize(self);
        }
        let mut newtype = self.open(Some(variant))?;
        newtype.part(value)?;
        newtype.close(|_, _| {})
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'a>, ValueError> {
        self.open(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound<'a>, ValueError> {
        self.open(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Compound<'a>, ValueError> {
        self.open(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound<'a>, ValueError> {
        self.open(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'a>, ValueError> {
        self.open(None)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Compound<'a>, ValueError> {
        self.open(None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound<'a>, ValueError> {
        self.open(Some(variant))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Written {
        let mut list = self.open(None)?;
        for item in items {
            list.part(&item)?;
        }
        if is_hashed::<I>() {
            list.out.sort(list.start, 1)?;
        }
        list.close(Writer::close_list)
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Written {
        let mut map = self.open(None)?;
        for (key, value) in entries {
            map.part(&key)?;
            map.part(&value)?;
        }
        if is_hashed::<I>() {
            map.out.sort(map.start, 2)?;
        }
        map.close(Writer::close_map)
    }
}

macro_rules! lists {
    ($($trait:ident::$method:ident),*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = ValueError;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
                self.part(value)
            }

            fn end(self) -> Written {
                self.close(Writer::close_list)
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
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = ValueError;

            fn serialize_field<T: Serialize + ?Sized>(
                &mut self,
                name: &'static str,
                value: &T,
            ) -> Written {
                self.out.push(Node::String(name));
                self.part(value)
            }

            fn end(self) -> Written {
                self.close(Writer::close_map)
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);

impl ser::SerializeMap for Compound<'_> {
    type Ok = ();
    type Error = ValueError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        self.part(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.part(value)
    }

    fn end(self) -> Written {
        self.close(Writer::close_map)
    }
}
