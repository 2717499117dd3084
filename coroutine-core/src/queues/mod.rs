//! The queues in which waits lie until they are due.
//!
//! They hold opaque [`Waiter`]s. Each has a [`Position`], by which it leaves in constant time, and
//! whenever a queue moves one it calls `moved(waiter, position)`.

mod ordered;
mod ready;
mod timers;
mod waiters;

pub(crate) use self::ordered::{Entry, OrderedQueue};
pub(crate) use self::ready::ReadyList;
pub(crate) use self::timers::TimerWheel;
pub(crate) use self::waiters::{Seat, TakenList, Topic, WaiterLists};

/// Whoever waits. What the number stands for is up to the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Waiter(pub(crate) u32);

impl Waiter {
    pub(crate) const NOBODY: Self = Self(u32::MAX);
}

impl Default for Waiter {
    fn default() -> Self {
        Self::NOBODY
    }
}

/// Where a waiter lies in its queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position(pub(crate) u32);

/// Ranks waits by when they were made. Only comparisons mean anything.
pub(crate) type Order = u32;
