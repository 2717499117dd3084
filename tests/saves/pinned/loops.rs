//! A script for each cursor and adapter that a `for` loop keeps its place with.

use std::collections::VecDeque;

use coroutine_core::prelude::*;
use smallvec::SmallVec;

use super::script::{World, scripts};

/// The item is used after the yield, so the state also shows whether it is held or read again.
macro_rules! loops {
    ($($name:ident: $list:pat_param = $start:expr => $items:expr;)* + $($other:ident),*) => {
        $(
            #[co::coroutine]
            #[derive(Clone, Serialize, Deserialize)]
            fn $name(#[world] world: &mut World) {
                let $list = $start;
                for item in $items {
                    yield_!();
                    world.note((stringify!($name), item));
                }
            }
        )*

        scripts! { $($name(),)* $($other(),)* }
    };
}

loops! {
    range: end = 2 => 0..end;
    inclusive: end = u8::MAX => 254..=end;
    letters: end = 'b' => 'a'..=end;
    reversed: end = 1 => (-1..end).rev();
    stepped: end = 7 => (1..=end).step_by(3);
    reversed_then_stepped: end = 6 => (0..end).rev().step_by(3);
    stepped_then_reversed: end = 6 => (0..end).step_by(3).rev();
    numbered_backwards: end = 7 => (5..end).enumerate().rev();
    held_range: range = 3..5 => range;
    owned_vec: list = vec![1, 2, 3] => list;
    owned_array: list = [1, 2, 3] => list.into_iter().rev().enumerate();
    owned_deque: list = VecDeque::from([1, 2]) => list;
    owned_small_vec: list = SmallVec::from_buf([1, 2]) => list;
    array_literal: last = 2 => [1, last];
    borrowed: list = vec![1, 2] => &list;
    borrowed_mutably: mut list = [1, 2] => &mut list;
    borrowed_and_numbered: mut list = SmallVec::from_buf([1, 2]) => list.iter_mut().enumerate();
    copied_backwards: list = VecDeque::from([1, 2]) => list.iter().rev().copied();
    cloned: list = Box::<[String]>::from(["a".into(), "b".into()]) => list.iter().cloned();
    borrowed_temporary: last = 2 => Vec::from([1, last]).iter();
    generated: source = digits() => source;
    + nameless, destructured, nested, own_iterator
}

#[co::generator(yields = u8)]
#[derive(Clone, Serialize, Deserialize)]
fn digits() {
    for digit in 0..2 {
        yield_!(digit);
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn nameless(#[world] world: &mut World) {
    for _ in 0..2 {
        for _ in 5..7 {
            yield_!();
            world.note("nameless");
        }
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn destructured(#[world] world: &mut World) {
    let mut pairs = [(1, 2), (3, 4)];
    for (index, (left, right)) in pairs.iter_mut().enumerate() {
        yield_!();
        *left += *right + index;
    }
    world.note(("destructured", pairs));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn nested(#[world] world: &mut World) {
    let rows = vec![vec![1], vec![2, 3]];
    for row in &rows {
        for cell in row {
            yield_!();
            world.note(("nested", row.len(), cell));
        }
    }
}

/// Has an `iter` that is not a list's, whose iterator is therefore held whole.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Fuse(u8);

impl Fuse {
    fn iter(&self) -> Self {
        self.clone()
    }
}

impl Iterator for Fuse {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0)
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn own_iterator(#[world] world: &mut World) {
    let fuse = Fuse(2);
    for spark in fuse.iter() {
        yield_!();
        world.note(("own_iterator", spark));
    }
}
