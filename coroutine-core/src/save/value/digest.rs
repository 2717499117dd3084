//! A hash of a value that does not depend on the order of any map, nor on how names are numbered.

use xxhash_rust::xxh64::xxh64;

use super::encoding::{LIST, MAP, Node, SOME, Shapes};
use super::{ValueError, Writer, deeper};

pub(in crate::save) fn digest<'a>(
    node: Node<'a>,
    shapes: &'a Shapes<'a>,
    depth: u16,
    scratch: &mut Writer,
) -> Result<u64, ValueError> {
    let then = |hash: u64, next: u64| xxh64(&next.to_le_bytes(), hash);
    let mut part = |node| digest(node, shapes, deeper(depth)?, scratch);
    match node {
        Node::Some(held) => Ok(then(SOME.into(), part(held.node(shapes)?)?)),
        Node::List(mut items) => {
            let mut hash = LIST.into();
            while let Some(item) = items.next()? {
                hash = then(hash, part(item.node(shapes)?)?);
            }
            Ok(hash)
        }
        Node::Map(mut entries) => {
            let mut sum = 0_u64;
            while let Some((key, value)) = entries.next()? {
                let entry = then(part(key.node(shapes)?)?, part(value.node(shapes)?)?);
                sum = sum.wrapping_add(entry);
            }
            Ok(then(MAP.into(), sum))
        }
        leaf => {
            scratch.0.clear();
            scratch.push(match leaf {
                // Text does not tell the two apart, and the bits of a NaN differ between processors.
                Node::F32(number) if !number.is_nan() => Node::F64(super::float::widen(number)),
                Node::F64(number) if !number.is_nan() => leaf,
                Node::F32(_) | Node::F64(_) => Node::F64(f64::from_bits(0x7ff8 << 48)),
                _ => leaf,
            });
            Ok(xxh64(&scratch.0, 0))
        }
    }
}
