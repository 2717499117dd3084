//! Writes the readable form of a value.

use alloc::format;
use alloc::vec::Vec;
use core::fmt::{self, Display};

use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};

use super::{BYTES, CHAR, F32, F64, INTEGER, MAP, NAN, PACKED, SOME};
use crate::save::value::{Entries, Items, Node, Raw, Read, Shapes, Writer, float};

/// Deeper parts are packed into a string, since formats have limits of their own: 128 levels in
/// `serde_json`, and about 64 in `ron`. It leaves room for the game's own file around the save.
const READABLE_DEPTH: usize = 48;

/// Tools that hold numbers as `f64` keep whole ones up to this size.
const SAFE_INTEGER: i64 = 1 << f64::MANTISSA_DIGITS;

/// A value, the shapes that it may use, and its depth.
#[derive(Clone, Copy)]
pub(in crate::save) struct Text<'a>(Node<'a>, &'a Shapes<'a>, usize);

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(node, shapes, depth) = *self;
        match node {
            Node::Null => out.serialize_unit(),
            Node::Bool(value) => out.serialize_bool(value),
            // A search for ids must see each as a number, however large.
            #[cfg(feature = "map-owners")]
            Node::Unsigned(number)
                if number <= u64::MAX.into() && crate::script::owners::boxes::are_in_use() =>
            {
                out.serialize_u64(number as u64)
            }
            Node::Unsigned(number) => match i64::try_from(number) {
                Ok(small @ ..=SAFE_INTEGER) => out.serialize_u64(small.cast_unsigned()),
                _ => escape(out, INTEGER, &format_args!("{number}")),
            },
            Node::Negative(number) => match i64::try_from(number) {
                Ok(small) if small >= -SAFE_INTEGER => out.serialize_i64(small),
                _ => escape(out, INTEGER, &format_args!("{number}")),
            },
            Node::F32(number) if number.is_nan() => {
                escape(out, F32, &format_args!("{NAN}{:x}", number.to_bits()))
            }
            Node::F32(number) => match float::widen(number) {
                wide if float::survives_as_decimal(wide) => out.serialize_f64(wide),
                _ => escape(out, F32, &format_args!("{number:?}")),
            },
            Node::F64(number) if number.is_nan() => {
                escape(out, F64, &format_args!("{NAN}{:x}", number.to_bits()))
            }
            Node::F64(number) if float::survives_as_decimal(number) => out.serialize_f64(number),
            Node::F64(number) => escape(out, F64, &format_args!("{number:?}")),
            Node::Char(character) => escape(out, CHAR, &format_args!("{character}")),
            Node::String(text) => out.serialize_str(text),
            Node::Bytes(bytes) => escape(out, BYTES, &format_args!("{}", Hex(bytes))),
            _ if depth >= READABLE_DEPTH => {
                let mut writer = Writer::default();
                writer.expand(node, shapes).map_err(S::Error::custom)?;
                escape(out, PACKED, &format_args!("{}", Hex(&writer.0)))
            }
            Node::Some(held) => escape(out, SOME, &self.part(held.node(shapes))?),
            Node::List(items) => self.list(items, out),
            Node::Map(entries) => self.map(entries, out),
        }
    }
}

fn escape<S: Serializer>(out: S, key: &str, value: &impl Serialize) -> Result<S::Ok, S::Error> {
    let mut map = out.serialize_map(Some(1))?;
    map.serialize_entry(key, value)?;
    map.end()
}

impl<'a> Text<'a> {
    /// A value that stands so many levels down in a document.
    pub(in crate::save) fn of<E: Error>(
        raw: Raw<'a>,
        shapes: &'a Shapes<'a>,
        depth: usize,
    ) -> Result<Self, E> {
        Ok(Self(raw.node(shapes).map_err(E::custom)?, shapes, depth))
    }

    pub(in crate::save) fn number(number: u64) -> Self {
        Self(Node::Unsigned(number.into()), Shapes::NONE, 0)
    }

    fn part<E: Error>(self, node: Read<Node<'a>>) -> Result<Self, E> {
        Ok(Self(node.map_err(E::custom)?, self.1, self.2 + 1))
    }

    fn map<S: Serializer>(self, mut entries: Entries<'a>, out: S) -> Result<S::Ok, S::Error> {
        let (mut rest, mut count, mut has_names) = (entries, 0, true);
        while let Some((key, _)) = rest.next().map_err(S::Error::custom)? {
            has_names &= key.name(self.1).map_err(S::Error::custom)?.is_some();
            count += 1;
        }
        let mut next = || match entries.next().map_err(S::Error::custom)? {
            Some((key, value)) => Ok(Some([
                self.part(key.node(self.1))?,
                self.part(value.node(self.1))?,
            ])),
            None => Ok::<_, S::Error>(None),
        };
        if !has_names {
            let mut parts = Vec::new();
            while let Some(pair) = next()? {
                parts.extend(pair.map(|Self(node, shapes, depth)| Self(node, shapes, depth + 1)));
            }
            return escape(out, MAP, &parts);
        }
        let mut map = out.serialize_map(Some(count))?;
        while let Some([key, value]) = next()? {
            match key.0 {
                Node::String(key) if key.starts_with('$') => map.serialize_key(&format!("${key}")),
                Node::String(key) => map.serialize_key(key),
                _ => map.serialize_key(&key),
            }?;
            map.serialize_value(&value)?;
        }
        map.end()
    }

    fn list<S: Serializer>(self, mut items: Items<'a>, out: S) -> Result<S::Ok, S::Error> {
        let mut list = out.serialize_seq(Some(items.count().map_err(S::Error::custom)?))?;
        while let Some(item) = items.next().map_err(S::Error::custom)? {
            list.serialize_element(&self.part(item.node(self.1))?)?;
        }
        list.end()
    }
}

struct Hex<'a>(&'a [u8]);

impl Display for Hex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}
