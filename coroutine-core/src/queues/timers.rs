//! The timers of one clock at one point.
//!
//! Deadlines within [`BUCKETS`] buckets of now go in a ring, where adding, removing and expiring
//! take constant time. Later ones go in a heap, whose cost is spread over their long wait. Buckets
//! are chains of small chunks from one arena: they are read in sequence, and share their memory.
//!
//! Each timer has a position, for removal. Whenever that changes, `moved(waiter, position)` is called.

use alloc::vec::Vec;

use super::{Position, Waiter};
use crate::base::clock::Unit;
use crate::base::slab::{self, Id, Linked, NONE, Slab, id};

const BUCKETS: u64 = 256;
const CHUNK: u32 = 8;
/// Marks a position as an index into the heap.
const FAR: u32 = 1 << 31;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Timer {
    deadline: u64,
    waiter: Waiter,
}

/// A timer in the ring. The ring spans no more than 32 bits, so the rest of a deadline is implied.
#[derive(Clone, Copy)]
struct Near {
    deadline: u32,
    waiter: Waiter,
}

id!(struct ChunkId);

/// The neighbours of a chunk, in the circle of its bucket. They lie apart from its timers, so that a
/// walk along a bucket need not wait for one chunk to come from memory before it asks for the next.
#[derive(Clone, Copy)]
struct Chunk {
    previous: u32,
    next: u32,
}

impl Linked for Chunk {
    fn link(&self) -> u32 {
        self.next
    }

    fn set_link(&mut self, link: u32) {
        self.next = link;
    }
}

/// The position of its last timer. All its other chunks are full.
type Bucket = u32;

/// One less than a multiple of [`CHUNK`], so that it looks like a bucket whose last chunk is full.
const EMPTY: Bucket = NONE;

#[derive(Default)]
pub(crate) struct TimerWheel {
    /// A bucket spans `2^shift` of the clock.
    shift: u32,
    /// No timer in the ring is due at this reading, or [`BUCKETS`] buckets or more beyond it.
    expired_to: u64,
    in_ring: usize,
    /// How many timers the ring has been made ready for.
    room: usize,
    /// Empty until it is needed.
    ring: Vec<Bucket>,
    chunks: Slab<ChunkId, Chunk>,
    /// [`CHUNK`] for each chunk, by position.
    timers: Vec<Near>,
    heap: Vec<Timer>,
}

impl TimerWheel {
    pub(crate) fn new(unit: Unit) -> Self {
        // 2^24 ns is about one frame at 60 Hz.
        let shift = if unit == Unit::Ticks { 0 } else { 24 };
        Self {
            shift,
            ..Self::default()
        }
    }

    /// The waiter and the deadline of a timer.
    pub(crate) fn get(&self, Position(position): Position) -> (Waiter, u64) {
        let timer = match position & FAR {
            0 => self.widen(self.timers[position as usize]),
            _ => self.heap[(position & !FAR) as usize],
        };
        (timer.waiter, timer.deadline)
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.in_ring + self.heap.len()
    }

    /// A reading before which no timer is due, if there is any timer.
    pub(crate) fn earliest(&self) -> Option<u64> {
        let first = self.expired_to >> self.shift;
        let near = (first..first + BUCKETS)
            .take_while(|_| self.in_ring > 0)
            .find(|index| self.ring[(index % BUCKETS) as usize] != EMPTY);
        let far = self.heap.first().map(|timer| timer.deadline);
        near.map(|index| index << self.shift)
            .into_iter()
            .chain(far)
            .min()
    }

    /// What a copy costs, counted in items of the size of a task.
    pub(crate) fn footprint(&self) -> usize {
        self.timers.len() / 4 + self.heap.len() / 2
    }

    #[inline]
    fn widen(&self, near: Near) -> Timer {
        let ahead = near.deadline.wrapping_sub(self.expired_to as u32);
        Timer {
            deadline: self.expired_to + u64::from(ahead),
            waiter: near.waiter,
        }
    }

