//! The timers of one clock at one point.
//!
//! Deadlines within [`BUCKETS`] buckets of now go in a ring, where adding, removing and expiring
//! take constant time. Later ones go in a heap, whose cost is spread over their long wait. Buckets
//! are chains of small chunks from one arena: they are read in sequence, and share their memory.
//!
//! Each timer has a position, for removal. Whenever that changes, `moved(id, position)` is called.

use alloc::vec::Vec;

use super::prefetch::Span;
use super::storage::{self, Linked, NONE, Slab};
use crate::time::Unit;

const BUCKETS: u64 = 256;
const CHUNK: u32 = 16;
/// Marks a position as an index into the heap.
const FAR: u32 = 1 << 31;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(crate) struct Timer {
    pub(crate) deadline: u64,
    pub(crate) order: u64,
    pub(crate) id: u32,
}

/// A timer in the ring. That spans no more than 32 bits, so the rest of its deadline is implied.
#[derive(Clone, Copy, Default)]
struct Near {
    order: u64,
    deadline: u32,
    id: u32,
}

/// The neighbours of a chunk. They lie apart from its timers, so that a walk along a bucket need not
/// wait for one chunk to come from memory before it asks for the next.
#[derive(Clone, Copy)]
struct Chunk {
    previous: u32,
    next: u32,
}

impl Linked for Chunk {
    fn link(&mut self) -> &mut u32 {
        &mut self.next
    }
}

/// All its chunks but the last are full.
#[derive(Clone, Copy)]
struct Bucket {
    first: u32,
    last: u32,
    len: u32,
}

const EMPTY: Bucket = Bucket {
    first: NONE,
    last: NONE,
    len: 0,
};

#[derive(Default)]
pub(crate) struct Wheel {
    /// A bucket spans `2^shift` of the clock.
    shift: u32,
    /// No timer in the ring is due at this reading, or [`BUCKETS`] buckets or more beyond it.
    expired_to: u64,
    in_ring: usize,
    /// How many timers the ring has been made ready for.
    room: usize,
    /// Empty until it is needed.
    ring: Vec<Bucket>,
    chunks: Slab<Chunk>,
    /// [`CHUNK`] for each chunk, by position.
    timers: Vec<Near>,
    heap: Vec<Timer>,
}

impl Wheel {
    pub(crate) fn new(unit: Unit) -> Self {
        // 2^24 ns is about one frame at 60 Hz.
        let shift = if unit == Unit::Ticks { 0 } else { 24 };
        Self {
            shift,
            ..Self::default()
        }
    }

    pub(crate) fn get(&self, position: u32) -> Timer {
        match position & FAR {
            0 => self.widen(self.timers[position as usize]),
            _ => self.heap[(position & !FAR) as usize],
        }
    }

    #[inline]
    fn widen(&self, near: Near) -> Timer {
        let ahead = near.deadline.wrapping_sub(self.expired_to as u32);
        Timer {
            deadline: self.expired_to + u64::from(ahead),
            order: near.order,
            id: near.id,
        }
    }

    /// Adds a timer whose deadline is after `now`.
    #[inline(always)]
    pub(crate) fn insert(
        &mut self,
        timer: Timer,
        now: u64,
        load: usize,
        mut moved: impl FnMut(u32, u32),
    ) {
        if self.in_ring == 0 {
            self.expired_to = now;
        }
        if (timer.deadline >> self.shift) - (self.expired_to >> self.shift) >= BUCKETS {
            let index = storage::push(&mut self.heap, timer, load);
            return self.sift(index as usize, &mut moved);
        }
        self.in_ring += 1;
        if self.in_ring > self.room {
            self.make_room(load);
        }
        moved(timer.id, self.push(timer));
    }

    /// Reserves for the worst spread over the buckets, since the spread shifts from frame to frame.
    #[cold]
    fn make_room(&mut self, load: usize) {
        self.room = self.in_ring;
        let worst = self.room / CHUNK as usize + self.room.min(BUCKETS as usize) + 1;
        if worst > self.chunks.items.capacity() {
            storage::grow(&mut self.chunks.items, worst, load / CHUNK as usize);
        }
        let room = self.chunks.items.capacity() * CHUNK as usize;
        self.timers.reserve_exact(room - self.timers.len());
        self.ring.resize(BUCKETS as usize, EMPTY);
    }

    #[inline]
    fn bucket_of(&self, deadline: u64) -> usize {
        ((deadline >> self.shift) % BUCKETS) as usize
    }

