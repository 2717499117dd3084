//! The walk over a map or a set. It holds clones of the keys that are left, and looks each one up, so
//! it does not mind that a load gives a hash map another order.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque, btree_map, btree_set};
use alloc::rc::Rc;
use core::marker::PhantomData;

#[cfg(feature = "std")]
use std::collections::{HashMap, HashSet, hash_map, hash_set};
#[cfg(feature = "std")]
use std::hash::{BuildHasher, Hash};

use super::{End, Fetch, Source, Walk, source};
use crate::__private::cursor::{Holds, Iterates, held};

/// A standard map or set, or a pointer to one.
pub trait Map {
    type Key: Clone;
    type Value;

    fn all_keys(&self) -> impl ExactSizeIterator<Item = &Self::Key>;
    fn look_up(&self, key: &Self::Key) -> Option<(&Self::Key, &Self::Value)>;
    /// Only called where the loop as written has `iter_mut` or the like.
    fn look_up_mut(&mut self, key: &Self::Key) -> Option<&mut Self::Value>;
}

macro_rules! maps {
    ($([$($generics:tt)*] $map:ty: $key:ty, $value:ty = |$it:ident, $wanted:ident| $keys:expr, $get:expr, $get_mut:expr;)*) => {$(
        #[allow(unused_variables)]
        impl<$($generics)*> Map for $map {
            type Key = $key;
            type Value = $value;

            fn all_keys(&self) -> impl ExactSizeIterator<Item = &$key> { let $it = self; $keys }
            fn look_up(&self, $wanted: &$key) -> Option<(&$key, &$value)> { let $it = self; $get }
            fn look_up_mut(&mut self, $wanted: &$key) -> Option<&mut $value> { let $it = self; $get_mut }
        }
    )*};
}

maps! {
    [K: Clone + Ord, V] BTreeMap<K, V>: K, V = |map, key| map.keys(), map.get_key_value(key), map.get_mut(key);
    [K: Clone + Ord] BTreeSet<K>: K, () = |set, key| set.iter(), Some((set.get(key)?, &())), None;
    [M: Map] &M: M::Key, M::Value = |it, key| M::all_keys(it), M::look_up(it, key), None;
    [M: Map] Rc<M>: M::Key, M::Value = |it, key| M::all_keys(it), M::look_up(it, key), None;
    [M: Map] &mut M: M::Key, M::Value = |it, key| M::all_keys(it), M::look_up(it, key), M::look_up_mut(it, key);
    [M: Map] Box<M>: M::Key, M::Value = |it, key| M::all_keys(it), M::look_up(it, key), M::look_up_mut(it, key);
}
#[cfg(target_has_atomic = "ptr")]
maps! {
    [M: Map] alloc::sync::Arc<M>: M::Key, M::Value = |it, key| M::all_keys(it), M::look_up(it, key), None;
}
#[cfg(feature = "std")]
maps! {
    [K: Clone + Eq + Hash, V, S: BuildHasher] HashMap<K, V, S>: K, V = |map, key| map.keys(), map.get_key_value(key), map.get_mut(key);
    [K: Clone + Eq + Hash, S: BuildHasher] HashSet<K, S>: K, () = |set, key| set.iter(), Some((set.get(key)?, &())), None;
}

// What a loop takes of each entry.
held! {
    pub struct Both;
    pub struct Key;
    pub struct Value;
}

macro_rules! iterators {
    ($($part:ident: $($module:ident::$iterator:ident<$($parameter:ident),*>),*;)*) => {$($(
        impl<M: Map + ?Sized, $($parameter),*> Holds for Iterates<M, $module::$iterator<'_, $($parameter),*>> {
            type Walk = Keys<M::Key, $part>;
        }
    )*)*};
}

iterators! {
    Both: btree_map::Iter<K, V>, btree_map::IterMut<K, V>;
    Key: btree_map::Keys<K, V>, btree_set::Iter<K>;
    Value: btree_map::Values<K, V>, btree_map::ValuesMut<K, V>;
}
#[cfg(feature = "std")]
iterators! {
    Both: hash_map::Iter<K, V>, hash_map::IterMut<K, V>;
    Key: hash_map::Keys<K, V>, hash_set::Iter<K>;
    Value: hash_map::Values<K, V>, hash_map::ValuesMut<K, V>;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Keys<K, Part> {
    /// They are read when the first is wanted.
    left: Option<VecDeque<K>>,
    last: Option<K>,
    #[cfg_attr(feature = "serde", serde(skip))]
    part: PhantomData<Part>,
}

impl<K, Part> Default for Keys<K, Part> {
    fn default() -> Self {
        let (left, last, part) = Default::default();
        Self { left, last, part }
    }
}

/// A borrowed map, and a key to lend beside a `&mut` value, since the map cannot lend both.
pub struct Entries<M: Map>(M, Option<M::Key>);

impl<M: Map, Part> Walk<Entries<M>> for Keys<M::Key, Part> {
    fn pass(&mut self, data: &Entries<M>, end: End, count: usize) -> usize {
        let left = (self.left).get_or_insert_with(|| data.0.all_keys().cloned().collect());
        let passed = count.min(left.len());
        for _ in 0..passed {
            self.last = match end {
                End::Front => left.pop_front(),
                End::Back => left.pop_back(),
            };
        }
        count - passed
    }

    fn remaining(&self, data: &Entries<M>) -> usize {
        (self.left.as_ref()).map_or_else(|| data.0.all_keys().len(), VecDeque::len)
    }
}

macro_rules! fetch {
    ($($part:ident, $map:ty => $item:ty = |$data:ident, $key:ident| $find:expr;)*) => {$(
        impl<'d, 'm: 'd, M: Map, Time> Fetch<'d, Entries<$map>, Time> for Keys<M::Key, $part> {
            type Item = $item;

            fn item(&self, $data: &'d mut Entries<$map>, _: End) -> Option<$item> {
                let $key = self.last.as_ref()?;
                Some($find)
            }
        }
    )*};
}

fetch! {
    Both, &'m M => (&'m M::Key, &'m M::Value) = |data, key| M::look_up(data.0, key)?;
    Key, &'m M => &'m M::Key = |data, key| M::look_up(data.0, key)?.0;
    Value, &'m M => &'m M::Value = |data, key| M::look_up(data.0, key)?.1;
    Both, &'m mut M => (&'d M::Key, &'d mut M::Value) = |data, key| (&*data.1.insert(key.clone()), M::look_up_mut(data.0, key)?);
    Value, &'m mut M => &'d mut M::Value = |data, key| M::look_up_mut(data.0, key)?;
}

/// Borrows what may be a map or a list. As methods, these look through a reference as `iter` does.
pub trait Open {
    #[inline(always)]
    fn __open(&self) -> MaybeMap<&Self> {
        MaybeMap(self)
    }

    #[inline(always)]
    fn __open_mut(&mut self) -> MaybeMap<&mut Self> {
        MaybeMap(self)
    }
}

impl<T: ?Sized> Open for T {}

pub struct MaybeMap<P>(P);

impl<M: Map> MaybeMap<M> {
    pub fn source<I>(self, _: impl FnOnce(M) -> I) -> Entries<M> {
        Entries(self.0, None)
    }
}

/// Has the method that anything but a map finds.
pub trait NoMap<P> {
    fn source<I>(self, items: impl FnOnce(P) -> I) -> Source<I>;
}

impl<P> NoMap<P> for MaybeMap<P> {
    #[inline(always)]
    fn source<I>(self, items: impl FnOnce(P) -> I) -> Source<I> {
        source(items(self.0))
    }
}
