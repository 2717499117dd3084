//! A hash of a value that does not depend on the order of any map, nor on how names are numbered.

use alloc::vec::Vec;

use xxhash_rust::xxh64::xxh64;

use super::encoding::{MAP, Node, Raw, Shapes};
use super::walk::{Event, Walk};
use super::{Read, float};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::save) enum Floats {
    Count,
    /// All are alike.
    Aside,
}

/// Keeps its memory from one value to the next.
#[derive(Default)]
pub(in crate::save) struct Digest<'a> {
    walk: Walk<'a>,
    open: Vec<Sum>,
}

/// A value whose parts are being hashed.
struct Sum {
    is_map: bool,
    hash: u64,
    /// That of a key which waits for its value.
    key: Option<u64>,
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

#[inline]
fn leaf(node: Node<'_>, floats: Floats) -> u64 {
    let wide = |kind, number: u128| mix(mix(kind, (number >> 64) as u64), number as u64);
    match node {
        Node::Bool(value) => mix(1, value.into()),
        Node::Unsigned(number) => wide(2, number),
        Node::Negative(number) => wide(3, number.cast_unsigned()),
        Node::Char(character) => mix(4, character.into()),
        Node::String(text) => xxh64(text.as_bytes(), 0),
        Node::Bytes(bytes) => xxh64(bytes, 1),
        // The bits of a NaN differ between processors.
        Node::F32(number) if number.is_nan() || floats == Floats::Aside => 5,
        Node::F64(number) if number.is_nan() || floats == Floats::Aside => 5,
        // Text does not tell the two widths apart.
        Node::F32(number) => mix(6, float::widen(number).to_bits()),
        Node::F64(number) => mix(6, number.to_bits()),
        _ => 7,
    }
}

impl<'a> Digest<'a> {
    pub(in crate::save) fn of(
        &mut self,
        raw: Raw<'a>,
        shapes: &'a Shapes<'a>,
        floats: Floats,
    ) -> Read<u64> {
        let (open, mut last) = (&mut self.open, 0);
        open.clear();
        self.walk.over(raw.node(shapes)?, shapes, |event| {
            last = match event {
                Event::Leaf(node) => leaf(node, floats),
                Event::Close(tag) => mix(tag.into(), open.pop().map_or(0, |sum| sum.hash)),
                Event::Open(tag) => {
                    return open.push(Sum {
                        is_map: tag == MAP,
                        hash: 0,
                        key: None,
                    });
                }
            };
            match open.last_mut() {
                Some(sum) if !sum.is_map => sum.hash = mix(sum.hash, last),
                Some(sum) => match sum.key.take() {
                    Some(key) => sum.hash = sum.hash.wrapping_add(mix(key, last)),
                    None => sum.key = Some(last),
                },
                None => {}
            }
        })?;
        Ok(last)
    }
}