    #[inline(always)]
    fn push(&mut self, timer: Timer) -> u32 {
        let index = self.bucket_of(timer.deadline);
        let offset = self.ring[index].len % CHUNK;
        if offset == 0 {
            self.add_chunk(index);
        }
        let bucket = &mut self.ring[index];
        bucket.len += 1;
        let position = bucket.last * CHUNK + offset;
        self.timers[position as usize] = Near {
            order: timer.order,
            deadline: timer.deadline as u32,
            id: timer.id,
        };
        position
    }

    fn add_chunk(&mut self, bucket: usize) {
        let bucket = &mut self.ring[bucket];
        let chunk = Chunk {
            previous: bucket.last,
            next: NONE,
        };
        let chunk = self.chunks.insert(chunk, 0);
        if (chunk * CHUNK) as usize == self.timers.len() {
            self.timers.extend([Near::default(); CHUNK as usize]);
        }
        match bucket.last {
            NONE => bucket.first = chunk,
            last => self.chunks[last].next = chunk,
        }
        bucket.last = chunk;
    }

    pub(crate) fn remove(&mut self, position: u32, mut moved: impl FnMut(u32, u32)) {
        if position & FAR != 0 {
            return self.remove_far((position & !FAR) as usize, &mut moved);
        }
        self.in_ring -= 1;
        let index = self.bucket_of(self.get(position).deadline);
        let bucket = &mut self.ring[index];
        bucket.len -= 1;
        let (last, offset) = (bucket.last, bucket.len % CHUNK);
        if last * CHUNK + offset != position {
            let filler = self.timers[(last * CHUNK + offset) as usize];
            self.timers[position as usize] = filler;
            moved(filler.id, position);
        }
        if offset == 0 {
            bucket.last = self.chunks[last].previous;
            self.chunks.remove(last);
        }
    }

    /// Takes out the timers that are due at `now`, in no particular order.
    pub(crate) fn expire(
        &mut self,
        now: u64,
        mut due: impl FnMut(Timer),
        mut moved: impl FnMut(u32, u32),
    ) {
        if self.in_ring > 0 && now > self.expired_to {
            let first = self.expired_to >> self.shift;
            let last = (now >> self.shift).min(first.saturating_add(BUCKETS - 1));
            for index in first..=last {
                self.expire_bucket((index % BUCKETS) as usize, now, &mut due, &mut moved);
            }
            self.expired_to = now;
        }
        while let Some(&timer) = self.heap.first().filter(|timer| timer.deadline <= now) {
            self.remove_far(0, &mut moved);
            due(timer);
        }
    }

    fn expire_bucket(
        &mut self,
        index: usize,
        now: u64,
        due: &mut impl FnMut(Timer),
        moved: &mut impl FnMut(u32, u32),
    ) {
        let mut rest = core::mem::replace(&mut self.ring[index], EMPTY);
        while rest.len > 0 {
            let (chunk, count) = (rest.first, rest.len.min(CHUNK));
            (rest.first, rest.len) = (self.chunks[chunk].next, rest.len - count);
            if rest.len > 0 {
                // Four timers fill a cache line.
                for offset in [0, 4, 8, 12, CHUNK - 1] {
                    Span::of(&self.timers).prefetch(rest.first * CHUNK + offset);
                }
            }
            // If the timers that stay are given this chunk, none is written before it is read.
            self.chunks.remove(chunk);
            for position in chunk * CHUNK..chunk * CHUNK + count {
                let timer = self.widen(self.timers[position as usize]);
                if timer.deadline <= now {
                    self.in_ring -= 1;
                    due(timer);
                } else {
                    moved(timer.id, self.push(timer));
                }
            }
        }
    }

    fn remove_far(&mut self, index: usize, moved: &mut impl FnMut(u32, u32)) {
        self.heap.swap_remove(index);
        if index < self.heap.len() {
            self.sift(index, moved);
        }
    }

    /// Moves a timer up or down to its place in the heap.
    fn sift(&mut self, mut hole: usize, moved: &mut impl FnMut(u32, u32)) {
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
            moved(heap[hole].id, FAR | hole as u32);
            hole = next;
        }
        heap[hole] = timer;
        moved(timer.id, FAR | hole as u32);
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        (self.expired_to, self.in_ring) = (other.expired_to, other.in_ring);
        self.room = self.room.max(other.room);
        if other.ring.is_empty() {
            self.ring.fill(EMPTY);
        } else {
            storage::copy(&mut self.ring, &other.ring);
        }
        self.chunks.copy_from(&other.chunks);
        storage::copy(&mut self.timers, &other.timers);
        storage::copy(&mut self.heap, &other.heap);
    }
}
