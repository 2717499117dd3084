//! A value that has not been read yet, and its layers as they are opened one by one.

use alloc::vec::Vec;

use super::encoding::{
    BYTES, CHAR, F32, F64, FALSE, FIRST_SHAPE, Items, LIST, MAP, NAME, NEGATIVE, NULL, RECORD,
    SOME, STRING, TRUE, UNSIGNED, malformed, too_large,
};
use super::{Read, ValueError};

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

    pub(super) fn all(&self) -> impl Iterator<Item = &[&'a str]> {
        self.0.iter().map(Vec::as_slice)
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
pub(in crate::save) struct Raw<'a>(pub(super) &'a [u8]);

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

    /// The tags and the innermost values, if it is three short records of which each is all that the
    /// one before holds. Nearly every machine is.
    #[inline]
    pub(in crate::save) fn three_records(self) -> Option<([u8; 3], Items<'a>)> {
        let [
            a @ FIRST_SHAPE..=u8::MAX,
            ..0x80,
            b @ FIRST_SHAPE..=u8::MAX,
            middle,
            c @ FIRST_SHAPE..=u8::MAX,
            inner,
            ref values @ ..,
        ] = *self.0
        else {
            return None;
        };
        (usize::from(inner) == values.len() && usize::from(middle) == values.len() + 2)
            .then_some(([a, b, c], Items(values)))
    }

    /// The last of [those](Self::three_records).
    pub(in crate::save) fn innermost_of_three(self) -> Self {
        Self(&self.0[4..])
    }

    /// Its value, if it is an integer that is not negative and takes few bytes.
    #[inline]
    pub(in crate::save) fn unsigned(self) -> Option<u64> {
        match *self.0 {
            [UNSIGNED, small] => Some(small.into()),
            [UNSIGNED, low, high] => Some(u64::from(low & 0x7f) | u64::from(high) << 7),
            [UNSIGNED, ref digits @ ..] if digits.len() < 10 => Some(
                digits
                    .iter()
                    .rfold(0, |number, digit| number << 7 | u64::from(digit & 0x7f)),
            ),
            _ => None,
        }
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

    /// The same for several keys, in one pass.
    #[inline]
    pub(in crate::save) fn fields<const N: usize>(
        self,
        names: [&str; N],
        shapes: &'a Shapes<'a>,
    ) -> Read<[Option<Self>; N]> {
        let (mut entries, mut found) = (self.entries(shapes)?.unwrap_or_default(), [None; N]);
        while let Some((key, value)) = entries.next()? {
            let name = key.name(shapes)?;
            if let Some(nth) = names.iter().position(|it| Some(*it) == name) {
                found[nth].get_or_insert(value);
            }
        }
        Ok(found)
    }

    /// Its outermost layer. Small numbers are most of a save.
    #[inline]
    pub(in crate::save) fn node(self, shapes: &'a Shapes<'a>) -> Read<Node<'a>> {
        match *self.0 {
            [UNSIGNED, small @ ..0x80] => Ok(Node::Unsigned(small.into())),
            [NULL] => Ok(Node::Null),
            [LIST, ..0x80, ref items @ ..] => Ok(Node::List(Items(items))),
            [F32, a, b, c, d] => Ok(Node::F32(f32::from_le_bytes([a, b, c, d]))),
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
    pub(super) names: &'a [&'a str],
    pub(super) items: Items<'a>,
}

impl<'a> Entries<'a> {
    #[inline]
    pub(in crate::save) fn new(names: &'a [&'a str], items: Items<'a>) -> Self {
        Self { names, items }
    }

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
