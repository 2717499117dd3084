//! The bytes of a value. They are part of the formats, and may never change.
//!
//! A value is a tag and then its payload. Whatever has no fixed size is led by its length in bytes,
//! so it can be skipped unread, and no length can claim more than the input holds.

use alloc::vec::Vec;

use super::{Read, ValueError};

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

/// The lists of names that a save's records share.
#[derive(Default)]
pub struct Shapes<'a>(Vec<Vec<&'a str>>);

impl<'a> Shapes<'a> {
    pub(in crate::save) const NONE: &'static Shapes<'static> = &Shapes(Vec::new());

    pub(in crate::save) fn read(from: &mut Items<'a>) -> Read<Self> {
        let names = from.list(Items::name)?;
        let name = |from: &mut Items<'a>| {
            let name = names.get(from.number::<usize>()?).copied();
            name.ok_or_else(|| malformed("a name is not listed"))
        };
        from.list(|from| from.list(name)).map(Self)
    }

    pub(in crate::save) fn longest_name(&self) -> usize {
        self.0
            .iter()
            .flatten()
            .map(|name| name.len())
            .max()
            .unwrap_or(0)
    }

    #[inline]
    fn get(&self, number: usize) -> Read<&[&'a str]> {
        match self.0.get(number) {
            Some(names) => Ok(names),
            None => Err(malformed("a shape is not listed")),
        }
    }

    /// The one name of a shape.
    #[inline]
    fn name(&self, number: usize) -> Read<&'a str> {
        match self.get(number)? {
            &[name] => Ok(name),
            _ => Err(malformed("a shape is used as a name")),
        }
    }
}

/// The bytes of exactly one value, of which only the extent has been checked.
#[derive(Clone, Copy)]
pub(in crate::save) struct Raw<'a>(&'a [u8]);

/// The outermost layer of a value.
#[derive(Clone, Copy)]
pub(in crate::save) enum Node<'a> {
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
    Some(Raw<'a>),
    List(Items<'a>),
    /// Also a struct, and a variant with its name as the only key.
    Map(Entries<'a>),
}

impl Node<'_> {
    pub(super) fn signed(number: i128) -> Self {
        u128::try_from(number).map_or(Self::Negative(number), Self::Unsigned)
    }
}

impl<'a> Raw<'a> {
    /// Stands for a value that a save lacks. It fits no type.
    pub(in crate::save) const MISSING: Self = Self(&[]);
    pub(in crate::save) const NULL: Self = Self(&[NULL]);

    /// Malformed on purpose: the error from reading it says what the type [wanted](super::Want).
    pub(in crate::save) const HOLE: Self = Self(&[SOME, 0]);

    /// `{"captures": {}, "at": null}`: an `until!` with no clones.
    pub(in crate::save) const CONDITION: Self = Self(b"\x0c\x11\x08\x08captures\x0c\0\x08\x02at\0");

    pub(in crate::save) fn whole(bytes: &'a [u8]) -> Read<Self> {
        let mut items = Items(bytes);
        let value = items.value()?;
        items.end().map(|()| value)
    }

    pub(in crate::save) fn bytes(self) -> &'a [u8] {
        self.0
    }

    pub(in crate::save) fn is_missing(self) -> bool {
        self.0.is_empty()
    }

    pub(in crate::save) fn is_hole(self) -> bool {
        self.0 == Self::HOLE.0
    }

    #[inline]
    pub(in crate::save) fn is_null(self) -> bool {
        matches!(self.0, [NULL])
    }

    /// Tells it from an equal value elsewhere in the same save.
    #[inline]
    pub(in crate::save) fn address(self) -> usize {
        self.0.as_ptr().addr()
    }

    /// Its entries, if it is a map.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::save) fn entries(self, shapes: &'a Shapes<'a>) -> Read<Option<Entries<'a>>> {
        match *self.0 {
            [tag @ FIRST_SHAPE..=u8::MAX, ..0x80, ref values @ ..] => Ok(Some(Entries {
                names: shapes.get((tag - FIRST_SHAPE).into())?,
                items: Items(values),
            })),
            _ => match self.node(shapes)? {
                Node::Map(entries) => Ok(Some(entries)),
                _ => Ok(None),
            },
        }
    }

    /// Its name and what it holds, if it has the form of a variant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::save) fn variant(
        self,
        shapes: &'a Shapes<'a>,
    ) -> Read<Option<(&'a str, Option<Self>)>> {
        if let [tag @ FIRST_SHAPE..=u8::MAX, ..0x80, ref held @ ..] = *self.0
            && let &[name] = shapes.get((tag - FIRST_SHAPE).into())?
            && Items(held).value()?.0.len() == held.len()
        {
            return Ok(Some((name, Some(Self(held)))));
        }
        self.other_variant(shapes)
    }

    fn other_variant(self, shapes: &'a Shapes<'a>) -> Read<Option<(&'a str, Option<Self>)>> {
        let Some(mut entries) = self.entries(shapes)? else {
            return match self.node(shapes)? {
                Node::String(name) => Ok(Some((name, None))),
                _ => Ok(None),
            };
        };
        Ok(match entries.next()? {
            Some((key, value)) if entries.is_empty() => {
                key.name(shapes)?.map(|name| (name, Some(value)))
            }
            _ => None,
        })
    }

    /// The value under the key `name`, if it is a map that has one.
    pub(in crate::save) fn field(self, name: &str, shapes: &'a Shapes<'a>) -> Read<Option<Self>> {
        match self.entries(shapes)? {
            Some(entries) => entries.find(name, shapes),
            None => Ok(None),
        }
    }

    /// Its outermost layer. Small numbers are most of a save.
    #[inline]
    pub(in crate::save) fn node(self, shapes: &'a Shapes<'a>) -> Read<Node<'a>> {
        match *self.0 {
            [UNSIGNED, small @ ..0x80] => Ok(Node::Unsigned(small.into())),
            [NULL] => Ok(Node::Null),
            _ => self.other_node(shapes),
        }
    }

    fn other_node(self, shapes: &'a Shapes<'a>) -> Read<Node<'a>> {
        if self.is_missing() {
            return Err(ValueError::missing());
        }
        let mut from = Items(self.0);
        let [tag] = from.array()?;
        let record = |names, mut from: Items<'a>| {
            let items = Items(from.delimited()?);
            Ok(Node::Map(Entries { names, items }))
        };
        Ok(match tag {
            NULL => Node::Null,
            FALSE => Node::Bool(false),
            TRUE => Node::Bool(true),
            UNSIGNED => Node::Unsigned(from.wide()?),
            NEGATIVE => Node::Negative(!i128::try_from(from.wide()?).map_err(|_| too_large())?),
            F32 => Node::F32(f32::from_le_bytes(from.array()?)),
            F64 => Node::F64(f64::from_le_bytes(from.array()?)),
            CHAR => Node::Char(
                char::from_u32(from.number()?).ok_or_else(|| malformed("a `char` is invalid"))?,
            ),
            STRING => Node::String(from.text()?),
            BYTES => Node::Bytes(from.delimited()?),
            SOME => Node::Some(Self::whole(from.delimited()?)?),
            LIST => Node::List(Items(from.delimited()?)),
            MAP => return record(&[], from),
            NAME => Node::String(shapes.name(from.number()?)?),
            RECORD => return record(shapes.get(from.number()?)?, from),
            FIRST_SHAPE.. => return record(shapes.get((tag - FIRST_SHAPE).into())?, from),
        })
    }
}

