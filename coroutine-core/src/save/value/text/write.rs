//! Writes the readable form of a value.

use alloc::format;
use core::fmt::{self, Display};

use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};

use super::{BYTES, CHAR, F32, F64, INTEGER, MAP, NAN, PACKED, SOME};
use crate::save::value::encoding::{Items, Node, Writer};
use crate::save::value::float;

/// Deeper parts are packed into a string, since formats have limits of their own: 128 levels in
/// `serde_json`, and about 64 in `ron`. It leaves room for the game's own file around the save.
const READABLE_DEPTH: usize = 48;

/// Tools that hold numbers as `f64` keep whole ones up to this size.
const SAFE_INTEGER: i64 = 1 << f64::MANTISSA_DIGITS;

pub(in crate::save::value) fn write<S: Serializer>(
    bytes: &[u8],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let node = Node::whole(bytes).map_err(S::Error::custom)?;
    Text(node, 0).serialize(serializer)
}

/// A value and its depth.
struct Text<'a>(Node<'a>, usize);

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(node, depth) = *self;
        match node {
            Node::Null => out.serialize_unit(),
            Node::Bool(value) => out.serialize_bool(value),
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
                writer.push(node);
                escape(out, PACKED, &format_args!("{}", Hex(&writer.finish())))
            }
            Node::Some(bytes) => {
                let held = Node::whole(bytes).map_err(S::Error::custom)?;
                escape(out, SOME, &Text(held, depth + 1))
            }
            Node::List(items) => List(items, depth).serialize(out),
            Node::Map(items) => map(items, depth, out),
        }
    }
}

fn escape<S: Serializer>(out: S, key: &str, value: &impl Serialize) -> Result<S::Ok, S::Error> {
    let mut map = out.serialize_map(Some(1))?;
    map.serialize_entry(key, value)?;
    map.end()
}

fn map<S: Serializer>(items: Items<'_>, depth: usize, out: S) -> Result<S::Ok, S::Error> {
    let mut entries = items;
    let mut count = 0;
    while let Some((key, _)) = entries.next_entry().map_err(S::Error::custom)? {
        if !matches!(key, Node::String(_)) {
            return escape(out, MAP, &List(items, depth + 1));
        }
        count += 1;
    }
    let mut map = out.serialize_map(Some(count))?;
    entries = items;
    while let Some((Node::String(key), value)) = entries.next_entry().map_err(S::Error::custom)? {
        if key.starts_with('$') {
            map.serialize_key(&format!("${key}"))?;
        } else {
            map.serialize_key(key)?;
        }
        map.serialize_value(&Text(value, depth + 1))?;
    }
    map.end()
}

/// Items and the depth of the list that they make.
struct List<'a>(Items<'a>, usize);

impl Serialize for List<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(mut items, depth) = *self;
        let mut list = out.serialize_seq(Some(items.count().map_err(S::Error::custom)?))?;
        while let Some(item) = items.next().map_err(S::Error::custom)? {
            list.serialize_element(&Text(item, depth + 1))?;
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