    /// Adds a timer whose deadline is after `now`, unless that is beyond the ring.
    #[inline(always)]
    pub(crate) fn insert_near(
        &mut self,
        waiter: Waiter,
        deadline: u64,
        now: u64,
        peak: usize,
    ) -> Option<Position> {
        if self.in_ring == 0 {
            self.expired_to = now;
        }
        if (deadline >> self.shift) - (self.expired_to >> self.shift) >= BUCKETS {
            return None;
        }
        self.in_ring += 1;
        if self.in_ring > self.room {
            self.make_room(peak);
        }
        Some(self.push(Timer { deadline, waiter }))
    }

    /// Adds a timer whose deadline is beyond the ring.
    #[inline(never)]
    pub(crate) fn insert_far(
        &mut self,
        waiter: Waiter,
        deadline: u64,
        peak: usize,
        mut moved: impl FnMut(Waiter, Position),
    ) -> Position {
        let index = slab::push(&mut self.heap, Timer { deadline, waiter }, peak);
        self.sift(index as usize, &mut moved)
    }

    /// Reserves for the worst spread over the buckets, since the spread shifts from frame to frame.
    #[cold]
    fn make_room(&mut self, peak: usize) {
        self.room = self.in_ring;
        let worst = self.room / CHUNK as usize + self.room.min(BUCKETS as usize) + 1;
        let room = self.chunks.reserve(worst, peak / CHUNK as usize) * CHUNK as usize;
        self.timers.reserve_exact(room - self.timers.len());
        self.ring.resize(BUCKETS as usize, EMPTY);
    }

    #[inline]
    fn bucket_of(&self, deadline: u64) -> usize {
        ((deadline >> self.shift) % BUCKETS) as usize
    }

    #[inline(always)]
    fn push(&mut self, timer: Timer) -> Position {
        let index = self.bucket_of(timer.deadline);
        let mut position = self.ring[index] + 1;
        if position.is_multiple_of(CHUNK) {
            position = self.add_chunk(self.ring[index]) * CHUNK;
        }
        self.ring[index] = position;
        self.timers[position as usize] = Near {
            deadline: timer.deadline as u32,
            waiter: timer.waiter,
        };
        Position(position)
    }

    fn add_chunk(&mut self, bucket: Bucket) -> u32 {
        let (previous, next) = (NONE, NONE);
        let chunk = self.chunks.insert(Chunk { previous, next }, 0).index();
        if (chunk * CHUNK) as usize == self.timers.len() {
            let (deadline, waiter) = (0, Waiter::NOBODY);
            self.timers
                .extend([Near { deadline, waiter }; CHUNK as usize]);
        }
        let (last, first) = match bucket {
            EMPTY => (chunk, chunk),
            _ => (bucket / CHUNK, self.chunks[ChunkId(bucket / CHUNK)].next),
        };
        self.link(last, chunk);
        self.link(chunk, first);
        chunk
    }

    #[inline]
    fn link(&mut self, chunk: u32, next: u32) {
        (
            self.chunks[ChunkId(chunk)].next,
            self.chunks[ChunkId(next)].previous,
        ) = (next, chunk);
    }

    pub(crate) fn remove(
        &mut self,
        Position(position): Position,
        mut moved: impl FnMut(Waiter, Position),
    ) {
        if position & FAR != 0 {
            return self.remove_far((position & !FAR) as usize, &mut moved);
        }
        self.in_ring -= 1;
        let index = self.bucket_of(self.get(Position(position)).1);
        let last = self.ring[index];
        self.ring[index] = last.wrapping_sub(1);
        if last != position {
            let filler = self.timers[last as usize];
            self.timers[position as usize] = filler;
            moved(filler.waiter, Position(position));
        }
        if last.is_multiple_of(CHUNK) {
            let Chunk { previous, next } = self.chunks[ChunkId(last / CHUNK)];
            self.link(previous, next);
            self.chunks.remove(ChunkId(last / CHUNK));
            self.ring[index] = match previous == last / CHUNK {
                true => EMPTY,
                false => previous * CHUNK + (CHUNK - 1),
            };
        }
    }

