//! The waiters of one point that are due in every tick, in order.
//!
//! ```text
//! 0              next               end               len
//! | had their turn | still to come    | made in this tick |
//! ```
//!
//! A drain reads the queue without taking anything out, so whoever waits in the same way again
//! stays where it is. One that leaves becomes a gap, and newcomers go to the back, in any order.
//! Opening the next drain merges them in.
//!
//! Neighbours whose waiters, slots and orders all count up by one are joined in a *span*. Its first
//! entry, the *head*, has the order of all, so that a drain need not touch the others.

use alloc::vec::Vec;

use super::{Order, Position, Waiter};
use crate::base::hints::cold_path;
use crate::base::id::{MachineId, PoolId};
use crate::base::slab;

/// Finding the head of a span takes up to this many steps.
const LONGEST_SPAN: u16 = 32;

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// Only the head of a span has its order up to date.
    pub(crate) order: Order,
    pub(crate) waiter: Waiter,
    // A copy of its machine's id, so that a drain need not visit the task table.
    pub(crate) slot: u32,
    pub(crate) pool: PoolId,
    /// How many entries it is the head of, itself included. Zero in the rest of a span, and in a gap.
    span: u16,
}

impl Entry {
    const GAP: Self = Self {
        span: 0,
        ..Self::new(0, Waiter::NOBODY, MachineId::NONE)
    };

    #[inline]
    pub(crate) const fn new(order: Order, waiter: Waiter, machine: MachineId) -> Self {
        Self {
            order,
            waiter,
            slot: machine.slot,
            pool: machine.pool,
            span: 1,
        }
    }

    #[inline(always)]
    pub(crate) fn machine(&self) -> MachineId {
        let (pool, slot) = (self.pool, self.slot);
        MachineId { pool, slot }
    }

    #[inline(always)]
    fn span(&self) -> u32 {
        self.span.into()
    }

    #[inline]
    pub(crate) fn is_gap(&self) -> bool {
        self.waiter == Waiter::NOBODY
    }

    #[inline]
    fn is_head(&self) -> bool {
        self.span != 0
    }

    #[inline]
    fn can_span(&self, next: &Self) -> bool {
        let numbers = |entry: &Self| [entry.slot, entry.waiter.0, entry.order];
        numbers(self).map(|number| number.wrapping_add(self.span())) == numbers(next)
            && self.pool == next.pool
            && next.is_head()
            && self.span + next.span <= LONGEST_SPAN
    }
}

/// The end of the last span whose order passes `test`, or zero.
#[inline]
fn end_of_last(entries: &[Entry], test: impl Fn(Order) -> bool) -> usize {
    let head = (entries.iter()).rposition(|entry| entry.is_head() && test(entry.order));
    head.map_or(0, |at| at + usize::from(entries[at].span))
}

#[derive(Default)]
pub(crate) struct OrderedQueue {
    entries: Vec<Entry>,
    gaps: usize,
    /// The entries before this are in order, gaps aside.
    sorted: usize,
    /// What the drain has yet to read. Both are zero outside one.
    next: usize,
    end: usize,
    /// How many have been sorted in since spans were last looked for.
    unjoined: usize,
    /// The newcomers, during a merge.
    scratch: Vec<Entry>,
}

