//! Walks over a list, a string and a range.

use alloc::borrow::{Cow, ToOwned};
use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::string::String;
use core::ops;

use super::{End, Fetch, Walk};
use crate::__private::cursor::held;
use crate::__private::cursor::owned::Replace;

/// A standard iterator that skips in constant time, and how many items it has given up at each end.
pub struct Source<I> {
    items: I,
    front: usize,
    back: usize,
}

#[inline(always)]
pub fn source<I>(items: I) -> Source<I> {
    let (front, back) = (0, 0);
    Source { items, front, back }
}

held! {
    /// How many items have been passed at each end of a [`Source`].
    #[derive(Default)]
    pub struct List {
        front: usize,
        back: usize,
    }
}

impl<I: ExactSizeIterator> Walk<Source<I>> for List {
    #[inline]
    fn pass(&mut self, data: &Source<I>, end: End, count: usize) -> usize {
        let passed = count.min(self.remaining(data));
        match end {
            End::Front => self.front += passed,
            End::Back => self.back += passed,
        }
        count - passed
    }

    #[inline]
    fn remaining(&self, data: &Source<I>) -> usize {
        let total = data.front + data.items.len() + data.back;
        total.saturating_sub(self.front).saturating_sub(self.back)
    }
}

impl<'d, I: DoubleEndedIterator, Time> Fetch<'d, Source<I>, Time> for List {
    type Item = I::Item;

    #[inline]
    fn item(&self, data: &'d mut Source<I>, end: End) -> Option<I::Item> {
        let (passed, given) = match end {
            End::Front => (self.front, &mut data.front),
            End::Back => (self.back, &mut data.back),
        };
        let item = at(&mut data.items, end, passed.checked_sub(*given + 1)?)?;
        *given = passed;
        Some(item)
    }
}

/// A reference to a string, whose text may outlive it: that of a `&&'static str`, say.
pub trait AsText<'a>: Copy {
    fn text(self) -> &'a str;
}

