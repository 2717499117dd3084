//! A hash of a value that does not depend on the order of any map, nor on how names are numbered.

use alloc::vec::Vec;

use xxhash_rust::xxh64::xxh64;

use super::encoding::{FIRST_SHAPE, LIST, MAP, NULL, SOME};
use super::{Items, Node, Raw, Read, Shapes, deeper, float};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::save) enum Floats {
    Count,
    /// All are alike.
    Aside,
}

/// Hashes the values that use some shapes.
pub(in crate::save) struct Digest<'a> {
    shapes: &'a Shapes<'a>,
    /// The hash of each name of each shape.
    names: Vec<Vec<u64>>,
    floats: Floats,
}

/// Each bit of either word reaches all of the result.
#[inline]
fn mix(first: u64, second: u64) -> u64 {
    let fold = |word: u64| {
        let product = u128::from(word ^ 0x2d35_8dcc_aa6c_78a5) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    fold(fold(first) ^ second)
}

fn text(text: &str) -> u64 {
    xxh64(text.as_bytes(), 0)
}

impl<'a> Digest<'a> {
    pub(in crate::save) fn new(shapes: &'a Shapes<'a>, floats: Floats) -> Self {
        let hashes = |names: &[&str]| names.iter().map(|name| text(name)).collect();
        Self {
            shapes,
            names: shapes.all().map(hashes).collect(),
            floats,
        }
    }

    /// Takes the next value out of `from`.
    #[inline]
    pub(in crate::save) fn next(&self, from: &mut Items<'a>) -> Read<u64> {
        self.value(from, 0)
    }

    /// Small numbers and records are most of a save, so they are not made a [`Node`] first.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&self, from: &mut Items<'a>, depth: u16) -> Read<u64> {
        let raw = from.value()?;
        match *raw.bytes() {
            [NULL] => Ok(7),
            [tag @ FIRST_SHAPE..=u8::MAX, ..0x80, ref values @ ..]
                if usize::from(tag - FIRST_SHAPE) < self.names.len() =>
            {
                self.record(
                    &self.names[usize::from(tag - FIRST_SHAPE)],
                    Items(values),
                    depth,
                )
            }
            _ => raw
                .unsigned()
                .map_or_else(|| self.other(raw, depth), |it| Ok(mix(2, it))),
        }
    }

    /// The values of the `names`, and then any keys and values in turn.
    fn record(&self, names: &[u64], mut items: Items<'a>, depth: u16) -> Read<u64> {
        let (mut sum, depth) = (0_u64, deeper(depth)?);
        for &name in names {
            sum = sum.wrapping_add(mix(name, self.value(&mut items, depth)?));
        }
        while !items.is_empty() {
            let key = self.other(items.value()?, depth)?;
            sum = sum.wrapping_add(mix(key, self.other(items.value()?, depth)?));
        }
        Ok(mix(MAP.into(), sum))
    }

    fn other(&self, raw: Raw<'a>, depth: u16) -> Read<u64> {
        let (tag, mut items) = match raw.node(self.shapes)? {
            Node::Some(held) => (SOME, Items(held.bytes())),
            Node::List(items) => (LIST, items),
            Node::Map(entries) => {
                let names: Vec<_> = entries.names.iter().map(|name| text(name)).collect();
                return self.record(&names, entries.items, depth);
            }
            leaf => return Ok(self.leaf(leaf)),
        };
        let (mut hash, depth) = (tag.into(), deeper(depth)?);
        while !items.is_empty() {
            hash = mix(hash, self.value(&mut items, depth)?);
        }
        Ok(mix(tag.into(), hash))
    }

    fn leaf(&self, node: Node<'_>) -> u64 {
        let wide = |kind, number: u128| mix(mix(kind, (number >> 64) as u64), number as u64);
        match node {
            Node::Bool(value) => mix(1, value.into()),
            Node::Unsigned(number) => {
                u64::try_from(number).map_or_else(|_| wide(2, number), |it| mix(2, it))
            }
            Node::Negative(number) => wide(3, number.cast_unsigned()),
            Node::Char(character) => mix(4, character.into()),
            Node::String(string) => text(string),
            Node::Bytes(bytes) => xxh64(bytes, 1),
            // The bits of a NaN differ between processors.
            Node::F32(number) if number.is_nan() || self.floats == Floats::Aside => 5,
            Node::F64(number) if number.is_nan() || self.floats == Floats::Aside => 5,
            Node::F32(number) => mix(6, number.to_bits().into()),
            // Text does not tell the two widths apart.
            Node::F64(number) if float::widen(number as f32) == number => {
                mix(6, (number as f32).to_bits().into())
            }
            Node::F64(number) => mix(8, number.to_bits()),
            _ => 7,
        }
    }
}
