//! The bytes of a value. They are part of format version 1, and may never change.
//!
//! A value is a tag and then its payload. Whatever has no fixed size is led by its length in bytes,
//! so it can be skipped unread, and no length can claim more than the input holds.

use alloc::vec::Vec;

use super::ValueError;

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const UNSIGNED: u8 = 3;
const NEGATIVE: u8 = 4;
const F32: u8 = 5;
const F64: u8 = 6;
const CHAR: u8 = 7;
const STRING: u8 = 8;
const BYTES: u8 = 9;
const SOME: u8 = 10;
const LIST: u8 = 11;
const MAP: u8 = 12;

/// The outermost layer of a value.
#[derive(Clone, Copy)]
pub(super) enum Node<'a> {
    /// `None`, `()` or a unit struct.
    Null,
    Bool(bool),
    Unsigned(u128),
    Negative(i128),
    F32(f32),
    F64(f64),
    Char(char),
    /// Also a unit variant.
    String(&'a str),
    Bytes(&'a [u8]),
    /// A `Some` of a `Null` or of another of these. Any other `Some` is just what it holds.
    Some(&'a [u8]),
    List(Items<'a>),
    /// Keys and values in turn. Also a struct, and a variant with its name as the only key.
    Map(Items<'a>),
}

impl<'a> Node<'a> {
    pub(super) fn signed(number: i128) -> Self {
        u128::try_from(number).map_or(Self::Negative(number), Self::Unsigned)
    }

    /// Reads bytes that hold exactly one value.
    pub(super) fn whole(bytes: &'a [u8]) -> Result<Self, ValueError> {
        let mut items = Items(bytes);
        let node = items.node()?;
        if items.is_empty() {
            Ok(node)
        } else {
            Err(malformed("there are bytes after its end"))
        }
    }
}

/// The values of a list or map that are yet to be read.
#[derive(Clone, Copy)]
pub(super) struct Items<'a>(&'a [u8]);

impl<'a> Items<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn next(&mut self) -> Result<Option<Node<'a>>, ValueError> {
        if self.is_empty() {
            return Ok(None);
        }
        self.node().map(Some)
    }

    pub(super) fn next_entry(&mut self) -> Result<Option<(Node<'a>, Node<'a>)>, ValueError> {
        if self.is_empty() {
            return Ok(None);
        }
        Ok(Some((self.node()?, self.node()?)))
    }

    pub(super) fn count(mut self) -> Result<usize, ValueError> {
        let mut count = 0;
        while self.next()?.is_some() {
            count += 1;
        }
        Ok(count)
    }

    /// Reads a value that must be there.
    pub(super) fn node(&mut self) -> Result<Node<'a>, ValueError> {
        let [tag] = self.array()?;
        Ok(match tag {
            NULL => Node::Null,
            FALSE => Node::Bool(false),
            TRUE => Node::Bool(true),
            UNSIGNED => Node::Unsigned(self.varint()?),
            NEGATIVE => Node::Negative(!self.varint::<i128>()?),
            F32 => Node::F32(f32::from_le_bytes(self.array()?)),
            F64 => Node::F64(f64::from_le_bytes(self.array()?)),
            CHAR => Node::Char(
                char::from_u32(self.varint()?).ok_or_else(|| malformed("a `char` is invalid"))?,
            ),
            STRING => Node::String(
                str::from_utf8(self.delimited()?)
                    .map_err(|_| malformed("a string is not UTF-8"))?,
            ),
            BYTES => Node::Bytes(self.delimited()?),
            SOME => Node::Some(self.delimited()?),
            LIST => Node::List(Items(self.delimited()?)),
            MAP => Node::Map(Items(self.delimited()?)),
            _ => return Err(malformed("a value is of no known kind")),
        })
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], ValueError> {
        let (head, rest) = self.0.split_first_chunk().ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(*head)
    }

    fn delimited(&mut self) -> Result<&'a [u8], ValueError> {
        let length = self.varint()?;
        let (head, rest) = self.0.split_at_checked(length).ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(head)
    }

    fn varint<T: TryFrom<u128>>(&mut self) -> Result<T, ValueError> {
        let too_large = || malformed("a number or length is too large");
        let mut number = 0;
        let mut shift = 0;
        loop {
            let [byte] = self.array()?;
            let bits = u128::from(byte & 0x7f);
            if shift >= u128::BITS || bits.leading_zeros() < shift {
                return Err(too_large());
            }
            number |= bits << shift;
            if byte < 0x80 {
                return T::try_from(number).map_err(|_| too_large());
            }
            shift += 7;
        }
    }
}