    /// Takes out the timers that are due at `now`, in no particular order. `tell` is given each of
    /// those with `None`, and each of the others that moves with its new position.
    #[inline]
    pub(crate) fn expire(&mut self, now: u64, mut tell: impl FnMut(Waiter, Option<Position>)) {
        if self.in_ring > 0 && now > self.expired_to {
            let first = self.expired_to >> self.shift;
            let last = (now >> self.shift).min(first.saturating_add(BUCKETS - 1));
            for index in first..=last {
                self.expire_bucket((index % BUCKETS) as usize, now, &mut tell);
            }
            self.expired_to = now;
        }
        while let Some(&timer) = self.heap.first().filter(|timer| timer.deadline <= now) {
            self.remove_far(0, &mut |waiter, position| tell(waiter, Some(position)));
            tell(timer.waiter, None);
        }
    }

    fn expire_bucket(
        &mut self,
        index: usize,
        now: u64,
        tell: &mut impl FnMut(Waiter, Option<Position>),
    ) {
        let last = core::mem::replace(&mut self.ring[index], EMPTY);
        let mut next = (last != EMPTY).then(|| self.chunks[ChunkId(last / CHUNK)].next);
        while let Some(chunk) = next {
            next = (chunk != last / CHUNK).then(|| self.chunks[ChunkId(chunk)].next);
            let end = next.map_or(last + 1, |_| (chunk + 1) * CHUNK);
            // If the timers that stay are given this chunk, none is written before it is read.
            self.chunks.remove(ChunkId(chunk));
            for position in chunk * CHUNK..end {
                let timer = self.widen(self.timers[position as usize]);
                if timer.deadline <= now {
                    self.in_ring -= 1;
                    tell(timer.waiter, None);
                } else {
                    tell(timer.waiter, Some(self.push(timer)));
                }
            }
        }
    }

    fn remove_far(&mut self, index: usize, moved: &mut impl FnMut(Waiter, Position)) {
        self.heap.swap_remove(index);
        if let Some(&Timer { waiter, .. }) = self.heap.get(index) {
            let position = self.sift(index, moved);
            moved(waiter, position);
        }
    }

    /// Moves a timer up or down to its place in the heap, which it returns.
    fn sift(&mut self, mut hole: usize, moved: &mut impl FnMut(Waiter, Position)) -> Position {
        let heap = &mut self.heap[..];
        let timer = heap[hole];
        loop {
            let (parent, mut child) = (hole.saturating_sub(1) / 2, 2 * hole + 1);
            if child + 1 < heap.len() && heap[child + 1].deadline < heap[child].deadline {
                child += 1;
            }
            let next = if hole > 0 && heap[parent].deadline > timer.deadline {
                parent
            } else if child < heap.len() && heap[child].deadline < timer.deadline {
                child
            } else {
                break;
            };
            heap[hole] = heap[next];
            moved(heap[hole].waiter, Position(FAR | hole as u32));
            hole = next;
        }
        heap[hole] = timer;
        Position(FAR | hole as u32)
    }

    #[inline]
    pub(crate) fn copy_from(&mut self, other: &Self, peak: usize) {
        if self.ring.capacity() | self.len() | other.ring.capacity() | other.heap.capacity() != 0 {
            self.copy_used(other, peak);
        }
    }

    fn copy_used(&mut self, other: &Self, peak: usize) {
        (self.expired_to, self.in_ring) = (other.expired_to, other.in_ring);
        // The next timer checks the room again.
        self.room = 0;
        slab::copy(&mut self.ring, &other.ring, peak);
        self.chunks.copy_from(&other.chunks, peak);
        slab::copy(&mut self.timers, &other.timers, peak);
        slab::copy(&mut self.heap, &other.heap, peak);
    }
}
