//! Small values that are put together by hand, to find out what a type accepts.

use alloc::vec::Vec;

use super::{LIST, MAP, Node, SOME, Writer};

pub(in crate::save) type Sample = Vec<u8>;

pub(in crate::save) fn leaf(node: Node<'_>) -> Sample {
    let mut out = Writer::default();
    out.push(node);
    out.0
}

fn enclosed<'a>(tag: u8, values: impl IntoIterator<Item = &'a [u8]>) -> Sample {
    let mut out = Writer::default();
    let start = out.open();
    values.into_iter().for_each(|value| out.0.extend(value));
    out.close(tag, start);
    out.0
}

pub(in crate::save) fn zero() -> Sample {
    leaf(Node::Unsigned(0))
}

pub(in crate::save) fn some(value: &[u8]) -> Sample {
    enclosed(SOME, [value])
}

pub(in crate::save) fn list<'a>(values: impl IntoIterator<Item = &'a [u8]>) -> Sample {
    enclosed(LIST, values)
}

pub(in crate::save) fn entry(key: &[u8], value: &[u8]) -> Sample {
    enclosed(MAP, [key, value])
}

/// A struct, or a variant if there is one field.
pub(in crate::save) fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Sample {
    let named = |(name, value)| (leaf(Node::String(name)), value);
    let fields: Vec<_> = fields.into_iter().map(named).collect();
    enclosed(MAP, fields.iter().flat_map(|(name, value)| [name, *value]))
}
