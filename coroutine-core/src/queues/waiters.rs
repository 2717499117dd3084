//! The waiters for each of many keys, such as signals.
//!
//! A key has a list of small blocks, so that waking a crowd reads its ids in sequence. A waiter keeps
//! its position, and one that leaves makes a hole. No block is all holes.
//!
//! A key that has a small number of its own, as a task has its row, also has a *seat* for one waiter.
//! Most have no more than one, and so need no list.

use super::{Position, Waiter};
use crate::base::index::Keyed;
use crate::base::lists::{self, Listed, Lists};
use crate::base::slab::{Column, Id, Linked, NONE, SMALL, Slab, id};

const BLOCK: usize = 7;
const ALL_HOLES: u8 = (1 << BLOCK) - 1;

id!(struct BlockId);
id!(pub(crate) struct Seat);

/// Marks a position as a seat.
const SEATED: u32 = 1 << 31;

/// A list whose key has been forgotten: its next block, or `NONE`.
pub(crate) struct TakenList(u32);

#[derive(Clone, Copy)]
struct Block {
    key: u64,
    link: u32,
    next: u32,
    /// A bit for each place in `waiters` that is free.
    holes: u8,
    waiters: [Waiter; BLOCK],
}

#[inline(always)]
fn position(block: u32, nth: u32) -> Position {
    Position(block << 3 | nth)
}

#[inline(always)]
fn place(Position(position): Position) -> (BlockId, usize) {
    (BlockId(position >> 3), position as usize % 8)
}

impl Linked for Block {
    fn link(&self) -> u32 {
        self.link
    }

    fn set_link(&mut self, link: u32) {
        self.link = link;
    }
}

impl Keyed for Block {
    fn key(&self) -> u64 {
        self.key
    }
}

impl Listed for Block {
    fn next(&self) -> u32 {
        self.next
    }

    fn set_next(&mut self, next: u32) {
        self.next = next;
    }
}

/// What a key stands for. Equal keys of two topics have nothing to do with each other.
#[derive(Clone, Copy)]
pub(crate) enum Topic {
    Signal,
    Task,
    Future,
    Doze,
}

#[derive(Default)]
pub(crate) struct WaiterLists {
    blocks: Slab<BlockId, Block>,
    lists: [Lists; 4],
    seats: Column<Seat, Waiter>,
    /// How many waiters there are, in lists and in seats.
    len: usize,
    /// How many the blocks have been made ready for.
    room: usize,
}

impl WaiterLists {
    #[cfg(feature = "__testing")]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// What a copy costs, counted in items of the size of a task.
    pub(crate) fn footprint(&self) -> usize {
        2 * self.blocks.peak()
    }

    /// Makes room for blocks that have become sparse. Among a few waiters each may come to have one to
    /// itself. In a crowd whose waiters leave at random, a block keeps more than two on average.
    #[inline(always)]
    fn count_one(&mut self, peak: usize) {
        self.len += 1;
        if self.len > self.room {
            self.room = self.len;
            (self.blocks).reserve((self.len / 2).max(self.len.min(SMALL)), peak);
        }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, topic: Topic, key: u64, waiter: Waiter, peak: usize) -> Position {
        self.count_one(peak);
        let blocks = self.blocks.items_mut();
        let first = self.lists[topic as usize].search(blocks, key);
        if let Some(first) = first {
            // The newest block is the second, unless it is alone.
            let newest = lists::after(blocks, first).unwrap_or(first);
            let block = &mut blocks[newest as usize];
            let hole = block.holes.trailing_zeros();
            if let Some(place) = block.waiters.get_mut(hole as usize) {
                (*place, block.holes) = (waiter, block.holes & (block.holes - 1));
                return position(newest, hole);
            }
        }
        self.add_block(topic, key, waiter, first, peak)
    }

    #[inline(never)]
    fn add_block(
        &mut self,
        topic: Topic,
        key: u64,
        waiter: Waiter,
        first: Option<u32>,
        peak: usize,
    ) -> Position {
        let block = Block {
            key,
            link: NONE,
            next: NONE,
            holes: ALL_HOLES - 1,
            waiters: [waiter; BLOCK],
        };
        let block = self.blocks.insert(block, peak).index();
        assert!(block < SEATED >> 3, "too many waits");
        self.lists[topic as usize].add(self.blocks.items_mut(), block, first, peak);
        position(block, 0)
    }

