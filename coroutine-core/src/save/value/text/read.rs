//! Reads the readable form of a value.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{BYTES, CHAR, F32, F64, INTEGER, MAP, NAN, PACKED, SOME};
use crate::save::value::{Node, Raw, ValueError, Writer, encoding};

/// Far more than is ever written. Not every format has a limit of its own to spare the stack.
const MAX_TEXT_DEPTH: usize = 100;

/// How `serde_json` hands over a number once any crate has turned on its `arbitrary_precision`.
const JSON_NUMBER: &str = "$serde_json::private::Number";

pub(in crate::save) fn read<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<u8>, D::Error> {
    let mut out = Writer::default();
    Text {
        out: &mut out,
        depth: 0,
    }
    .deserialize(source)?;
    Ok(out.0)
}

/// Appends one value.
struct Text<'a> {
    out: &'a mut Writer,
    depth: usize,
}

impl Text<'_> {
    fn leaf<E>(self, node: Node<'_>) -> Result<(), E> {
        self.out.push(node);
        Ok(())
    }

    fn part(&mut self) -> Text<'_> {
        Text {
            out: self.out,
            depth: self.depth + 1,
        }
    }

    fn items<'de, A: SeqAccess<'de>>(&mut self, mut seq: A) -> Result<usize, A::Error> {
        let mut count = 0;
        while seq.next_element_seed(self.part())?.is_some() {
            count += 1;
        }
        Ok(count)
    }

    fn escape<'de, A: MapAccess<'de>>(mut self, key: &str, map: &mut A) -> Result<(), A::Error> {
        let start = self.out.position();
        match key {
            SOME => {
                map.next_value_seed(self.part())?;
                self.out.close_some(start);
            }
            MAP => {
                map.next_value_seed(Entries(self.part()))?;
                self.out.enclose(encoding::MAP, start);
            }
            INTEGER | F32 | F64 | CHAR | BYTES | PACKED | JSON_NUMBER => {
                let text: String = map.next_value()?;
                parse(key, &text, self.out)
                    .ok_or_else(|| fail(format_args!("`{key}` cannot be {text:?}")))?;
            }
            _ => return Err(fail(format_args!("unknown escape `{key}`"))),
        }
        match map.next_key::<IgnoredAny>()? {
            Some(_) => Err(not_alone(key)),
            None => Ok(()),
        }
    }
}

fn fail<E: Error>(message: fmt::Arguments<'_>) -> E {
    E::custom(ValueError::new(message))
}

fn not_alone<E: Error>(key: &str) -> E {
    fail(format_args!(
        "the escape `{key}` must be the only key of its map"
    ))
}

/// Appends the value of an escape that holds a string.
fn parse(key: &str, text: &str, out: &mut Writer) -> Option<()> {
    let integer = || {
        let unsigned = text.parse().map(Node::Unsigned);
        unsigned.or_else(|_| text.parse().map(Node::signed)).ok()
    };
    match (key, text.strip_prefix(NAN)) {
        (INTEGER, _) => out.push(integer()?),
        (JSON_NUMBER, _) => out.push(integer().or_else(|| text.parse().ok().map(Node::F64))?),
        (F32, Some(bits)) => out.push(Node::F32(f32::from_bits(
            u32::from_str_radix(bits, 16).ok()?,
        ))),
        (F64, Some(bits)) => out.push(Node::F64(f64::from_bits(
            u64::from_str_radix(bits, 16).ok()?,
        ))),
        (F32, None) => out.push(Node::F32(text.parse().ok()?)),
        (F64, None) => out.push(Node::F64(text.parse().ok()?)),
        (CHAR, _) => out.push(Node::Char(text.parse().ok()?)),
        (BYTES, _) => out.push(Node::Bytes(&from_hex(text)?)),
        _ => out.0.extend(Raw::whole(&from_hex(text)?).ok()?.bytes()),
    }
    Some(())
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(pair.first()?)? << 4 | digit(pair.get(1)?)?) as u8);
    text.as_bytes().chunks(2).map(byte).collect()
}

impl<'de> DeserializeSeed<'de> for Text<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        if self.depth > MAX_TEXT_DEPTH {
            return Err(fail(format_args!(
                "it is nested too deep: the limit is {MAX_TEXT_DEPTH} levels of text"
            )));
        }
        source.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Text<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("part of a save")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.leaf(Node::Null)
    }

    fn visit_none<E>(self) -> Result<(), E> {
        self.leaf(Node::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.leaf(Node::Bool(value))
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.leaf(Node::Unsigned(number.into()))
    }

    fn visit_u128<E>(self, number: u128) -> Result<(), E> {
        self.leaf(Node::Unsigned(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.leaf(Node::signed(number.into()))
    }

    fn visit_i128<E>(self, number: i128) -> Result<(), E> {
        self.leaf(Node::signed(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.leaf(Node::F64(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.leaf(Node::String(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, seq: A) -> Result<(), A::Error> {
        let start = self.out.open();
        self.items(seq)?;
        self.out.close(encoding::LIST, start);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let (before, start) = (self.out.position(), self.out.open());
        while let Some(escape) = map.next_key_seed(Key(self.out))? {
            match escape {
                None => map.next_value_seed(self.part())?,
                Some(key) if self.out.position() == start => {
                    self.out.0.truncate(before);
                    return self.escape(&key, &mut map);
                }
                Some(key) => return Err(not_alone(&key)),
            }
        }
        self.out.close(encoding::MAP, start);
        Ok(())
    }
}

/// Appends a key, or gives it back if it is an escape.
struct Key<'a>(&'a mut Writer);

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = Option<String>;

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<Self::Value, D::Error> {
        source.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = Option<String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string for a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        match key.strip_prefix('$') {
            None => self.0.push(Node::String(key)),
            Some(own) if own.starts_with('$') => self.0.push(Node::String(own)),
            Some(_) => return Ok(Some(key.into())),
        }
        Ok(None)
    }
}

/// Appends a list of keys and values in turn.
struct Entries<'a>(Text<'a>);

impl<'de> DeserializeSeed<'de> for Entries<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        source.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Entries<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of keys and values in turn")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, seq: A) -> Result<(), A::Error> {
        match self.0.items(seq)? {
            count if count % 2 == 0 => Ok(()),
            count => Err(Error::invalid_length(count, &self)),
        }
    }
}
