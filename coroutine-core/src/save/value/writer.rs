//! Appends values in the [encoding](super::encoding).

use alloc::vec::Vec;

use super::encoding::{
    BYTES, CHAR, F32, F64, FALSE, FIRST_SHAPE, Items, NAME, NEGATIVE, NULL, RECORD, SOME, STRING,
    TRUE, UNSIGNED,
};
use super::walk::{Event, walk};
use super::{Node, Shapes, ValueError};

#[derive(Default)]
pub(in crate::save) struct Writer(pub(in crate::save) Vec<u8>);

impl Writer {
    /// Where the next value will start.
    #[inline]
    pub(in crate::save) fn position(&self) -> usize {
        self.0.len()
    }

    /// An unsigned LEB128 number.
    #[inline]
    pub(in crate::save) fn number(&mut self, number: u64) {
        match number {
            ..0x80 => self.0.push(number as u8),
            0x80..0x4000 => self
                .0
                .extend_from_slice(&[number as u8 | 0x80, (number >> 7) as u8]),
            _ => self.long_number(number),
        }
    }

    /// Opens gaps in the bits of one word, which is quicker than a byte at a time.
    fn long_number(&mut self, number: u64) {
        let word = number & 0x0fff_ffff | (number & 0x00ff_ffff_f000_0000) << 4;
        let word = word & 0x0000_3fff_0000_3fff | (word & 0x0fff_c000_0fff_c000) << 2;
        let word = word & 0x007f_007f_007f_007f | (word & 0x3f80_3f80_3f80_3f80) << 1;
        const MORE: u64 = 0x8080_8080_8080_8080;
        if number >> 56 != 0 {
            self.0.extend_from_slice(&(word | MORE).to_le_bytes());
            return self.number(number >> 56);
        }
        let last = word.ilog2() / 8;
        let end = self.0.len() + last as usize + 1;
        self.0
            .extend_from_slice(&(word | MORE & ((1 << (8 * last)) - 1)).to_le_bytes());
        self.0.truncate(end);
    }

