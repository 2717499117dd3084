//! Flat containers that stop allocating once they have grown to the load, and copy as plain memory.
//!
//! `peak` is always the most tasks that there have been at once, which is the length of their table.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

/// The index of nothing. The top bit of an index is kept for tags.
pub(crate) const NONE: u32 = u32::MAX >> 1;

/// Up to this many items, memory is cheap enough to reserve on a guess.
pub(crate) const SMALL: usize = 4096;

/// A list doubles until it has this size.
const SMALL_BYTES: usize = 64 << 10;

/// Pushes `item` and returns its index.
#[inline]
pub(crate) fn push<T>(list: &mut Vec<T>, item: T, peak: usize) -> u32 {
    let index = list.len();
    reserve(list, index + 1, peak);
    list.push(item);
    index as u32
}

/// Makes room for `needed` items in all.
#[inline]
pub(crate) fn reserve<T>(list: &mut Vec<T>, needed: usize, peak: usize) {
    if needed > list.capacity() {
        grow(list, needed, peak);
    }
}

#[cold]
fn grow<T>(list: &mut Vec<T>, needed: usize, peak: usize) {
    list.reserve_exact(room_to_grow(needed, size_of::<T>(), peak) - list.len());
}

/// The new capacity of a full list of items of `size` bytes.
///
/// A queue's peak depends on which waits happen to coincide, and may come late. So a small list
/// grows straight to the peak. A large one grows by a sixteenth, to keep the overhead low.
pub(crate) fn room_to_grow(needed: usize, size: usize, peak: usize) -> usize {
    let roomy = needed + (needed / 16).max(needed.min(SMALL_BYTES / size.max(1)));
    assert!(roomy < NONE as usize, "too many coroutines");
    roomy.max(peak.min(SMALL))
}

/// `clone_from`, with room to spare.
#[inline(always)]
pub(crate) fn copy<T: Copy>(list: &mut Vec<T>, from: &Vec<T>, peak: usize) {
    list.clear();
    // Most lists of most schedulers have never been used.
    if from.capacity() > 0 {
        copy_used(list, from, peak);
    }
}

#[inline(never)]
fn copy_used<T: Copy>(list: &mut Vec<T>, from: &Vec<T>, peak: usize) {
    if list.capacity() < from.capacity() {
        list.reserve_exact(room_to_copy(
            list.capacity(),
            from.len(),
            from.capacity(),
            peak,
        ));
    }
    if !from.is_empty() {
        list.extend_from_slice(from);
    }
}

/// The capacity that a copy needs so that later copies fit too. It follows the present load, and
/// not a peak that the original once had.
#[inline]
pub(crate) fn room_to_copy(has: usize, len: usize, capacity: usize, peak: usize) -> usize {
    let likely = len.max(peak);
    match has < capacity.min(likely) {
        true => capacity.min(4 * likely),
        false => has,
    }
}

/// A typed index.
pub(crate) trait Id: Copy {
    fn new(index: u32) -> Self;
    fn index(self) -> u32;
}

/// Declares an [`Id`].
macro_rules! id {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility struct $name(u32);

        impl $crate::base::slab::Id for $name {
            #[inline(always)]
            fn new(index: u32) -> Self {
                Self(index)
            }

            #[inline(always)]
            fn index(self) -> u32 {
                self.0
            }
        }
    };
}

pub(crate) use id;

/// An item with a field that can chain it to another.
pub(crate) trait Linked: Copy {
    fn link(&self) -> u32;
    fn set_link(&mut self, link: u32);
}

/// Items at indices that stay put. The free ones are chained through their links.
pub(crate) struct Slab<I, T> {
    items: Vec<T>,
    first_free: u32,
    id: PhantomData<I>,
}

impl<I, T> Default for Slab<I, T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            first_free: NONE,
            id: PhantomData,
        }
    }
}

impl<I: Id, T: Linked> Slab<I, T> {
    /// The most items that it has held at once.
    #[inline]
    pub(crate) fn peak(&self) -> usize {
        self.items.len()
    }

    /// Free ones included.
    #[inline]
    pub(crate) fn items(&self) -> &[T] {
        &self.items
    }

    #[inline]
    pub(crate) fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    #[inline]
    pub(crate) fn insert(&mut self, item: T, peak: usize) -> I {
        let index = self.first_free;
        let Some(free) = self.items.get_mut(index as usize) else {
            return I::new(push(&mut self.items, item, peak));
        };
        self.first_free = free.link();
        *free = item;
        I::new(index)
    }

    #[inline]
    pub(crate) fn remove(&mut self, id: I) {
        self.items[id.index() as usize].set_link(self.first_free);
        self.first_free = id.index();
    }

    /// Makes room for `needed` items, and says how many there is room for.
    pub(crate) fn reserve(&mut self, needed: usize, peak: usize) -> usize {
        reserve(&mut self.items, needed, peak);
        self.items.capacity()
    }

    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self, peak: usize) {
        copy(&mut self.items, &other.items, peak);
        self.first_free = other.first_free;
    }
}

impl<I: Id, T> Index<I> for Slab<I, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: I) -> &T {
        &self.items[id.index() as usize]
    }
}

impl<I: Id, T> IndexMut<I> for Slab<I, T> {
    #[inline(always)]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.items[id.index() as usize]
    }
}

/// A value for each id, which takes no memory until one is set.
pub(crate) struct Column<I, T> {
    values: Vec<T>,
    id: PhantomData<I>,
}

impl<I, T> Default for Column<I, T> {
    fn default() -> Self {
        Self {
            values: Vec::new(),
            id: PhantomData,
        }
    }
}

impl<I: Id, T: Copy + Default> Column<I, T> {
    #[inline(always)]
    pub(crate) fn get(&self, id: I) -> T {
        let value = self.values.get(id.index() as usize);
        value.copied().unwrap_or_default()
    }

    /// `None` stands for the default.
    #[inline(always)]
    pub(crate) fn get_mut(&mut self, id: I) -> Option<&mut T> {
        self.values.get_mut(id.index() as usize)
    }

    #[inline]
    pub(crate) fn set(&mut self, id: I, value: T, peak: usize) {
        let index = id.index() as usize;
        if index >= self.values.len() {
            reserve(&mut self.values, peak.max(index + 1), peak);
            self.values.resize(index + 1, T::default());
        }
        self.values[index] = value;
    }

    /// Makes room for this many ids.
    pub(crate) fn reserve(&mut self, ids: usize) {
        reserve(&mut self.values, ids, 0);
    }

    /// Puts back the default.
    #[inline]
    pub(crate) fn take(&mut self, id: I) -> T {
        self.get_mut(id).map(core::mem::take).unwrap_or_default()
    }

    /// Those up to the highest id that was ever set.
    #[inline]
    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }

    #[inline]
    pub(crate) fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self, peak: usize) {
        copy(&mut self.values, &other.values, peak);
    }
}
