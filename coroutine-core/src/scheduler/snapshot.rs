//! Copies of a whole scheduler, for rollback and rewind.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use super::Scheduler;
use super::pool::Pool;
use crate::state::State;
use crate::state::task::Task;
use crate::sync::Lock;
use crate::time::Clock;
use crate::{ResumePoint, TaskHandle};

/// A scheduler at one moment, made by [`Scheduler::snapshot`].
///
/// The default is that of a new [`Scheduler`], ready for [`Scheduler::snapshot_into`].
///
/// ```
/// use coroutine_core::prelude::*;
/// use std::time::Duration;
///
/// #[co::coroutine]
/// #[derive(Clone)]
/// fn countdown(#[world] shown: &mut u32) {
///     for number in (1..=3).rev() {
///         yield_!();
///         *shown = number;
///     }
/// }
///
/// let (mut scheduler, mut shown) = (Scheduler::fixed_step(), 0);
/// scheduler.start(countdown(), &mut shown);
/// let snapshot = scheduler.snapshot()?;
/// for _ in 0..2 {
///     scheduler.run_step(Duration::from_millis(16), &mut shown);
///     assert_eq!(shown, 3);
///     scheduler.restore(&snapshot);
/// }
/// # Ok::<(), coroutine_core::SnapshotError>(())
/// ```
pub struct Snapshot<W: ?Sized> {
    state: Box<State>,
    /// Machines need not be `Sync`, so only one thread at a time may clone them.
    pools: Lock<Vec<Box<dyn Pool<W>>>>,
}

/// Some coroutines cannot be copied, so there is no snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SnapshotError {
    /// Their names and handles, in spawn order. A cancelled one counts until it has cleaned up.
    pub not_clone: Vec<(&'static str, TaskHandle)>,
}

impl<W: ?Sized + 'static> Scheduler<W> {
    /// Copies the clocks, settings, coroutines, waits, owners and pending clean-ups.
    ///
    /// [Transient](crate::SpawnOptions::transient) coroutines are left out, as if cancelled. Queued
    /// [`Remote`](crate::Remote) calls, the fault handler and the owner check are not part of it.
    ///
    /// # Errors
    ///
    /// If any other coroutine does not derive `Clone`, or is written by hand and has no
    /// [`cloner`](crate::Coroutine::cloner). The error names them.
    pub fn snapshot(&self) -> Result<Snapshot<W>, SnapshotError> {
        let mut snapshot = Snapshot::default();
        self.snapshot_into(&mut snapshot)?;
        Ok(snapshot)
    }

    /// As [`snapshot`](Self::snapshot), into the memory of an earlier one. Once that has grown to
    /// the load, only the machines' own `clone` can allocate.
    ///
    /// # Errors
    ///
    /// As for `snapshot`. The earlier one is then left as it was.
    pub fn snapshot_into(&self, snapshot: &mut Snapshot<W>) -> Result<(), SnapshotError> {
        self.assert_whole();
        self.check_cloneable()?;
        let mut pools = snapshot.pools.lock();
        copy_pools(&mut pools, &self.pools);
        snapshot.state.copy_from(&self.cx.state);
        let discard = |pool, slot| pools[usize::from(pool)].discard(slot);
        snapshot.state.forget_transient(discard);
        Ok(())
    }

    /// Goes back to a snapshot, of this scheduler or another, and from there on runs as that did.
    ///
    /// The present coroutines are dropped, and their `defer!` blocks do not run. Handles that were
    /// issued after the snapshot will be issued again, so roll them back along with the world.
    pub fn restore(&mut self, snapshot: &Snapshot<W>) {
        self.assert_whole();
        (self.cx.hooks.restoring)(true);
        let renumbered = copy_pools(&mut self.pools, &snapshot.pools.lock());
        (self.cx.hooks.restoring)(false);
        if renumbered {
            self.cx.nurseries.renumber(&self.pools);
        }
        self.cx.state.copy_from(&snapshot.state);
    }

    fn check_cloneable(&self) -> Result<(), SnapshotError> {
        let state = &self.cx.state;
        let mut pools = self.pools.iter().zip(&state.slots);
        if pools.all(|(pool, slots)| slots.free.len() == slots.len as usize || pool.can_clone()) {
            return Ok(());
        }
        let mut not_clone = Vec::new();
        for (task, row) in state.tasks.items.iter().zip(0..) {
            if task.serial != 0 && !task.is(Task::TRANSIENT) {
                let pool = &self.pools[usize::from(task.pool)];
                if !pool.can_clone() {
                    not_clone.push((pool.name(task.slot), state.handle(row)));
                }
            }
        }
        not_clone.sort_unstable_by_key(|&(_, handle)| handle);
        match not_clone.is_empty() {
            true => Ok(()),
            false => Err(SnapshotError { not_clone }),
        }
    }
}

/// Makes `pools` begin with copies of `from`, and empties the rest, keeping their memory. Says
/// whether any pool has a new number.
fn copy_pools<W: ?Sized>(pools: &mut Vec<Box<dyn Pool<W>>>, from: &[Box<dyn Pool<W>>]) -> bool {
    let mut renumbered = false;
    for (number, source) in from.iter().enumerate() {
        let same_type = |other: &usize| pools[*other].machine_type() == source.machine_type();
        let found = (number..pools.len()).find(same_type);
        renumbered |= found != Some(number);
        let found = found.unwrap_or_else(|| {
            pools.push(source.empty());
            pools.len() - 1
        });
        pools.swap(number, found);
    }
    for (number, pool) in pools.iter_mut().enumerate() {
        pool.copy_from(from.get(number).map(|source| source.as_any()));
    }
    renumbered
}

impl<W: ?Sized> Snapshot<W> {
    /// The scheduler's [`frame`](Scheduler::frame) at that moment.
    pub fn frame(&self) -> u64 {
        self.state.time.read(Clock::Frames)
    }

    /// The scheduler's [`step`](Scheduler::step) at that moment.
    pub fn step(&self) -> u64 {
        self.state.time.read(Clock::Steps)
    }
}

impl<W: ?Sized> Default for Snapshot<W> {
    fn default() -> Self {
        Self {
            state: Box::new(State::new(ResumePoint::Update)),
            pools: Lock::new(Vec::new()),
        }
    }
}

impl<W: ?Sized> Clone for Snapshot<W> {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        copy_pools(&mut self.pools.lock(), &source.pools.lock());
        self.state.copy_from(&source.state);
    }
}

impl<W: ?Sized> fmt::Debug for Snapshot<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("frame", &self.frame())
            .field("step", &self.step())
            .field("running", &self.state.running)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for SnapshotError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names: Vec<_> = self.not_clone.iter().map(|&(name, _)| name).collect();
        names.sort_unstable();
        names.dedup();
        write!(
            f,
            "a snapshot cannot copy `{}`: add `#[derive(Clone)]` to each (and `cloner` to one \
             written by hand), or spawn it as transient",
            names.join("`, `")
        )
    }
}

impl core::error::Error for SnapshotError {}
