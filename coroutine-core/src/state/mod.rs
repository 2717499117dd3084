//! All that a scheduler knows, but for the machines: plain data, the same for every world.
//!
//! A coroutine's life, with the function behind each arrow:
//!
//! ```text
//!        admit           next_turn            end            release
//! spawn -------> queued <=========> running -------> ended ---------> free row
//!                   |     suspend      |                ^
//!                   +---- cancel ------+--> cleanups ---+
//! ```
//!
//! A queued coroutine is in a [`line`] if it waits for the next tick, in a [`wheel`] if it waits for
//! a plain timer, and otherwise has a chain of [`leaf`]s. Each wait takes the next *order* number,
//! and a drain ([`pass`]) resumes what is due by that number.
//!
//! # What a save must hold
//!
//! Between drains, these decide all later behaviour, and equal runs have equal ones:
//!
//! - `time`, `spawned`, the chain of free rows, and `cleanups`;
//! - each owner's pause and scale (sort them, since hash order differs);
//! - for each row in use, its serial number, its owner, its `OwnClocks` and its machine;
//! - for each live row, `Task::PAUSED`, and [`State::awaited`] with the orders replaced by ranks.
//!
//! The rest is layout. To rebuild it, fill `tasks` using `Task::new` and `take_slot`, and count
//! `running`. Set the owners' paces, then `join_owner` for live rows by serial number; a cancelled
//! row has only `extra(row).owner`. Then `set_own_clocks`, `next_order`, and last [`State::rearm`].

pub(crate) mod leaf;
pub(crate) mod line;
pub(crate) mod owner;
mod pass;
pub(crate) mod prefetch;
pub(crate) mod queue;
pub(crate) mod storage;
mod stretch;
pub(crate) mod task;
pub(crate) mod turn;
mod wheel;

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::array;

use self::leaf::{Key, Leaf};
use self::line::Buffer;
use self::owner::{ClocksSlot, Extra, Group};
use self::pass::Pass;
use self::storage::{Slab, Table};
use self::task::{Slots, Task};
use self::turn::Turn;
use self::wheel::Wheel;
use crate::time::{Clock, Time, Unit};
use crate::{Owner, ResumePoint};

/// Marks a timer's id as a leaf rather than a row.
const LEAF: u32 = 1 << 31;

pub(crate) struct State {
    pub(crate) time: Time,
    /// The order of its free rows decides future handles.
    pub(crate) tasks: Slab<Task>,
    /// The latest serial number. No row has a greater one.
    pub(crate) spawned: u64,
    /// How many rows are live.
    pub(crate) running: usize,
    /// How many rows are transient.
    pub(crate) transient: usize,
    /// Exactly the rows that are in use but not live, in cancel order.
    pub(crate) cleanups: VecDeque<u32>,
    /// By pool number. A missing one is empty.
    pub(crate) slots: Vec<Slots>,

    pub(crate) owners: Table<Owner, Group>,
    extras: Slab<Extra>,
    clocks: Slab<ClocksSlot>,

    /// Greater than the order of every wait.
    pub(crate) next_order: u64,
    buffers: [Buffer; 16],
    /// The buffer that each line is pushed to. The other is empty, unless it is being drained.
    writing: [u8; 8],
    wheels: [Wheel; 12],
    leaves: Slab<Leaf>,
    /// The first leaf of each list of waiters. No list is empty.
    waiters: Table<Key, u32>,
    /// For each point, in no order, the leaves that wait for no more than a tick.
    ready: [Vec<u32>; 4],

    // These two hold nothing between calls.
    pub(crate) pass: Pass,
    pub(crate) turn: Turn,
}

impl State {
    pub(crate) fn new(home: ResumePoint) -> Self {
        Self {
            time: Time::new(home),
            tasks: Slab::default(),
            spawned: 0,
            running: 0,
            transient: 0,
            cleanups: VecDeque::new(),
            slots: Vec::new(),
            owners: Table::default(),
            extras: Slab::default(),
            clocks: Slab::default(),
            next_order: 0,
            buffers: Default::default(),
            writing: array::from_fn(|line| 2 * line as u8),
            wheels: array::from_fn(|wheel| Wheel::new(wheel_kind(wheel as u8).1)),
            leaves: Slab::default(),
            waiters: Table::default(),
            ready: Default::default(),
            pass: Pass::default(),
            turn: Turn::new(home),
        }
    }

    /// The most coroutines that it has held at once.
    #[inline]
    pub(crate) fn load(&self) -> usize {
        self.tasks.items.len()
    }

    /// The low bits of the tick of `point`, which tell a wait made in this tick from an older one.
    #[inline]
    fn tick(&self, point: ResumePoint) -> u32 {
        self.time.read(Clock::of(point, Unit::Ticks)) as u32
    }

    /// Becomes a copy of `other`, keeping its own memory. Neither is in a drain.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.time = other.time;
        self.turn.point = other.time.home;
        self.tasks.copy_from(&other.tasks);
        self.spawned = other.spawned;
        self.running = other.running;
        self.transient = other.transient;
        self.cleanups.clear();
        self.cleanups.reserve_exact(other.cleanups.capacity());
        self.cleanups.extend(&other.cleanups);
        let pools = self.slots.len().max(other.slots.len());
        self.slots.resize_with(pools, Slots::default);
        let unused = Slots::default();
        for (pool, slots) in self.slots.iter_mut().enumerate() {
            let from = other.slots.get(pool).unwrap_or(&unused);
            slots.len = from.len;
            storage::copy(&mut slots.free, &from.free);
        }
        self.owners.copy_from(&other.owners);
        self.extras.copy_from(&other.extras);
        self.clocks.copy_from(&other.clocks);
        self.next_order = other.next_order;
        for (buffer, from) in self.buffers.iter_mut().zip(&other.buffers) {
            buffer.copy_from(from);
        }
        self.writing = other.writing;
        for (wheel, from) in self.wheels.iter_mut().zip(&other.wheels) {
            wheel.copy_from(from);
        }
        self.leaves.copy_from(&other.leaves);
        self.waiters.copy_from(&other.waiters);
        for (ready, from) in self.ready.iter_mut().zip(&other.ready) {
            storage::copy(ready, from);
        }
    }
}

#[inline]
fn wheel_of(point: ResumePoint, unit: Unit) -> u8 {
    3 * point as u8 + unit as u8
}

fn wheel_kind(wheel: u8) -> (ResumePoint, Unit) {
    let wheel = usize::from(wheel);
    (ResumePoint::ALL[wheel / 3], Unit::ALL[wheel % 3])
}

/// Records where a wheel has put a timer.
#[inline]
fn mover(tasks: &mut Slab<Task>, leaves: &mut Slab<Leaf>) -> impl FnMut(u32, u32) {
    |id, position| match id & LEAF {
        0 => tasks[id].position = position,
        _ => leaves[id & !LEAF].position = position,
    }
}