fn cut_short() -> ValueError {
    malformed("a value is cut short")
}

fn malformed(why: &str) -> ValueError {
    ValueError::new(format_args!("the encoding is broken: {why}"))
}

/// Appends values. A container's contents are written first, and then given their header.
#[derive(Default)]
pub(super) struct Writer(Vec<u8>, u16);

impl Writer {
    /// Notes that something is written at `depth`.
    pub(super) fn reach(&mut self, depth: u16) {
        self.1 = self.1.max(depth);
    }

    pub(super) fn deepest(&self) -> u16 {
        self.1
    }

    /// Takes a number off the end.
    pub(super) fn pop_u16(&mut self) -> Option<u16> {
        let (high, low) = (self.0.pop()?, self.0.pop()?);
        Some(u16::from_le_bytes([low, high]))
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.0
    }

    /// Where the next value will start.
    pub(super) fn position(&self) -> usize {
        self.0.len()
    }

    pub(super) fn push(&mut self, node: Node<'_>) {
        match node {
            Node::Null => self.0.push(NULL),
            Node::Bool(value) => self.0.push(if value { TRUE } else { FALSE }),
            Node::Unsigned(number) => self.header(UNSIGNED, number),
            Node::Negative(number) => self.header(NEGATIVE, (!number).cast_unsigned()),
            Node::F32(number) => self.fixed(F32, &number.to_le_bytes()),
            Node::F64(number) => self.fixed(F64, &number.to_le_bytes()),
            Node::Char(character) => self.header(CHAR, character.into()),
            Node::String(text) => self.delimited(STRING, text.as_bytes()),
            Node::Bytes(bytes) => self.delimited(BYTES, bytes),
            Node::Some(bytes) => self.delimited(SOME, bytes),
            Node::List(items) => self.delimited(LIST, items.0),
            Node::Map(items) => self.delimited(MAP, items.0),
        }
    }

    /// Makes a list of the values from `start` on.
    pub(super) fn close_list(&mut self, start: usize) {
        self.enclose(LIST, start);
    }

    /// Makes a map of the keys and values from `start` on.
    pub(super) fn close_map(&mut self, start: usize) {
        self.enclose(MAP, start);
    }

    /// Makes a `Some` of the value at `start`.
    pub(super) fn close_some(&mut self, start: usize) {
        if matches!(self.0.get(start), Some(&(NULL | SOME))) {
            self.enclose(SOME, start);
        }
    }

    /// Replaces the byte string at `start` with the value that it encodes.
    pub(super) fn unwrap_bytes(&mut self, start: usize) -> Result<(), ValueError> {
        if let Node::Bytes(bytes) = Node::whole(&self.0[start..])? {
            let header = start..self.0.len() - bytes.len();
            self.0.drain(header);
        }
        Ok(())
    }

    /// Sorts what was written from `start` on, in groups of `width` values, by its bytes.
    pub(super) fn sort(&mut self, start: usize, width: usize) -> Result<(), ValueError> {
        let written = self.0.split_off(start);
        let mut items = Items(&written);
        let mut groups = Vec::new();
        while !items.is_empty() {
            let before = items.0;
            for _ in 0..width {
                items.node()?;
            }
            groups.push(&before[..before.len() - items.0.len()]);
        }
        groups.sort_unstable();
        for group in groups {
            self.0.extend_from_slice(group);
        }
        Ok(())
    }

    fn enclose(&mut self, tag: u8, start: usize) {
        let end = self.0.len();
        self.header(tag, (end - start) as u128);
        let header = self.0.len() - end;
        self.0[start..].rotate_right(header);
    }

    fn fixed(&mut self, tag: u8, bytes: &[u8]) {
        self.0.push(tag);
        self.0.extend_from_slice(bytes);
    }

    fn delimited(&mut self, tag: u8, bytes: &[u8]) {
        self.header(tag, bytes.len() as u128);
        self.0.extend_from_slice(bytes);
    }

    fn header(&mut self, tag: u8, mut number: u128) {
        self.0.push(tag);
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }
}
