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

use alloc::vec::Vec;

use super::{Order, Position, Waiter};
use crate::base::id::MachineId;
use crate::base::slab;

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) order: Order,
    pub(crate) waiter: Waiter,
    /// A copy, so that a drain need not visit the task table. A gap has [`MachineId::NONE`].
    pub(crate) machine: MachineId,
}

impl Entry {
    const GAP: Self = Self {
        order: 0,
        waiter: Waiter::NOBODY,
        machine: MachineId::NONE,
    };

    #[inline]
    pub(crate) fn is_gap(&self) -> bool {
        self.waiter == Waiter::NOBODY
    }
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
    /// The newcomers, during a merge.
    scratch: Vec<Entry>,
}

impl OrderedQueue {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.entries.len() - self.gaps
    }

    pub(crate) fn get(&self, position: Position) -> &Entry {
        &self.entries[position.0 as usize]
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
        core::mem::replace(&mut self.entries[position.0 as usize], Entry::GAP)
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
        let is_due = |entry: &Entry| !entry.is_gap() && entry.order < first_of_tick;
        self.end = self.entries.iter().rposition(is_due).map_or(0, |at| at + 1);
        // Those that stay will get later orders than the rest have.
        self.sorted = self.end;
    }

    #[inline]
    pub(crate) fn close(&mut self) {
        (self.next, self.end) = (0, 0);
    }

    /// Sorts the newcomers in, and closes the gaps if there are many.
    fn settle(&mut self, peak: usize, moved: impl FnMut(Waiter, Position)) {
        let many_gaps = 8 * self.gaps > self.entries.len();
        let mut from = self.close_gaps(if many_gaps { 0 } else { self.sorted });
        let (settled, newcomers) = self.entries.split_at_mut(self.sorted);
        newcomers.sort_unstable_by_key(|entry| entry.order);
        from = from.min(settled.len());
        let last = settled.iter().rfind(|entry| !entry.is_gap());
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
            let comes_first = |entry: &Entry| !entry.is_gap() && entry.order <= newcomer.order;
            let after = entries[..settled].iter().rposition(comes_first);
            let after = after.map_or(0, |at| at + 1);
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
        let mut kept = first;
        for index in first..self.entries.len() {
            let entry = self.entries[index];
            self.entries[kept] = entry;
            kept += usize::from(!entry.is_gap());
            self.sorted -= usize::from(entry.is_gap() && index < sorted);
        }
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

    /// Goes past the next entry if `take` says so. That may give it a new order, later than all.
    #[inline(always)]
    pub(crate) fn next_if<T>(&mut self, take: impl FnOnce(&mut Entry) -> Option<T>) -> Option<T> {
        let taken = take(
            self.entries
                .get_mut(self.next)
                .filter(|_| self.next < self.end)?,
        )?;
        self.next += 1;
        Some(taken)
    }

    /// Gives a new order to the entry that the drain has just gone past. It must be the latest.
    #[inline(always)]
    pub(crate) fn reorder_current(&mut self, order: Order) {
        self.entries[self.next - 1].order = order;
    }

    /// Replaces each order by another, without changing how they compare.
    pub(crate) fn renumber(&mut self, new: impl Fn(Order) -> Order) {
        for entry in &mut self.entries {
            entry.order = new(entry.order);
        }
    }

    pub(crate) fn copy_from(&mut self, other: &Self, peak: usize) {
        slab::copy(&mut self.entries, &other.entries, peak);
        (self.gaps, self.sorted) = (other.gaps, other.sorted);
    }

    #[cfg(feature = "__testing")]
    pub(crate) fn check(&self) {
        let settled = self.entries[..self.sorted].iter();
        assert!(
            settled
                .filter(|entry| !entry.is_gap())
                .is_sorted_by_key(|entry| entry.order)
        );
        assert_eq!(
            self.entries.iter().filter(|entry| entry.is_gap()).count(),
            self.gaps
        );
        assert_eq!((self.next, self.end), (0, 0));
    }
}
