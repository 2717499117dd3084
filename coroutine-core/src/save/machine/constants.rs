//! What a save notes of the constants that a function's yields and loops name, so that a load sees
//! when one has changed.
//!
//! The compiler cannot know a constant's type. It calls a method on `&&&&&Constant(&NAME)`, and of the
//! implementations below, method resolution takes the first whose bounds hold.

use alloc::format;
use alloc::vec::Vec;
use core::fmt;

use serde::Serialize;

use crate::base::id::Signal;
use crate::save::value::{self, Floats, Raw, Shapes, encode};

/// What is noted of one constant.
pub enum Digest {
    /// It plays no part.
    Nothing,
    /// It cannot be looked into.
    Unseen,
    /// Its id.
    Signal(u64),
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
    let hash = value::Digest::default().of(Raw::whole(&bytes).ok()?, Shapes::NONE, floats);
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
    /// Of a constant in a yield whose value is used, or in a loop that borrows it.
    fn value(&self) -> Digest;

    /// Of a constant in any other yield.
    fn signal(&self) -> Digest {
        Digest::Nothing
    }

    /// Of a constant in the bounds of a loop.
    fn list(&self) -> Digest {
        match self.value() {
            list @ Digest::List(_) => list,
            _ => Digest::Nothing,
        }
    }

    /// Of a constant that a loop takes by value.
    fn moved_list(&self) -> Digest {
        self.value()
    }
}

impl Probed for &&&&Constant<'_, Signal> {
    fn value(&self) -> Digest {
        Digest::Signal(self.0.id())
    }

    fn signal(&self) -> Digest {
        self.value()
    }
}

// `Clone` keeps out statics that change as the game runs, such as atomics and locks.
impl<L: List<Item: Serialize + Clone>> Probed for &&&Constant<'_, L> {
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

    fn moved_list(&self) -> Digest {
        if L::IS_OWNED {
            Digest::Nothing
        } else {
            self.value()
        }
    }
}

impl<L: List> Probed for &&Constant<'_, L> {
    fn value(&self) -> Digest {
        Digest::List(self.0.items().iter().map(|_| None).collect())
    }

    fn moved_list(&self) -> Digest {
        if L::IS_OWNED {
            Digest::Nothing
        } else {
            self.value()
        }
    }
}

impl<T: Serialize + Clone> Probed for &Constant<'_, T> {
    fn value(&self) -> Digest {
        hash(self.0, Floats::Aside).map_or(Digest::Unseen, Digest::Value)
    }

    /// It is a range or a collection, which is saved whole.
    fn moved_list(&self) -> Digest {
        Digest::Nothing
    }
}

impl<T: ?Sized> Probed for Constant<'_, T> {
    fn value(&self) -> Digest {
        Digest::Unseen
    }
}
