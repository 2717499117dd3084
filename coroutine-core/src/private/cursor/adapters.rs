//! Counterparts of the standard adapters, whose private fields cannot be saved.

use super::held;

held! {
    pub struct Rev<I> {
        reversed: I,
    }

    pub struct Enumerate<I> {
        items: I,
        index: usize,
    }

    pub struct StepBy<I> {
        items: I,
        step: core::num::NonZeroUsize,
        started: bool,
    }
}

#[inline(always)]
pub fn rev<I: DoubleEndedIterator>(reversed: I) -> Rev<I> {
    Rev { reversed }
}

impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.reversed.next_back()
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.reversed.nth_back(n)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.reversed.size_hint()
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> {
    #[inline]
    fn next_back(&mut self) -> Option<I::Item> {
        self.reversed.next()
    }

    #[inline]
    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        self.reversed.nth(n)
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> ExactSizeIterator for Rev<I> {}

#[inline(always)]
pub fn enumerate<I: Iterator>(items: I) -> Enumerate<I> {
    Enumerate { items, index: 0 }
}

impl<I> Enumerate<I> {
    /// It wraps, since an edited save may hold any index.
    #[inline]
    fn number<T>(&mut self, skipped: usize, item: T) -> (usize, T) {
        let index = self.index.wrapping_add(skipped);
        self.index = index.wrapping_add(1);
        (index, item)
    }
}

impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.items.next().map(|item| self.number(0, item))
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.items.nth(n).map(|item| self.number(n, item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.items.size_hint()
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        let item = self.items.next_back()?;
        Some((self.index.wrapping_add(self.items.len()), item))
    }

    #[inline]
    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        let item = self.items.nth_back(n)?;
        Some((self.index.wrapping_add(self.items.len()), item))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> {}

#[inline]
#[track_caller]
pub fn step_by<I: Iterator>(items: I, step: usize) -> StepBy<I> {
    let step = step.try_into().expect("`step_by` needs a step above zero");
    StepBy {
        items,
        step,
        started: false,
    }
}

impl<I> StepBy<I> {
    /// How many items lie before the next one that is taken.
    #[inline(always)]
    fn gap(&self) -> usize {
        if self.started { self.step.get() - 1 } else { 0 }
    }

    fn count_among(&self, items: usize) -> usize {
        items.saturating_sub(self.gap()).div_ceil(self.step.get())
    }
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        let gap = self.gap();
        self.started = true;
        self.items.nth(gap)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (low, high) = self.items.size_hint();
        (self.count_among(low), high.map(|n| self.count_among(n)))
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let from_next = self.items.len().checked_sub(self.gap())?.checked_sub(1)?;
        self.items.nth_back(from_next % self.step)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {}