    #[inline]
    pub(crate) fn remove(&mut self, topic: Topic, position: Position) {
        self.len -= 1;
        if position.0 & SEATED != 0 {
            self.seats.take(Seat(position.0 & !SEATED));
            return;
        }
        let (id, nth) = place(position);
        let holes = &mut self.blocks[id].holes;
        *holes |= 1 << nth;
        if *holes == ALL_HOLES {
            self.lists[topic as usize].remove(self.blocks.items_mut(), id.0);
            self.blocks.remove(id);
        }
    }

    /// Gives a waiter for a task the seat, unless that is taken.
    #[inline]
    pub(crate) fn seat(&mut self, seat: Seat, waiter: Waiter, peak: usize) -> Option<Position> {
        (self.seats.get(seat) == Waiter::NOBODY).then(|| {
            // As many waiters may come to share their keys, and so need lists.
            self.count_one(peak);
            self.lists[Topic::Task as usize].reserve(self.len, peak);
            self.seats.set(seat, waiter, peak);
            Position(SEATED | seat.0)
        })
    }

    #[inline(always)]
    pub(crate) fn unseat(&mut self, seat: Seat) -> Option<Waiter> {
        let waiter = Some(self.seats.take(seat)).filter(|&waiter| waiter != Waiter::NOBODY);
        waiter.inspect(|_| self.len -= 1)
    }

    /// The seat that a position is, with its waiter.
    #[cfg(feature = "__testing")]
    pub(crate) fn seated_at(&self, Position(position): Position) -> Option<(Seat, Waiter)> {
        let seat = (position & SEATED != 0).then_some(Seat(position & !SEATED))?;
        Some((seat, self.seats.get(seat)))
    }

    /// The waiter at a position in a list, and its key.
    pub(crate) fn get(&self, position: Position) -> (Waiter, u64) {
        let (id, nth) = place(position);
        (self.blocks[id].waiters[nth], self.blocks[id].key)
    }

    /// Forgets a key. The caller must [take](Self::take_next) all its waiters.
    #[inline(always)]
    pub(crate) fn take_list(&mut self, topic: Topic, key: u64) -> Option<TakenList> {
        let block = self.lists[topic as usize].take(self.blocks.items_mut(), key)?;
        Some(TakenList(block))
    }

    /// Gives the waiters of the list's next block.
    #[inline(always)]
    pub(crate) fn take_next(
        &mut self,
        list: &mut TakenList,
    ) -> Option<impl Iterator<Item = Waiter> + use<>> {
        let block = *self.blocks.items().get(list.0 as usize)?;
        self.blocks
            .remove(BlockId(core::mem::replace(&mut list.0, block.next)));
        self.len -= BLOCK - block.holes.count_ones() as usize;
        let places = block.waiters.into_iter().enumerate();
        Some(
            places.filter_map(move |(nth, waiter)| (block.holes >> nth & 1 == 0).then_some(waiter)),
        )
    }

    /// In an order on which nothing may depend.
    pub(crate) fn keys(&self, topic: Topic) -> impl Iterator<Item = u64> {
        self.lists[topic as usize].keys(self.blocks.items())
    }

    /// Whether a walk of the key's list would come to the position.
    #[cfg(feature = "__testing")]
    pub(crate) fn reaches(&self, topic: Topic, key: u64, position: Position) -> bool {
        let mut blocks = self.lists[topic as usize].iter(self.blocks.items(), key);
        blocks.any(|block| block == place(position).0.0)
    }

    pub(crate) fn copy_from(&mut self, other: &Self, peak: usize) {
        self.seats.copy_from(&other.seats, peak);
        // The next waiter checks the room again.
        (self.len, self.room) = (other.len, 0);
        if self.blocks.peak() + other.blocks.peak() == 0 {
            return;
        }
        self.blocks.copy_from(&other.blocks, peak);
        for (lists, from) in self.lists.iter_mut().zip(&other.lists) {
            lists.copy_from(from, peak);
        }
    }
}
