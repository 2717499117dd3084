//! Walks that are made of others.

use core::num::NonZeroUsize;

use super::{Again, End, Fetch, First, Rebuilding, Walk};
use crate::__private::cursor::held;

held! {
    #[derive(Default)]
    pub struct Rev<W>(pub W);
    #[derive(Default)]
    pub struct Copied<W>(pub W);
    #[derive(Default)]
    pub struct Cloned<W>(pub W);
    pub struct Zip<A, B>(pub A, pub B);
    /// With the number of items that are yet to be skipped.
    pub struct Skip<W>(pub W, pub usize);
    /// With the number of items that are yet to be taken.
    pub struct Take<W>(pub W, pub usize);
    /// With the number of items that have been passed at the front.
    #[derive(Default)]
    pub struct Enumerate<W>(W, usize);

    pub struct StepBy<W> {
        walk: W,
        step: NonZeroUsize,
        started: bool,
    }

    pub struct Chain<A, B> {
        first: A,
        second: B,
        in_second: bool,
    }
}

#[inline(always)]
pub fn enumerate<W>(walk: W) -> Enumerate<W> {
    Enumerate(walk, 0)
}

#[inline]
#[track_caller]
pub fn step_by<W>(walk: W, step: usize) -> StepBy<W> {
    let step = step.try_into().expect("`step_by` needs a step above zero");
    StepBy {
        walk,
        step,
        started: false,
    }
}

#[inline(always)]
pub fn chain<A, B>(first: A, second: B) -> Chain<A, B> {
    Chain {
        first,
        second,
        in_second: false,
    }
}

/// Passes items at the back until no more than `length` are left.
#[inline]
fn truncate<D>(walk: &mut impl Walk<D>, data: &D, length: usize) {
    walk.pass(data, End::Back, walk.remaining(data).saturating_sub(length));
}

macro_rules! same_walk {
    ($($adapter:ident$(<$other:ident>)?.$walk:tt: $end:expr),*) => {$(
        impl<D, $($other,)? W: Walk<D>> Walk<D> for $adapter<$($other,)? W> {
            #[inline]
            fn pass(&mut self, data: &D, end: End, count: usize) -> usize {
                self.$walk.pass(data, $end(end), count)
            }

            #[inline]
            fn remaining(&self, data: &D) -> usize {
                self.$walk.remaining(data)
            }
        }
    )*};
}

same_walk!(Rev.0: End::other, Copied.0: End::from, Cloned.0: End::from, Rebuilding<A>.walk: End::from);

macro_rules! same_items {
    ($($adapter:ident$(<$other:ident>)?.$walk:tt: $end:expr),*) => {$(
        impl<'d, D, Time, $($other,)? W: Fetch<'d, D, Time>> Fetch<'d, D, Time> for $adapter<$($other,)? W> {
            type Item = W::Item;

            #[inline]
            fn item(&self, data: &'d mut D, end: End) -> Option<W::Item> {
                self.$walk.item(data, $end(end))
            }
        }
    )*};
}

same_items!(Rev.0: End::other, Skip.0: End::from, Take.0: End::from, StepBy.walk: End::from, Rebuilding<A>.walk: End::from);

impl<'d, 'a, T: Copy + 'a, D, Time, W: Fetch<'d, D, Time, Item = &'a T>> Fetch<'d, D, Time>
    for Copied<W>
{
    type Item = T;

    #[inline]
    fn item(&self, data: &'d mut D, end: End) -> Option<T> {
        self.0.item(data, end).copied()
    }
}

impl<'d, 'a, T: Clone + 'a, D, W: Fetch<'d, D, First, Item = &'a T>> Fetch<'d, D, First>
    for Cloned<W>
{
    type Item = T;

    #[inline]
    fn item(&self, data: &'d mut D, end: End) -> Option<T> {
        self.0.item(data, end).cloned()
    }
}

/// The state holds the clone.
impl<'d, D, W> Fetch<'d, D, Again> for Cloned<W> {
    type Item = ();

    #[inline]
    fn item(&self, _: &'d mut D, _: End) -> Option<()> {
        Some(())
    }
}

impl<D, W: Walk<D>> Walk<D> for Skip<W> {
    #[inline]
    fn pass(&mut self, data: &D, end: End, count: usize) -> usize {
        self.0.pass(data, End::Front, core::mem::take(&mut self.1));
        self.0.pass(data, end, count)
    }

    #[inline]
    fn remaining(&self, data: &D) -> usize {
        self.0.remaining(data).saturating_sub(self.1)
    }
}

impl<D, W: Walk<D>> Walk<D> for Take<W> {
    #[inline]
    fn pass(&mut self, data: &D, end: End, count: usize) -> usize {
        if end == End::Back {
            truncate(&mut self.0, data, self.1);
        }
        let allowed = count.min(self.1);
        self.1 -= allowed;
        count - allowed + self.0.pass(data, end, allowed)
    }