impl OrderedQueue {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.entries.len() - self.gaps
    }

    #[inline]
    pub(crate) fn order_at(&self, Position(at): Position) -> Order {
        let head = self.head_of(at as usize);
        self.entries[head].order + (at - head as u32)
    }

    #[inline]
    fn head_of(&self, at: usize) -> usize {
        let head = self.entries[..=at].iter().rposition(Entry::is_head);
        head.expect("a waiter is in a span")
    }

    /// Ends any span before `at`.
    #[inline]
    fn split_before(&mut self, at: usize) {
        if (self.entries.get(at)).is_some_and(|entry| !entry.is_head() && !entry.is_gap()) {
            self.split_span(at);
        }
    }

    #[cold]
    fn split_span(&mut self, at: usize) {
        let head = self.head_of(at);
        let (Entry { order, span, .. }, before) = (self.entries[head], (at - head) as u16);
        self.entries[head].span = before;
        (self.entries[at].order, self.entries[at].span) =
            (order + u32::from(before), span - before);
    }

    /// The waiter's entry, which is in no span from now on.
    #[inline]
    fn single_out(&mut self, at: usize) -> &mut Entry {
        if self.entries[at].span != 1 {
            self.split_before(at);
            self.split_before(at + 1);
        }
        &mut self.entries[at]
    }

    /// Whether the drain under way has yet to come to the entry.
    pub(crate) fn is_ahead(&self, position: Position) -> bool {
        (self.next..self.end).contains(&(position.0 as usize))
    }

    #[inline]
    pub(crate) fn push(
        &mut self,
        entry: Entry,
        peak: usize,
        moved: impl FnMut(Waiter, Position),
    ) -> Position {
        // A point that is never drained would otherwise keep the gaps of its cancelled waits.
        if 2 * self.gaps > self.entries.len() && self.end == 0 {
            let from = self.close_gaps(0);
            self.report(from, moved);
        }
        Position(slab::push(&mut self.entries, entry, peak))
    }

    #[inline]
    pub(crate) fn remove(&mut self, position: Position) -> Entry {
        self.gaps += 1;
        core::mem::replace(self.single_out(position.0 as usize), Entry::GAP)
    }

    /// The entries that have come since the last drain. Their orders may be set until the next.
    #[inline]
    pub(crate) fn newcomers(&mut self) -> impl Iterator<Item = &mut Entry> {
        let newcomers = self.entries[self.sorted..].iter_mut();
        newcomers.filter(|entry| !entry.is_gap())
    }

    /// Fixes who is due: all whose orders are before that of the first wait made in this tick.
    #[inline]
    pub(crate) fn open(
        &mut self,
        first_of_tick: Order,
        peak: usize,
        moved: impl FnMut(Waiter, Position),
    ) {
        if self.entries.is_empty() {
            return;
        }
        self.settle(peak, moved);
        self.end = end_of_last(&self.entries, |order| order < first_of_tick);
        // The entries that stay in the queue will get later orders than the newcomers have.
        self.sorted = self.end;
    }

    #[inline]
    pub(crate) fn close(&mut self) {
        (self.next, self.end) = (0, 0);
    }

    /// Joins neighbours in spans, if many are new. It comes before a drain opens.
    #[inline]
    pub(crate) fn look_for_spans(&mut self) {
        if self.unjoined > self.sorted / 2 + usize::from(LONGEST_SPAN) {
            self.join_spans();
        }
    }

    #[cold]
    fn join_spans(&mut self) {
        let (settled, mut head) = (&mut self.entries[..self.sorted], 0);
        for at in 1..settled.len() {
            if head + usize::from(settled[head].span) == at && settled[head].can_span(&settled[at])
            {
                settled[head].span += core::mem::take(&mut settled[at].span);
            } else if settled[at].is_head() {
                head = at;
            }
        }
        self.unjoined = 0;
    }

    /// Sorts the newcomers in, and closes the gaps if there are many.
    fn settle(&mut self, peak: usize, moved: impl FnMut(Waiter, Position)) {
        let many_gaps = 8 * self.gaps > self.entries.len();
        let mut from = self.close_gaps(if many_gaps { 0 } else { self.sorted });
        let (settled, newcomers) = self.entries.split_at_mut(self.sorted);
        newcomers.sort_unstable_by_key(|entry| entry.order);
        self.unjoined += newcomers.len();
        from = from.min(settled.len());
        let last = settled.iter().rfind(|entry| entry.is_head());
        // Reserved even if it is not needed now, since the first merge may come late.
        slab::reserve(&mut self.scratch, 1, peak.min(1024));
        if (last.zip(newcomers.first())).is_some_and(|(last, first)| last.order > first.order) {
            from = from.min(self.merge(peak));
        }
        self.report(from, moved);
    }

    /// Merges from the back, and says where the entries that have moved begin.
    fn merge(&mut self, peak: usize) -> usize {
        let (entries, mut settled) = (&mut self.entries[..], self.sorted);
        slab::reserve(&mut self.scratch, entries.len() - settled, peak);
        self.scratch.extend_from_slice(&entries[settled..]);
        while let Some(newcomer) = self.scratch.pop() {
            let after = end_of_last(&entries[..settled], |order| order <= newcomer.order);
            let place = after + self.scratch.len();
            entries.copy_within(after..settled, place + 1);
            (entries[place], settled) = (newcomer, after);
        }
        settled
    }

    /// Closes the gaps from `start` on, and says where the entries that have moved begin.
    fn close_gaps(&mut self, start: usize) -> usize {
        let Some(first) = self.entries[start..].iter().position(Entry::is_gap) else {
            return self.entries.len();
        };
        let (first, sorted) = (start + first, self.sorted);
        let (entries, mut kept, mut settled) = (&mut self.entries[..], first, sorted);
        for index in first..entries.len() {
            let entry = entries[index];
            entries[kept] = entry;
            kept += usize::from(!entry.is_gap());
            settled -= usize::from(entry.is_gap() && index < sorted);
        }
        self.sorted = settled;
        self.gaps -= self.entries.len() - kept;
        self.entries.truncate(kept);
        first
    }

    fn report(&self, from: usize, mut moved: impl FnMut(Waiter, Position)) {
        for (entry, position) in self.entries[from..].iter().zip(from as u32..) {
            if !entry.is_gap() {
                moved(entry.waiter, Position(position));
            }
        }
    }

    /// The drain's next entry, which may be a gap.
    #[inline(always)]
    pub(crate) fn peek(&self) -> Option<&Entry> {
        self.entries.get(self.next).filter(|_| self.next < self.end)
    }

    /// The drain's entry after `distance` more, which may be a gap.
    pub(crate) fn still_to_come(&self, distance: usize) -> Option<&Entry> {
        self.entries[self.next..self.end].get(distance)
    }

    /// An entry that the drain will probably come to `distance` turns from now.
    #[inline(always)]
    pub(crate) fn ahead(&self, distance: usize) -> Option<&Entry> {
        self.entries.get(self.next + distance)
    }

    /// Goes past the next entry, unless its order is after `limit`. It gives `Some(None)` for a gap.
    /// The entry leaves its span, and may be given a new order, later than all.
    #[inline(always)]
    pub(crate) fn next_single(&mut self, limit: Order) -> Option<Option<&mut Entry>> {
        let (at, next) = (
            self.next,
            *self.peek().filter(|entry| entry.order <= limit)?,
        );
        self.next += 1;
        match next.span {
            1 => {}
            0 => return Some(None),
            _ => self.split_span(at + 1),
        }
        Some(Some(&mut self.entries[at]))
    }

    /// Goes past the next entry if `take` says so. The queue has no spans.
    #[inline(always)]
    pub(crate) fn next_if<T>(&mut self, take: impl FnOnce(&Entry) -> Option<T>) -> Option<T> {
        let taken = take(self.peek()?)?;
        self.next += 1;
        Some(taken)
    }

    /// Goes past the next span if it `fits`, which a gap must not, and gives it the next orders.
    /// Gives its head as that was, and how many entries follow it.
    #[inline(always)]
    pub(crate) fn next_span(
        &mut self,
        next_order: &mut Order,
        fits: impl FnOnce(&Entry) -> bool,
    ) -> Option<(Entry, u32)> {
        let head = self
            .entries
            .get_mut(self.next)
            .filter(|_| self.next < self.end)?;
        if !fits(head) {
            return None;
        }
        let mut rest = 0;
        if head.span != 1 {
            cold_path();
            rest = head.span() - 1;
        }
        let before = *head;
        head.order = *next_order;
        *next_order += 1 + rest;
        self.next += 1 + rest as usize;
        Some((before, rest))
    }

    /// Takes the drain back to just after a waiter of the span that it has last gone past, and
    /// whose head had `old_order`.
    #[inline]
    pub(crate) fn go_back_to(&mut self, Position(at): Position, old_order: Order) {
        let rest = at as usize + 1;
        if rest < self.next {
            let passed = (rest - self.head_of(rest)) as u32;
            self.split_span(rest);
            (self.entries[rest].order, self.next) = (old_order + passed, rest);
        }
    }

    /// Gives a new order to the entry that the drain has just gone past. It must be the latest.
    #[inline(always)]
    pub(crate) fn reorder_current(&mut self, order: Order) {
        self.single_out(self.next - 1).order = order;
    }

    /// Replaces each order by another, without changing how they compare.
    pub(crate) fn renumber(&mut self, new: impl Fn(Order) -> Order) {
        for entry in &mut self.entries {
            entry.order = new(entry.order);
        }
    }

    pub(crate) fn copy_from(&mut self, other: &Self, peak: usize) {
        slab::copy(&mut self.entries, &other.entries, peak);
        (self.gaps, self.sorted, self.unjoined) = (other.gaps, other.sorted, other.unjoined);
    }

    #[cfg(feature = "__testing")]
    pub(crate) fn waiter_at(&self, position: Position) -> Waiter {
        self.entries[position.0 as usize].waiter
    }

    #[cfg(feature = "__testing")]
    pub(crate) fn check(&self) {
        let settled = (0..self.sorted as u32).filter(|&at| !self.entries[at as usize].is_gap());
        assert!(settled.is_sorted_by_key(|at| self.order_at(Position(at))));
        for (at, entry) in self
            .entries
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.is_gap())
        {
            let (head, offset) = (
                self.entries[self.head_of(at)],
                (at - self.head_of(at)) as u32,
            );
            assert!(offset < head.span() && (offset == 0 || at < self.sorted));
            let expected = (head.pool, head.slot + offset, head.waiter.0 + offset);
            assert_eq!((entry.pool, entry.slot, entry.waiter.0), expected);
        }
        assert_eq!(
            self.entries.iter().map(Entry::span).sum::<u32>() as usize,
            self.len()
        );
        assert_eq!(
            self.entries.iter().filter(|entry| entry.is_gap()).count(),
            self.gaps
        );
        assert_eq!((self.next, self.end), (0, 0));
    }
}
