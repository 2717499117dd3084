//! Copies of a whole scheduler, for rollback and rewind.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use super::Scheduler;
use crate::base::id::TaskHandle;
use crate::base::point::ResumePoint;
use crate::base::sync::Lock;
use crate::kernel::Kernel;
use crate::kernel::image::{Image, Transients};
use crate::script::pool::Pool;
use crate::script::pools::Pools;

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
    kernel: Box<Kernel>,
    /// Machines need not be `Sync`, so only one thread at a time may clone them.
    pools: Lock<Pools<W>>,
    /// False while it is being overwritten, and so after a `clone` or a `drop` has panicked in that.
    is_whole: bool,
    /// Kept for its memory, once it has been needed.
    image: Option<Box<Image>>,
}

/// Some coroutines cannot be copied, so there is no snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SnapshotError {
    /// Their names and handles, in spawn order. A cancelled one counts until it has cleaned up.
    pub not_clone: Vec<(&'static str, TaskHandle)>,
}

/// What has made a scheduler's coroutines or owners other than those that a plugin knew.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Upheavals {
    /// It has gone back to a snapshot.
    pub restored: bool,
    /// It has loaded a save.
    pub loaded: bool,
    /// Its owners have been [renamed](crate::engine::map_owners).
    pub mapped: bool,
}

impl<W: ?Sized + 'static> Scheduler<W> {
    /// Copies the clocks, settings, coroutines, waits, owners and pending clean-ups.
    ///
    /// [Transient](crate::SpawnOptions::transient) coroutines are left out, as if cancelled. Queued
    /// [`Remote`](crate::Remote) calls, the fault handler and the owner check are not part of it.
    /// Its cost follows the coroutines that are alive, and not an earlier peak.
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
    ///
    /// # Panics
    ///
    /// If a machine's `clone` or `drop` does. The scheduler is then unchanged, and `restore` refuses
    /// the snapshot until it has been taken again.
    pub fn snapshot_into(&self, snapshot: &mut Snapshot<W>) -> Result<(), SnapshotError> {
        self.assert_whole();
        self.check_cloneable()?;
        snapshot.is_whole = false;
        let (kernel, mut pools) = (self.cx.kernel(), snapshot.pools.lock());
        if kernel.is_sparse(self.pools.iter().map(Pool::len).sum()) {
            // One by one is slower for each coroutine, but does not pay for those that have ended.
            let image =
                (snapshot.image).get_or_insert_with(|| Box::new(Image::new(ResumePoint::Update)));
            kernel.capture(Transients::Leave, image);
            pools.clear_like(&self.pools);
            for machine in image.tasks_mut().map(|task| &mut task.machine) {
                machine.slot =
                    pools[machine.pool].push_copy(&self.pools[machine.pool], machine.slot);
            }
            snapshot.kernel.rebuild(image);
            snapshot.kernel.follow_transients_of(kernel);
        } else {
            pools.copy_from(&self.pools);
            snapshot.kernel.copy_from(kernel);
            snapshot
                .kernel
                .forget_transients(|machine| pools.remove(machine));
        }
        snapshot.is_whole = true;
        Ok(())
    }

    /// Goes back to a snapshot, of this scheduler or another, and from there on runs as that did.
    ///
    /// The present coroutines are dropped, and their `defer!` blocks do not run. Handles that were
    /// issued after the snapshot will be issued again, so roll them back along with the world.
    ///
    /// # Panics
    ///
    /// If a machine's `clone` does, and then nothing has changed. If a `drop` does, and then the
    /// scheduler has gone back in full. If a panic has left the snapshot half taken.
    #[track_caller]
    pub fn restore(&mut self, snapshot: &Snapshot<W>) {
        self.assert_whole();
        assert!(
            snapshot.is_whole,
            "a panic has left this snapshot half taken"
        );
        // The two sets take turns, so each needs the types and the room that the other has.
        self.spare_pools.clear_like(&self.pools);
        self.spare_pools.reserve_like(&self.pools);
        {
            let _restoring = self.cx.hooks().restoring.map(Restoring::begin);
            self.spare_pools.copy_from(&snapshot.pools.lock());
        }
        core::mem::swap(&mut self.pools, &mut self.spare_pools);
        self.cx.kernel_mut().copy_from(&snapshot.kernel);
        self.upheavals.restored = true;
        self.spare_pools.clear();
    }

    /// Becomes what a load has read.
    #[cfg(feature = "serde")]
    pub(crate) fn replace(&mut self, image: &Image, pools: Pools<W>) {
        self.cx.kernel_mut().rebuild(image);
        self.upheavals.loaded = true;
        // The old machines are dropped last, so that a panic in a `Drop` finds this one whole.
        drop(core::mem::replace(&mut self.pools, pools));
    }

    fn check_cloneable(&self) -> Result<(), SnapshotError> {
        if self.pools.iter().all(Pool::can_copy) {
            return Ok(());
        }
        let kernel = self.cx.kernel();
        let mut not_clone: Vec<_> = (kernel.all_tasks())
            .map(|task| (kernel.machine(task), kernel.handle(task)))
            .filter(|(machine, handle)| {
                !handle.is_transient() && !self.pools[machine.pool].can_copy()
            })
            .map(|(machine, handle)| (self.pools.name(machine), handle))
            .collect();
        not_clone.sort_unstable_by_key(|&(_, handle)| handle);
        match not_clone.is_empty() {
            true => Ok(()),
            false => Err(SnapshotError { not_clone }),
        }
    }
}

/// Tells a hook that a restore has begun, and later that it is over, even if it panics.
struct Restoring(fn(bool));

impl Restoring {
    fn begin(hook: fn(bool)) -> Self {
        hook(true);
        Self(hook)
    }
}

impl Drop for Restoring {
    fn drop(&mut self) {
        self.0(false);
    }
}

impl<W: ?Sized> Snapshot<W> {
    /// The scheduler's [`frame`](crate::Control::frame) at that moment.
    pub fn frame(&self) -> u64 {
        self.kernel.time().frames()
    }

    /// The scheduler's [`step`](crate::Control::step) at that moment.
    pub fn step(&self) -> u64 {
        self.kernel.time().steps()
    }
}

impl<W: ?Sized> Default for Snapshot<W> {
    fn default() -> Self {
        Self {
            kernel: Box::new(Kernel::new(ResumePoint::Update)),
            pools: Lock::new(Pools::new()),
            is_whole: true,
            image: None,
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
        self.is_whole = false;
        self.pools.lock().copy_from(&source.pools.lock());
        self.kernel.copy_from(&source.kernel);
        self.is_whole = source.is_whole;
    }
}

impl<W: ?Sized> fmt::Debug for Snapshot<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("frame", &self.frame())
            .field("step", &self.step())
            .field("running", &self.kernel.running_count())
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
             written by hand), write `.boxed_clone()` for a `.boxed()`, which hides that, or spawn \
             it as transient",
            names.join("`, `")
        )
    }
}

impl core::error::Error for SnapshotError {}
