//! Sorting by a rank of 32 bits, where the ranks lie close together.

use alloc::vec::Vec;

use super::slab;

/// An item's rank and its index, in one number that sorts by the rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ranked(u64);

impl Ranked {
    #[inline(always)]
    pub(crate) fn new(rank: u32, index: u32) -> Self {
        Self(u64::from(rank) << 32 | u64::from(index))
    }

    #[inline(always)]
    pub(crate) fn rank(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub(crate) fn index(self) -> u32 {
        self.0 as u32
    }
}

/// A radix sort, which needs few passes for close ranks and has no branch to mispredict. Unlike a
/// library's, it works in the `spare` room that it is lent, and so need not allocate.
///
/// Says whether they were out of order.
#[inline(never)]
pub(crate) fn sort(items: &mut Vec<Ranked>, spare: &mut Vec<Ranked>, peak: usize) -> bool {
    const FEW: usize = 96;
    const WIDEST_DIGIT: u32 = 10;

    // Reserved even if it is not needed now, since the first long list may come late.
    slab::reserve(spare, 1, peak);
    if items.is_sorted() {
        return false;
    }
    if items.len() <= FEW {
        items.sort_unstable();
        return true;
    }
    let ranks = items.iter().map(|item| item.rank());
    let (least, most) = ranks.fold((u32::MAX, 0), |(a, b), it| (a.min(it), b.max(it)));
    slab::reserve(spare, items.len(), peak);
    spare.resize(items.len(), items[0]);
    // As few passes as can be, with no more values to a digit than there are items.
    let bits = u32::BITS - (most - least).leading_zeros();
    let passes = bits
        .div_ceil(items.len().ilog2().clamp(8, WIDEST_DIGIT))
        .max(1);
    let (width, mut all_places) = (bits.div_ceil(passes), [0_u32; 1 << WIDEST_DIGIT]);
    for shift in (0..passes).map(|pass| pass * width) {
        let (places, mut place) = (&mut all_places[..1 << width], 0);
        let mask = places.len() - 1;
        let digit = |item: Ranked| ((item.rank() - least) >> shift) as usize & mask;
        places.fill(0);
        items.iter().for_each(|&item| places[digit(item)] += 1);
        for count in &mut *places {
            place += core::mem::replace(count, place);
        }
        let sorted = &mut spare[..];
        for &item in &*items {
            let place = &mut places[digit(item)];
            sorted[*place as usize] = item;
            *place += 1;
        }
        core::mem::swap(items, spare);
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_comparison_sort_at_any_length_and_spread() {
        let (mut random, mut spare) = (fastrand::Rng::with_seed(1), Vec::new());
        for round in 0..200 {
            let (spread, least) = (u32::MAX >> (1 + round % 31), random.u32(..1 << 31));
            let item = |index| Ranked::new(least + random.u32(..=spread), index);
            let mut items: Vec<_> = (0..round * 7 % 500).map(item).collect();
            let mut expected = items.clone();
            expected.sort_unstable();
            sort(&mut items, &mut spare, 0);
            assert!(items == expected);
        }
    }
}