/// The key of an entry.
#[derive(Clone, Copy)]
pub(in crate::save) enum Key<'a> {
    Field(&'a str),
    Value(Raw<'a>),
}

impl<'a> Key<'a> {
    pub(in crate::save) fn node(self, shapes: &'a Shapes<'a>) -> Read<Node<'a>> {
        match self {
            Self::Field(name) => Ok(Node::String(name)),
            Self::Value(raw) => raw.node(shapes),
        }
    }

    #[inline]
    pub(in crate::save) fn name(self, shapes: &'a Shapes<'a>) -> Read<Option<&'a str>> {
        match self {
            Self::Field(name) => Ok(Some(name)),
            Self::Value(raw) => match raw.node(shapes)? {
                Node::String(name) => Ok(Some(name)),
                _ => Ok(None),
            },
        }
    }
}

/// The entries of a map that are yet to be read: a value for each name, then keys and values in turn.
#[derive(Clone, Copy, Default)]
pub(in crate::save) struct Entries<'a> {
    names: &'a [&'a str],
    items: Items<'a>,
}

impl<'a> Entries<'a> {
    #[inline]
    pub(in crate::save) fn is_empty(&self) -> bool {
        self.names.is_empty() && self.items.is_empty()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::save) fn next(&mut self) -> Read<Option<(Key<'a>, Raw<'a>)>> {
        let key = match self.names {
            [name, rest @ ..] => {
                self.names = rest;
                Key::Field(name)
            }
            [] if self.items.is_empty() => return Ok(None),
            [] => Key::Value(self.items.value()?),
        };
        Ok(Some((key, self.items.value()?)))
    }

    pub(super) fn count(mut self) -> Read<usize> {
        let mut count = 0;
        while self.next()?.is_some() {
            count += 1;
        }
        Ok(count)
    }

    /// Whether its keys are just `names`, in that order.
    #[inline]
    pub(in crate::save) fn has_keys(
        mut self,
        names: &[&str],
        shapes: &'a Shapes<'a>,
    ) -> Read<bool> {
        if !self.names.is_empty() {
            return Ok(self.names == names);
        }
        for name in names {
            match self.next()? {
                Some((key, _)) if key.name(shapes)? == Some(name) => {}
                _ => return Ok(false),
            }
        }
        Ok(self.is_empty())
    }

    pub(in crate::save) fn find(
        mut self,
        name: &str,
        shapes: &'a Shapes<'a>,
    ) -> Read<Option<Raw<'a>>> {
        while let Some((key, value)) = self.next()? {
            if key.name(shapes)? == Some(name) {
                return Ok(Some(value));
            }
        }
        Ok(None)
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
    fn take(&mut self, length: usize) -> Read<&'a [u8]> {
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

    fn delimited(&mut self) -> Read<&'a [u8]> {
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

    fn long_number(mut self) -> Read<(u64, &'a [u8])> {
        let mut number = 0;
        for (nth, &byte) in self.0.first_chunk::<9>().into_iter().flatten().enumerate() {
            number |= u64::from(byte & 0x7f) << (7 * nth);
            if byte < 0x80 {
                return Ok((number, &self.0[nth + 1..]));
            }
        }
        let number = u64::try_from(self.wide()?).map_err(|_| too_large())?;
        Ok((number, self.0))
    }

    fn wide(&mut self) -> Read<u128> {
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
fn too_large() -> ValueError {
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
