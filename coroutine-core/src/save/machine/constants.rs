//! What a save notes of the constants that a function's yields and loops name, so that a load sees
//! when one has changed.
//!
//! The compiler cannot know a constant's type. It calls a method on `&&&&&&Constant(&NAME)`, and of the
//! implementations below, method resolution takes the first whose bounds hold.

use alloc::format;
use alloc::vec::Vec;
use core::fmt;

use serde::Serialize;

use crate::base::id::Signal;
use crate::save::value::{self, Floats, Items, Shapes, encode};

/// What is noted of one constant.
pub enum Digest {
    /// It plays no part.
    Nothing,
    /// It cannot be looked into.
    Unseen,
    /// Its id.
    Signal(u64),
    /// The id of each.
    Signals(Vec<u64>),
    /// A hash of each item, or `None` for those that cannot be looked into.
    List(Vec<Option<u32>>),
    /// A hash of it, floats aside.
    Value(u32),
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => f.write_str("-"),
            Self::Unseen => f.write_str("?"),
            Self::Signal(id) => write!(f, "s{id:x}"),
            Self::Signals(ids) => {
                let ids: Vec<_> = ids.iter().map(|id| format!("s{id:x}")).collect();
                write!(f, "l{}", ids.join("."))
            }
            Self::Value(hash) => write!(f, "v{hash:x}"),
            Self::List(items) => {
                let item = |item: &Option<u32>| item.map_or("?".into(), |hash| format!("{hash:x}"));
                write!(
                    f,
                    "l{}",
                    items.iter().map(item).collect::<Vec<_>>().join(".")
                )
            }
        }
    }
}

fn hash(data: &impl Serialize, floats: Floats) -> Option<u32> {
    let bytes = encode(data).ok()?;
    let hash = value::Digest::new(Shapes::NONE, floats).next(&mut Items(&bytes));
    hash.ok().map(|hash| hash as u32)
}

/// A constant of a type that the compiler does not know.
pub struct Constant<'a, T: ?Sized>(pub &'a T);

pub trait List {
    type Item;
    /// Whether a loop over it by value takes the items with it.
    const IS_OWNED: bool = false;

    fn items(&self) -> &[Self::Item];
}

impl<T, const N: usize> List for [T; N] {
    type Item = T;
    const IS_OWNED: bool = true;

    fn items(&self) -> &[T] {
        self
    }
}

impl<T, const N: usize> List for &[T; N] {
    type Item = T;

    fn items(&self) -> &[T] {
        *self
    }
}

impl<T> List for &[T] {
    type Item = T;

    fn items(&self) -> &[T] {
        self
    }
}

/// What the compiler may ask of a constant.
pub trait Probed {
    /// Whether a loop over it by value takes the items with it, and so into a save.
    const IS_TAKEN: bool = false;

    /// Of a constant that goes into a yield, or that a loop borrows.
    fn value(&self) -> Digest;

    /// Of a constant in the bounds of a loop.
    fn list(&self) -> Digest {
        match self.value() {
            list @ (Digest::List(_) | Digest::Signals(_)) => list,
            _ => Digest::Nothing,
        }
    }

    /// Of a constant that a loop takes by value.
    fn moved_list(&self) -> Digest {
        if Self::IS_TAKEN {
            Digest::Nothing
        } else {
            self.value()
        }
    }
}

impl Probed for &&&&&Constant<'_, Signal> {
    fn value(&self) -> Digest {
        Digest::Signal(self.0.id())
    }
}

impl<L: List<Item = Signal>> Probed for &&&&Constant<'_, L> {
    const IS_TAKEN: bool = L::IS_OWNED;

    fn value(&self) -> Digest {
        Digest::Signals(self.0.items().iter().map(|it| it.id()).collect())
    }
}

// `Clone` keeps out statics that change as the game runs, such as atomics and locks.
impl<L: List<Item: Serialize + Clone>> Probed for &&&Constant<'_, L> {
    const IS_TAKEN: bool = L::IS_OWNED;

    fn value(&self) -> Digest {
        // Floats are only tuning, except in items that nothing else tells apart.
        let items = self.0.items().iter();
        let mut aside: Vec<_> = items.clone().map(|it| hash(it, Floats::Aside)).collect();
        let mut sorted = aside.clone();
        sorted.sort_unstable();
        for (own, item) in aside.iter_mut().zip(items) {
            if sorted.get(sorted.partition_point(|it| it < own) + 1) == Some(own) {
                *own = hash(item, Floats::Count);
            }
        }
        Digest::List(aside)
    }
}

impl<L: List> Probed for &&Constant<'_, L> {
    const IS_TAKEN: bool = L::IS_OWNED;

    fn value(&self) -> Digest {
        Digest::List(self.0.items().iter().map(|_| None).collect())
    }
}

impl<T: Serialize + Clone> Probed for &Constant<'_, T> {
    /// It is a range or a collection, which is saved whole.
    const IS_TAKEN: bool = true;

    fn value(&self) -> Digest {
        hash(self.0, Floats::Aside).map_or(Digest::Unseen, Digest::Value)
    }
}

impl<T: ?Sized> Probed for Constant<'_, T> {
    fn value(&self) -> Digest {
        Digest::Unseen
    }
}
