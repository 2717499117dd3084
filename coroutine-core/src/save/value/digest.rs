//! A hash of a value that does not depend on the order of any map, nor on how names are numbered.

use alloc::vec;

use xxhash_rust::xxh64::xxh64;

use super::encoding::{MAP, Node, Shapes};
use super::walk::{Event, walk};
use super::{Read, Writer};

pub(in crate::save) fn digest<'a>(node: Node<'a>, shapes: &'a Shapes<'a>) -> Read<u64> {
    let then = |hash: u64, next: &u64| xxh64(&next.to_le_bytes(), hash);
    let (mut parts, mut starts, mut scratch) = (vec![], vec![], Writer::default());
    walk(node, shapes, |event| match event {
        Event::Open => starts.push(parts.len()),
        Event::Close(tag) => {
            let own = parts.split_off(starts.pop().expect("it was opened"));
            let entries = own.chunks(2).map(|entry| then(entry[0], &entry[1]));
            parts.push(match tag {
                MAP => then(MAP.into(), &entries.fold(0, u64::wrapping_add)),
                _ => own.iter().fold(tag.into(), then),
            });
        }
        Event::Leaf(leaf) => {
            scratch.0.clear();
            scratch.push(match leaf {
                // Text does not tell the two apart, and the bits of a NaN differ between processors.
                Node::F32(number) if !number.is_nan() => Node::F64(super::float::widen(number)),
                Node::F64(number) if !number.is_nan() => leaf,
                Node::F32(_) | Node::F64(_) => Node::F64(f64::from_bits(0x7ff8 << 48)),
                _ => leaf,
            });
            parts.push(xxh64(&scratch.0, 0));
        }
    })?;
    Ok(parts[0])
}
