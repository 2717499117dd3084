//! Containers that stop allocating once they have grown to the load.

use alloc::vec::Vec;
use core::hash::Hash;
use core::ops::{Index, IndexMut};

/// The index of nothing.
pub(crate) const NONE: u32 = u32::MAX;

/// Up to this many items, memory is cheap enough to reserve on a guess.
pub(crate) const SMALL: usize = 4096;

/// A list doubles until it has this size.
const SMALL_BYTES: usize = 64 << 10;

/// Pushes `item` and returns its index. `load` is the number of coroutines.
///
/// A queue's peak depends on which waits happen to coincide, and may come late. So a full one
/// grows straight to the load. A large one grows by a twelfth, to keep the overhead low.
#[inline]
pub(crate) fn push<T>(list: &mut Vec<T>, item: T, load: usize) -> u32 {
    let index = list.len();
    if index == list.capacity() {
        grow(list, index + 1, load);
    }
    list.push(item);
    index as u32
}

#[cold]
pub(crate) fn grow<T>(list: &mut Vec<T>, needed: usize, load: usize) {
    let roomy = needed + (needed / 12).max(needed.min(SMALL_BYTES / size_of::<T>().max(1)));
    let capacity = roomy.max(load.min(SMALL));
    // The top bit of an index is kept for tags.
    assert!(capacity < 1 << 31, "too many coroutines");
    list.reserve_exact(capacity - list.len());
}

/// `clone_from`, but with the room of the original, so that it grows only when that has.
pub(crate) fn copy<T: Copy>(list: &mut Vec<T>, from: &Vec<T>) {
    list.clear();
    list.reserve_exact(from.capacity());
    list.extend_from_slice(from);
}

/// An item with a field that can chain the free ones.
pub(crate) trait Linked: Copy {
    fn link(&mut self) -> &mut u32;
}

/// Items at indices that stay put. The index freed last is used first.
pub(crate) struct Slab<T> {
    pub(crate) items: Vec<T>,
    pub(crate) first_free: u32,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            first_free: NONE,
        }
    }
}

impl<T: Linked> Slab<T> {
    #[inline]
    pub(crate) fn insert(&mut self, item: T, load: usize) -> u32 {
        let index = self.first_free;
        let Some(free) = self.items.get_mut(index as usize) else {
            return push(&mut self.items, item, load);
        };
        self.first_free = *free.link();
        *free = item;
        index
    }

    #[inline]
    pub(crate) fn remove(&mut self, index: u32) {
        *self.items[index as usize].link() = self.first_free;
        self.first_free = index;
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        copy(&mut self.items, &other.items);
        self.first_free = other.first_free;
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: u32) -> &T {
        &self.items[index as usize]
    }
}

impl<T> IndexMut<u32> for Slab<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.items[index as usize]
    }
}

/// A hash map. Its order differs from run to run, so nothing may depend on it.
pub(crate) struct Table<K, V> {
    pub(crate) map: hashbrown::HashMap<K, V>,
    /// How many entries it has made room for.
    room: usize,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self {
            map: hashbrown::HashMap::new(),
            room: 0,
        }
    }
}

impl<K: Copy + Eq + Hash, V: Copy> Table<K, V> {
    pub(crate) fn get_or(&mut self, key: K, vacant: V) -> &mut V {
        self.make_room(self.map.len() + 1);
        self.map.entry(key).or_insert(vacant)
    }

    /// A map that is at most half full clears the marks of removed keys without reallocating.
    fn make_room(&mut self, entries: usize) {
        if entries > self.room {
            self.room = entries;
            self.map.reserve(2 * entries - self.map.len());
        }
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        // `clone_from` would reallocate to shrink, and the next frames would grow it again.
        if self.map.allocation_size() <= other.map.allocation_size() {
            self.map.clone_from(&other.map);
            self.room = other.room;
        } else {
            self.map.clear();
            self.map.extend(&other.map);
            self.room = self.room.max(other.room);
        }
    }
}