    #[inline]
    fn remaining(&self, data: &D) -> usize {
        self.0.remaining(data).min(self.1)
    }
}

impl<D, W: Walk<D>> Walk<D> for Enumerate<W> {
    #[inline]
    fn pass(&mut self, data: &D, end: End, count: usize) -> usize {
        let missing = self.0.pass(data, end, count);
        if end == End::Front {
            self.1 = self.1.saturating_add(count - missing);
        }
        missing
    }

    #[inline]
    fn remaining(&self, data: &D) -> usize {
        self.0.remaining(data)
    }
}

impl<'d, D, Time, W: Walk<D> + Fetch<'d, D, Time>> Fetch<'d, D, Time> for Enumerate<W> {
    type Item = (usize, W::Item);

    #[inline]
    fn item(&self, data: &'d mut D, end: End) -> Option<Self::Item> {
        let index = match end {
            End::Front => self.1.checked_sub(1)?,
            End::Back => self.1.checked_add(self.0.remaining(data))?,
        };
        Some((index, self.0.item(data, end)?))
    }
}

impl<W> StepBy<W> {
    /// How many items of the inner walk it takes to pass `count` of these at the front.
    #[inline]
    fn span(&self, count: usize) -> usize {
        match (count, self.started) {
            (0, _) | (_, true) => count.saturating_mul(self.step.get()),
            _ => (count - 1)
                .saturating_mul(self.step.get())
                .saturating_add(1),
        }
    }
}

impl<D, W: Walk<D>> Walk<D> for StepBy<W> {
    #[inline]
    fn pass(&mut self, data: &D, end: End, count: usize) -> usize {
        if count == 0 {
            return 0;
        }
        if end == End::Front {
            let missing = self.walk.pass(data, end, self.span(count));
            self.started = true;
            return missing.div_ceil(self.step.get()).min(count);
        }
        let remaining = self.remaining(data);
        let passed = count.min(remaining);
        if passed > 0 {
            let before_last = self.span(remaining - passed + 1) - 1;
            truncate(&mut self.walk, data, before_last);
        }
        count - passed
    }

    #[inline]
    fn remaining(&self, data: &D) -> usize {
        let from_next = self.walk.remaining(data).saturating_sub(self.span(1) - 1);
        from_next.div_ceil(self.step.get())
    }
}

impl<C, D, A: Walk<C>, B: Walk<D>> Walk<(C, D)> for Zip<A, B> {
    #[inline]
    fn pass(&mut self, data: &(C, D), end: End, count: usize) -> usize {
        if end == End::Back {
            let length = self.remaining(data);
            truncate(&mut self.0, &data.0, length);
            truncate(&mut self.1, &data.1, length);
        }
        let missing = self.0.pass(&data.0, end, count);
        missing + self.1.pass(&data.1, end, count - missing)
    }

    #[inline]
    fn remaining(&self, data: &(C, D)) -> usize {
        self.0.remaining(&data.0).min(self.1.remaining(&data.1))
    }
}

impl<'d, C, D, Time, A: Fetch<'d, C, Time>, B: Fetch<'d, D, Time>> Fetch<'d, (C, D), Time>
    for Zip<A, B>
{
    type Item = (A::Item, B::Item);

    #[inline]
    fn item(&self, data: &'d mut (C, D), end: End) -> Option<Self::Item> {
        Some((
            self.0.item(&mut data.0, end)?,
            self.1.item(&mut data.1, end)?,
        ))
    }
}

impl<C, D, A: Walk<C>, B: Walk<D>> Walk<(C, D)> for Chain<A, B> {
    #[inline]
    fn pass(&mut self, data: &(C, D), end: End, count: usize) -> usize {
        if end == End::Front {
            let missing = self.first.pass(&data.0, end, count);
            self.in_second = missing > 0;
            self.second.pass(&data.1, end, missing)
        } else {
            let missing = self.second.pass(&data.1, end, count);
            self.in_second = missing == 0;
            self.first.pass(&data.0, end, missing)
        }
    }

    #[inline]
    fn remaining(&self, data: &(C, D)) -> usize {
        let first = self.first.remaining(&data.0);
        first.saturating_add(self.second.remaining(&data.1))
    }
}

impl<'d, C, D, Time, A, B> Fetch<'d, (C, D), Time> for Chain<A, B>
where
    A: Fetch<'d, C, Time>,
    B: Fetch<'d, D, Time, Item = A::Item>,
{
    type Item = A::Item;

    #[inline]
    fn item(&self, data: &'d mut (C, D), end: End) -> Option<A::Item> {
        if self.in_second {
            self.second.item(&mut data.1, end)
        } else {
            self.first.item(&mut data.0, end)
        }
    }
}