macro_rules! texts {
    ($($(#[$attribute:meta])* [$($generics:tt)*] $ty:ty $(where $inner:ty)? = |$it:ident| $text:expr;)*) => {$(
        $(#[$attribute])*
        impl<'a, $($generics)*> AsText<'a> for $ty $(where $inner: AsText<'a>)? {
            #[inline(always)]
            fn text(self) -> &'a str {
                let $it = self;
                $text
            }
        }
    )*};
}

texts! {
    [] &'a str = |it| it;
    [] &'a String = |it| it;
    ['p, T: ?Sized] &&'p T where &'p T = |it| <&T>::text(*it);
    ['p, T: ?Sized] &'p &mut T where &'p T = |it| <&T>::text(&**it);
    ['p, T: ?Sized] &'p Box<T> where &'p T = |it| <&T>::text(&**it);
    ['p, T: ?Sized] &'p Rc<T> where &'p T = |it| <&T>::text(&**it);
    ['p, T: ?Sized + ToOwned] &'p Cow<'_, T> where &'p T = |it| <&T>::text(&**it);
    #[cfg(target_has_atomic = "ptr")]
    ['p, T: ?Sized] &'p alloc::sync::Arc<T> where &'p T = |it| <&T>::text(&**it);
}

/// A borrowed string. The lifetime is that of its pieces.
pub struct Borrowed<'a, T>(T, core::marker::PhantomData<&'a str>);

#[inline(always)]
pub fn borrowed<'a, T>(text: T) -> Borrowed<'a, T> {
    Borrowed(text, core::marker::PhantomData)
}

/// A way to cut a string up.
pub trait Cut<'a> {
    type Item;
    /// Makes the item from an ASCII letter and its offset, if such a letter is a piece by itself.
    const ASCII: Option<fn(char, usize) -> Self::Item> = None;

    /// The length of the piece at one end of `text`. By default a piece is a letter.
    #[inline]
    fn piece(text: &str, end: End) -> Option<usize> {
        (1..5).find(|&length| part(text, end, 0, length).is_some())
    }

    fn item(piece: &'a str, offset: usize) -> Option<Self::Item>;
}

held! {
    /// A place in a string, which is only ever walked from one end.
    #[derive(Default)]
    #[cfg_attr(feature = "serde", serde(bound(deserialize = "C: Default")))]
    pub struct Text<C> {
        /// The bytes from that end to the piece that was passed last, and to the far side of it.
        before: usize,
        after: usize,
        #[cfg_attr(feature = "serde", serde(skip))]
        cut: C,
    }

    #[derive(Default)]
    pub struct Chars;
    #[derive(Default)]
    pub struct CharIndices;
    #[derive(Default)]
    pub struct Lines;
    #[derive(Default)]
    pub struct Words;
}

/// The offset and the text of the bytes `near..far`, counted from one end.
#[inline]
fn part(text: &str, end: End, near: usize, far: usize) -> Option<(usize, &str)> {
    let (start, stop) = match end {
        End::Front => (near, far),
        End::Back => (text.len().checked_sub(far)?, text.len().checked_sub(near)?),
    };
    Some((start, text.get(start..stop)?))
}

/// The item that begins `near` bytes from one end, if it needs no cutting or decoding.
#[inline]
fn ascii<'a, C: Cut<'a>>(text: &str, end: End, near: usize) -> Option<C::Item> {
    let (offset, byte) = at(text.bytes().enumerate(), end, near)?;
    byte.is_ascii().then_some(C::ASCII?(byte.into(), offset))
}

impl<'a, T: AsText<'a>, C: Cut<'a>> Walk<Borrowed<'a, T>> for Text<C> {
    #[inline]
    fn pass(&mut self, data: &Borrowed<'a, T>, end: End, count: usize) -> usize {
        let text = data.0.text();
        for passed in 0..count {
            let cut = || C::piece(part(text, end, self.after, text.len())?.1, end);
            let Some(length) = ascii::<C>(text, end, self.after).map(|_| 1).or_else(cut) else {
                return count - passed;
            };
            (self.before, self.after) = (self.after, self.after + length);
        }
        0
    }
}

impl<'d, 'a, T: AsText<'a>, C: Cut<'a>, Time> Fetch<'d, Borrowed<'a, T>, Time> for Text<C> {
    type Item = C::Item;

    #[inline]
    fn item(&self, data: &'d mut Borrowed<'a, T>, end: End) -> Option<C::Item> {
        let (text, near, far) = (data.0.text(), self.before, self.after);
        let cut = || part(text, end, near, far).and_then(|(offset, it)| C::item(it, offset));
        let quick = ascii::<C>(text, end, near).filter(|_| far == near + 1);
        quick.or_else(cut)
    }
}

#[inline(always)]
fn at<I: DoubleEndedIterator>(mut items: I, end: End, skipped: usize) -> Option<I::Item> {
    match end {
        End::Front => items.nth(skipped),
        End::Back => items.nth_back(skipped),
    }
}

impl Cut<'_> for Chars {
    type Item = char;
    const ASCII: Option<fn(char, usize) -> char> = Some(|letter, _| letter);

    #[inline]
    fn item(piece: &str, _: usize) -> Option<char> {
        piece.chars().next()
    }
}

impl Cut<'_> for CharIndices {
    type Item = (usize, char);
    const ASCII: Option<fn(char, usize) -> Self::Item> = Some(|letter, offset| (offset, letter));

    #[inline]
    fn item(piece: &str, offset: usize) -> Option<(usize, char)> {
        Some((offset, piece.chars().next()?))
    }
}

impl<'a> Cut<'a> for Lines {
    type Item = &'a str;

    fn piece(text: &str, end: End) -> Option<usize> {
        at(text.split_inclusive('\n'), end, 0).map(str::len)
    }

    fn item(piece: &'a str, _: usize) -> Option<&'a str> {
        piece.lines().next()
    }
}

impl<'a> Cut<'a> for Words {
    type Item = &'a str;

    fn piece(text: &str, end: End) -> Option<usize> {
        let from_word = match end {
            End::Front => text.trim_start(),
            End::Back => text.trim_end(),
        };
        Some(text.len() - from_word.len() + at(from_word.split_whitespace(), end, 0)?.len())
    }

    fn item(piece: &'a str, _: usize) -> Option<&'a str> {
        Some(piece.trim())
    }
}

held! {
    /// A range, and the number that was passed last.
    pub struct Numbers<R, T> {
        range: R,
        last: Option<T>,
    }

    /// `start..`
    pub struct Endless<T> {
        start: T,
    }
}

#[inline(always)]
pub fn range<R: Replace + Iterator>(range: R) -> Numbers<R::With, R::Item> {
    let range = range.replace();
    Numbers { range, last: None }
}

#[inline(always)]
pub fn endless<T>(ops::RangeFrom { start }: ops::RangeFrom<T>) -> Numbers<Endless<T>, T> {
    let range = Endless { start };
    Numbers { range, last: None }
}

impl<T: Clone> Walk<()> for Numbers<Endless<T>, T>
where
    ops::RangeFrom<T>: Iterator<Item = T>,
{
    #[inline]
    fn pass(&mut self, (): &(), _: End, count: usize) -> usize {
        if let Some(skipped) = count.checked_sub(1) {
            let mut range = self.range.start.clone()..;
            self.last = range.nth(skipped);
            self.range.start = range.start;
        }
        0
    }

    fn remaining(&self, (): &()) -> usize {
        usize::MAX
    }
}

impl<R: DoubleEndedIterator<Item = T>, T> Walk<()> for Numbers<R, T> {
    #[inline]
    fn pass(&mut self, data: &(), end: End, count: usize) -> usize {
        let passed = count.min(self.remaining(data));
        if let Some(skipped) = passed.checked_sub(1) {
            self.last = at(&mut self.range, end, skipped);
        }
        count - passed
    }

    #[inline]
    fn remaining(&self, (): &()) -> usize {
        self.range.size_hint().1.unwrap_or(usize::MAX)
    }
}

impl<'d, R, T: Clone, Time> Fetch<'d, (), Time> for Numbers<R, T> {
    type Item = T;

    #[inline]
    fn item(&self, (): &'d mut (), _: End) -> Option<T> {
        self.last.clone()
    }
}