    pub(in crate::save) fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.0.extend_from_slice(text.as_bytes());
    }

    #[inline]
    pub(super) fn unsigned(&mut self, number: u64) {
        match number {
            ..0x80 => self.0.extend_from_slice(&[UNSIGNED, number as u8]),
            0x80..0x4000 => {
                self.0
                    .extend_from_slice(&[UNSIGNED, number as u8 | 0x80, (number >> 7) as u8])
            }
            _ => {
                self.0.push(UNSIGNED);
                self.long_number(number);
            }
        }
    }

    #[inline]
    pub(in crate::save) fn name(&mut self, shape: u32) {
        self.0.push(NAME);
        self.number(shape.into());
    }

    /// Appends a value that has no parts.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::save) fn push(&mut self, node: Node<'_>) {
        match node {
            Node::Null => self.0.push(NULL),
            Node::Bool(value) => self.0.push(if value { TRUE } else { FALSE }),
            Node::Unsigned(number) => self.wide(UNSIGNED, number),
            Node::Negative(number) => self.wide(NEGATIVE, (!number).cast_unsigned()),
            Node::F32(number) => self.fixed(F32, &number.to_le_bytes()),
            Node::F64(number) => self.fixed(F64, &number.to_le_bytes()),
            Node::Char(character) => self.wide(CHAR, character.into()),
            Node::String(text) => self.delimited(STRING, text.as_bytes()),
            Node::Bytes(bytes) => self.delimited(BYTES, bytes),
            Node::Some(_) | Node::List(_) | Node::Map(_) => unreachable!("it has parts"),
        }
    }

    /// Appends any value with its names spelt out.
    pub(in crate::save) fn expand<'a>(
        &mut self,
        node: Node<'a>,
        shapes: &'a Shapes<'a>,
    ) -> Result<(), ValueError> {
        let mut starts = Vec::new();
        walk(node, shapes, |event| match event {
            Event::Leaf(leaf) => self.push(leaf),
            Event::Open => starts.push(self.open()),
            Event::Close(tag) => self.close(tag, starts.pop().expect("it was opened")),
        })
    }

    /// Leaves room for the usual header of a container, and says where its contents start.
    #[inline]
    pub(in crate::save) fn open(&mut self) -> usize {
        self.0.extend_from_slice(&[0, 0]);
        self.position()
    }

    /// Writes the header that [`open`](Self::open) left room for.
    #[inline]
    pub(in crate::save) fn close(&mut self, tag: u8, start: usize) {
        match self.0.len() - start {
            length @ ..0x80 => self.0[start - 2..start].copy_from_slice(&[tag, length as u8]),
            _ => self.close_long(tag, None, start),
        }
    }

    #[inline]
    pub(in crate::save) fn close_record(&mut self, shape: u32, start: usize) {
        match u8::try_from(shape + u32::from(FIRST_SHAPE)) {
            Ok(tag) => self.close(tag, start),
            Err(_) => self.close_long(RECORD, Some(shape), start),
        }
    }

    /// Leaves room for three records, of which each is all that the one before holds.
    #[inline]
    pub(in crate::save) fn open_three(&mut self) -> usize {
        self.0.extend_from_slice(&[0; 6]);
        self.position()
    }

    /// Writes the headers that [`open_three`](Self::open_three) left room for, outermost first.
    #[inline]
    pub(in crate::save) fn close_three(&mut self, shapes: [u32; 3], start: usize) {
        let (length, [a, b, c]) = (
            self.0.len() - start,
            shapes.map(|it| it + u32::from(FIRST_SHAPE)),
        );
        if length < 0x7c && (a | b | c) <= 0xff {
            let length = length as u8;
            self.0[start - 6..start].copy_from_slice(&[
                a as u8,
                length + 4,
                b as u8,
                length + 2,
                c as u8,
                length,
            ]);
        } else {
            (0..3).for_each(|nth| self.close_record(shapes[2 - nth], start - 2 * nth));
        }
    }

    #[cold]
    fn close_long(&mut self, tag: u8, shape: Option<u32>, start: usize) {
        let mut header = Self(alloc::vec![tag]);
        shape.inspect(|&shape| header.number(shape.into()));
        header.number((self.0.len() - start) as u64);
        self.0.splice(start - 2..start, header.0);
    }

    /// Makes a `Some` of the value at `start`.
    #[inline]
    pub(super) fn close_some(&mut self, start: usize) {
        if matches!(self.0.get(start), Some(&(NULL | SOME))) {
            self.enclose(SOME, start);
        }
    }

    /// Sorts what was written from `start` on, in groups of `width` values, by its bytes.
    pub(super) fn sort(&mut self, start: usize, width: usize) -> Result<(), ValueError> {
        let written = self.0.split_off(start);
        let mut items = Items(&written);
        let mut groups = Vec::new();
        while !items.is_empty() {
            let before = items.0;
            for _ in 0..width {
                items.value()?;
            }
            groups.push(&before[..before.len() - items.0.len()]);
        }
        groups.sort_unstable();
        for group in groups {
            self.0.extend_from_slice(group);
        }
        Ok(())
    }

    pub(in crate::save) fn prepend(&mut self, front: &[u8]) {
        let length = self.0.len();
        self.0.extend_from_slice(front);
        self.0.copy_within(..length, front.len());
        self.0[..front.len()].copy_from_slice(front);
    }

    /// Puts a header before the values from `start` on, where no room was left.
    pub(in crate::save) fn enclose(&mut self, tag: u8, start: usize) {
        let end = self.0.len();
        self.0.push(tag);
        self.number((end - start) as u64);
        let header = self.0.len() - end;
        self.0[start..].rotate_right(header);
    }

    #[inline]
    fn fixed(&mut self, tag: u8, bytes: &[u8]) {
        self.0.push(tag);
        self.0.extend_from_slice(bytes);
    }

    fn delimited(&mut self, tag: u8, bytes: &[u8]) {
        self.0.push(tag);
        self.number(bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }

    fn wide(&mut self, tag: u8, mut number: u128) {
        self.0.push(tag);
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_of_any_width_is_written_as_leb128_and_read_back() {
        for number in
            (0..64).flat_map(|bits| [1 << bits, u64::MAX >> bits, 0x9e37_79b9_7f4a_7c15 >> bits])
        {
            let (mut quick, mut plain) = (Writer::default(), Writer::default());
            quick.unsigned(number);
            plain.wide(UNSIGNED, number.into());
            assert_eq!(quick.0, plain.0);
            let read = super::super::Raw::whole(&quick.0).unwrap().unsigned();
            assert_eq!(read, Some(number).filter(|it| it >> 63 == 0));
            for after in [0, 8] {
                plain.0.resize(quick.0.len() + after, 0xff);
                let mut items = Items(&plain.0[1..]);
                assert_eq!((items.number().ok(), items.0.len()), (Some(number), after));
            }
        }
    }
}
