//! The bytes of a value. They are part of the formats, and may never change.
//!
//! A value is a tag and then its payload. Whatever has no fixed size is led by its length in bytes,
//! so it can be skipped unread, and no length can claim more than the input holds.

use alloc::vec::Vec;

use super::{Raw, Read, ValueError};

pub(super) const NULL: u8 = 0;
pub(super) const FALSE: u8 = 1;
pub(super) const TRUE: u8 = 2;
pub(super) const UNSIGNED: u8 = 3;
pub(super) const NEGATIVE: u8 = 4;
pub(super) const F32: u8 = 5;
pub(super) const F64: u8 = 6;
pub(super) const CHAR: u8 = 7;
pub(super) const STRING: u8 = 8;
pub(super) const BYTES: u8 = 9;
pub(in crate::save) const SOME: u8 = 10;
pub(in crate::save) const LIST: u8 = 11;
pub(in crate::save) const MAP: u8 = 12;
/// From format 2 on: a string that is the one name of a shape.
pub(super) const NAME: u8 = 13;
/// A map whose keys are the names of a shape.
pub(super) const RECORD: u8 = 14;
/// This tag and those above it are records of the shapes from 0 on.
pub(super) const FIRST_SHAPE: u8 = 15;

/// A name is written once and may be used any number of times, so a long one could swell a save.
const MAX_NAME: usize = 1024;

pub(in crate::save) fn short(name: &str) -> Read<&str> {
    match name.len() {
        ..=MAX_NAME => Ok(name),
        _ => Err(ValueError::damage(format_args!(
            "a name has over {MAX_NAME} bytes: `{name}`"
        ))),
    }
}

/// Bytes that are yet to be read: the values of a list, or the body of a save.
#[derive(Clone, Copy, Default)]
pub(in crate::save) struct Items<'a>(pub(in crate::save) &'a [u8]);

impl<'a> Items<'a> {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(in crate::save) fn end(self) -> Read<()> {
        match self.0 {
            [] => Ok(()),
            _ => Err(malformed("there are bytes after its end")),
        }
    }

    #[inline]
    pub(in crate::save) fn next(&mut self) -> Read<Option<Raw<'a>>> {
        if self.is_empty() {
            return Ok(None);
        }
        self.value().map(Some)
    }

    pub(super) fn count(mut self) -> Read<usize> {
        let mut count = 0;
        while self.next()?.is_some() {
            count += 1;
        }
        Ok(count)
    }

    /// Splits off a value that must be there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::save) fn value(&mut self) -> Read<Raw<'a>> {
        let length = match *self.0 {
            [FIRST_SHAPE..=u8::MAX, short @ ..0x80, ..] => 2 + usize::from(short),
            [UNSIGNED, ..0x80, ..] => 2,
            [UNSIGNED, _, ..0x80, ..] => 3,
            [NULL, ..] => 1,
            _ => self.extent()?,
        };
        self.take(length).map(Raw)
    }

    fn extent(self) -> Read<usize> {
        Ok(match *self.0 {
            [STRING..=MAP, short @ ..0x80, ..] => 2 + usize::from(short),
            [NULL | FALSE | TRUE, ..] => 1,
            [UNSIGNED | NEGATIVE | CHAR | NAME, ref digits @ ..] => {
                let last = digits.iter().position(|&byte| byte < 0x80);
                2 + last.ok_or_else(cut_short)?
            }
            [F32, ..] => 5,
            [F64, ..] => 9,
            _ => self.long_extent()?,
        })
    }

    #[cold]
    fn long_extent(&self) -> Read<usize> {
        let mut rest = *self;
        if rest.array()? == [RECORD] {
            rest.number::<usize>()?;
        }
        rest.delimited()?;
        Ok(self.0.len() - rest.0.len())
    }

    #[inline]
    pub(in crate::save) fn take(&mut self, length: usize) -> Read<&'a [u8]> {
        let (head, rest) = self.0.split_at_checked(length).ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(head)
    }

    #[inline]
    pub(in crate::save) fn array<const N: usize>(&mut self) -> Read<[u8; N]> {
        let (head, rest) = self.0.split_first_chunk().ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(*head)
    }

    pub(super) fn delimited(&mut self) -> Read<&'a [u8]> {
        let length = self.number()?;
        self.take(length)
    }

    pub(in crate::save) fn text(&mut self) -> Read<&'a str> {
        str::from_utf8(self.delimited()?).map_err(|_| malformed("a string is not UTF-8"))
    }

    pub(in crate::save) fn name(&mut self) -> Read<&'a str> {
        short(self.text()?)
    }

    /// A count and so many items, each of which takes a byte or more.
    pub(in crate::save) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Read<T>,
    ) -> Read<Vec<T>> {
        (0..self.number::<usize>()?).map(|_| item(self)).collect()
    }

    /// Passes over so many numbers.
    #[inline]
    pub(in crate::save) fn skip_numbers(&mut self, mut count: usize) -> Read<()> {
        while count > 0 {
            count -= usize::from(self.array::<1>()?[0] < 0x80);
        }
        Ok(())
    }

    /// An unsigned LEB128 number.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::save) fn number<T: TryFrom<u64>>(&mut self) -> Read<T> {
        let number;
        (number, self.0) = match self.0 {
            [low @ ..0x80, rest @ ..] => (u64::from(*low), rest),
            [low, high @ ..0x80, rest @ ..] => {
                (u64::from(low & 0x7f) | u64::from(*high) << 7, rest)
            }
            _ => self.long_number()?,
        };
        T::try_from(number).map_err(|_| too_large())
    }

    /// Reads up to eight bytes as one word, and closes the gaps between their bits.
    fn long_number(mut self) -> Read<(u64, &'a [u8])> {
        let word = self
            .0
            .first_chunk()
            .map_or(u64::MAX, |bytes| u64::from_le_bytes(*bytes));
        let ends = !word & 0x8080_8080_8080_8080;
        if ends != 0 {
            let word = word & (ends ^ (ends - 1));
            let word = word & 0x007f_007f_007f_007f | (word & 0x7f00_7f00_7f00_7f00) >> 1;
            let word = word & 0x0000_3fff_0000_3fff | (word & 0x3fff_0000_3fff_0000) >> 2;
            let word = word & 0x0fff_ffff | (word & 0x0fff_ffff_0000_0000) >> 4;
            return Ok((word, &self.0[ends.trailing_zeros() as usize / 8 + 1..]));
        }
        let number = u64::try_from(self.wide()?).map_err(|_| too_large())?;
        Ok((number, self.0))
    }

    pub(super) fn wide(&mut self) -> Read<u128> {
        let (mut number, mut shift) = (0, 0);
        loop {
            let [byte] = self.array()?;
            let bits = u128::from(byte & 0x7f);
            if shift >= u128::BITS || bits.leading_zeros() < shift {
                return Err(too_large());
            }
            number |= bits << shift;
            if byte < 0x80 {
                return Ok(number);
            }
            shift += 7;
        }
    }
}

#[cold]
pub(super) fn too_large() -> ValueError {
    malformed("a number or length is too large")
}

#[cold]
fn cut_short() -> ValueError {
    malformed("a value is cut short")
}

#[cold]
pub(in crate::save) fn malformed(why: &str) -> ValueError {
    ValueError::damage(format_args!("the encoding is broken: {why}"))
}
