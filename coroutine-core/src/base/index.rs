//! Finds items by a key that they hold themselves.
//!
//! A library's hash map keeps the size of its peak and reallocates to take a smaller copy. This one
//! is a `u32` for every item or two, and shrinks in place, so a snapshot pays only for what is there.

use alloc::vec::Vec;
use core::iter;

use super::slab::{self, Linked, NONE};

/// An item of an [`Index`], which chains those of a bucket through their links.
pub(crate) trait Keyed: Linked {
    fn key(&self) -> u64;
}

/// Each method takes the items, which the caller owns. No two in the index have the same key.
#[derive(Default)]
pub(crate) struct Index {
    /// The first item of each. Their number is a power of two, or zero.
    buckets: Vec<u32>,
    len: usize,
}

const FEWEST_BUCKETS: usize = 8;

/// From so many on, there may be two items for each bucket, which is slower but saves memory.
const MANY_BUCKETS: usize = 1 << 14;

/// The keys that differ only within `mask`, such as serial numbers, go to different buckets, and stay
/// neighbours. Where they begin depends on an address, which makes colliding keys hard to choose
/// where addresses are randomised.
#[inline]
fn hash(key: u64, mask: usize) -> usize {
    static SEED: u8 = 0;

    let block = (key | mask as u64) ^ (&raw const SEED).addr() as u64;
    let mixed = u128::from(block) * 0x9e37_79b9_7f4a_7c15;
    key.wrapping_add((mixed >> 64) as u64 ^ mixed as u64) as usize & mask
}

impl Index {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    fn bucket_of(&self, key: u64) -> usize {
        hash(key, self.buckets.len().wrapping_sub(1))
    }

    /// An index often stays empty for a whole game, so only the test for that is inlined.
    #[inline]
    pub(crate) fn find<T: Keyed>(&self, items: &[T], key: u64) -> Option<u32> {
        (self.len > 0).then(|| self.search_apart(items, key))?
    }

    #[inline(never)]
    fn search_apart<T: Keyed>(&self, items: &[T], key: u64) -> Option<u32> {
        self.search(items, key)
    }

    /// The same where the key is likely to be there.
    #[inline(always)]
    pub(crate) fn search<T: Keyed>(&self, items: &[T], key: u64) -> Option<u32> {
        let mut at = *self.buckets.get(self.bucket_of(key))?;
        loop {
            match items.get(at as usize)? {
                item if item.key() == key => return Some(at),
                item => at = item.link(),
            }
        }
    }

    /// In an order on which nothing may depend.
    pub(crate) fn iter<T: Keyed>(&self, items: &[T]) -> impl Iterator<Item = u32> {
        self.buckets.iter().flat_map(|&first| chain(items, first))
    }

    /// Makes room for this many items.
    #[inline]
    pub(crate) fn reserve(&mut self, items: usize, peak: usize) {
        slab::reserve(&mut self.buckets, FEWEST_BUCKETS + 2 * items, peak);
    }

    /// Gives an empty index the buckets that it would grow to for this many items.
    pub(crate) fn size_for(&mut self, items: usize) {
        let buckets = if items > MANY_BUCKETS {
            items / 2
        } else {
            items
        };
        if self.len == 0 && buckets > FEWEST_BUCKETS {
            self.buckets.clear();
            self.buckets.resize(buckets.next_power_of_two(), NONE);
        }
    }

    #[inline]
    pub(crate) fn insert<T: Keyed>(&mut self, items: &mut [T], item: u32, peak: usize) {
        let buckets = self.buckets.len();
        if self.len >= buckets && (buckets < MANY_BUCKETS || self.len >= 2 * buckets) {
            self.resize(items, FEWEST_BUCKETS.max(2 * buckets), peak);
        }
        self.len += 1;
        self.chain_in(items, item);
    }

    #[inline]
    fn chain_in<T: Keyed>(&mut self, items: &mut [T], item: u32) {
        let bucket = self.bucket_of(items[item as usize].key());
        items[item as usize].set_link(core::mem::replace(&mut self.buckets[bucket], item));
    }

    #[inline(always)]
    pub(crate) fn remove<T: Keyed>(&mut self, items: &mut [T], item: u32) {
        let bucket = self.bucket_of(items[item as usize].key());
        let (mut before, after) = (self.buckets[bucket], items[item as usize].link());
        if before == item {
            self.buckets[bucket] = after;
        } else {
            while items[before as usize].link() != item {
                before = items[before as usize].link();
            }
            items[before as usize].set_link(after);
        }
        self.len -= 1;
        if 8 * self.len < self.buckets.len() && self.buckets.len() > FEWEST_BUCKETS {
            self.resize(items, self.buckets.len() / 2, 0);
        }
    }

    #[cold]
    fn resize<T: Keyed>(&mut self, items: &mut [T], buckets: usize, peak: usize) {
        let mut all = NONE;
        for mut item in self.buckets.drain(..) {
            while item != NONE {
                let next = items[item as usize].link();
                items[item as usize].set_link(all);
                (all, item) = (item, next);
            }
        }
        slab::reserve(&mut self.buckets, buckets, peak);
        self.buckets.resize(buckets, NONE);
        while all != NONE {
            let next = items[all as usize].link();
            self.chain_in(items, all);
            all = next;
        }
    }

    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self, peak: usize) {
        slab::copy(&mut self.buckets, &other.buckets, peak);
        self.len = other.len;
    }
}

#[inline]
fn chain<T: Linked>(items: &[T], mut next: u32) -> impl Iterator<Item = u32> {
    iter::from_fn(move || {
        let link = items.get(next as usize)?.link();
        Some(core::mem::replace(&mut next, link))
    })
}
