//! Copies of a whole scheduler, for rollback and rewind.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use super::Scheduler;
use super::calls::Call;
use crate::base::id::TaskHandle;
use crate::base::point::ResumePoint;
use crate::base::sync::Lock;
use crate::base::unwind::{FirstPanic, catch, for_each_despite_panic};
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
    machines: Lock<Machines<W>>,
    /// False while it is being overwritten, and so after a `clone` or a `drop` has panicked in that.
    is_whole: bool,
    /// Kept for its memory, once it has been needed.
    image: Option<Box<Image>>,
}

struct Machines<W: ?Sized> {
    pools: Pools<W>,
    /// Those that remotes had queued.
    calls: Vec<Call<W>>,
}

/// Some coroutines cannot be copied, so there is no snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SnapshotError {
    /// Their names and handles, in spawn order. A cancelled one counts until it has cleaned up.
    /// One whose spawn a [`Remote`](crate::Remote) has only queued comes last, with the default handle.
    pub not_clone: Vec<(&'static str, TaskHandle)>,
}

/// The wholesale changes that a scheduler has had, after which a plugin must look at it afresh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// It has gone back to a snapshot.
    pub restored: bool,
    /// It has loaded a save.
    pub loaded: bool,
    /// Its owners have been [renamed](crate::engine::map_owners).
    pub mapped: bool,
}

impl<W: ?Sized + 'static> Scheduler<W> {
    /// Copies the clocks, settings, coroutines, waits, owners, pending clean-ups and queued
    /// [`Remote`](crate::Remote) calls.
    ///
    /// [Transient](crate::SpawnOptions::transient) coroutines are left out, as if cancelled. The
    /// fault handler and the owner check are not part of it.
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
    /// the load, only the machines' own `clone` and queued [`Remote`](crate::Remote) calls can allocate.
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
        let Machines { pools, calls } = snapshot.machines.get_mut();
        self.inbox.lend(|queued| {
            let lasting = || queued.iter().filter(|call| !call.is_transient());
            self.check_cloneable(lasting())?;
            snapshot.is_whole = false;
            calls.clear();
            calls.extend(lasting().map(Call::copy));
            Ok(())
        })?;
        let kernel = self.cx.kernel();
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
    /// The present coroutines are dropped, and their `defer!` blocks do not run. So are the
    /// [`Remote`](crate::Remote) calls that have been queued since the snapshot. Handles that were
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
        // The pools and the spare pools trade places, so each needs the types and the room that the other has.
        self.spare_pools.clear_like(&self.pools);
        self.spare_pools.reserve_like(&self.pools);
        let (mut calls, mut first) = (Vec::new(), FirstPanic::default());
        if let Some(panic) = catch(|| {
            let machines = snapshot.machines.lock();
            self.spare_pools.copy_from(&machines.pools);
            calls.extend(machines.calls.iter().map(Call::copy));
        }) {
            // The copies go now, or a panic in their `Drop` would stop the next restore.
            first.keep(Some(panic));
            first.catch(|| self.spare_pools.clear());
            return first.rethrow();
        }
        core::mem::swap(&mut self.pools, &mut self.spare_pools);
        self.cx.kernel_mut().copy_from(&snapshot.kernel);
        self.changes.restored = true;
        self.leave_timeline(calls);
    }

    /// Drops the machines in the spare pools, and replaces the queued calls. This comes last, so
    /// that a panic in a `Drop` finds the scheduler whole.
    fn leave_timeline(&mut self, calls: Vec<Call<W>>) {
        let mut first = FirstPanic::default();
        first.catch(|| self.spare_pools.clear());
        // Those drops may have queued calls, and dropping a queued spawn may queue more. All of them
        // belong to the old timeline.
        for _ in 0..2 {
            first.catch(|| for_each_despite_panic(self.inbox.take(), drop));
        }
        self.inbox.put_back(calls);
        first.rethrow();
    }

    /// Takes the state and the machines of a scheduler that has loaded a save.
    pub(crate) fn take_over(&mut self, loaded: &mut Self) {
        self.cx.kernel_mut().copy_from(loaded.cx.kernel());
        self.changes.loaded = true;
        let pools = core::mem::replace(&mut loaded.pools, Pools::new());
        self.spare_pools = core::mem::replace(&mut self.pools, pools);
        self.leave_timeline(loaded.inbox.take());
    }

    /// Becomes what a load has read.
    #[cfg(feature = "serde")]
    pub(crate) fn replace(&mut self, image: &Image, pools: Pools<W>, calls: Vec<Call<W>>) {
        self.cx.kernel_mut().rebuild(image);
        self.changes.loaded = true;
        self.spare_pools = core::mem::replace(&mut self.pools, pools);
        self.leave_timeline(calls);
    }

    fn check_cloneable<'a>(
        &self,
        calls: impl Iterator<Item = &'a Call<W>>,
    ) -> Result<(), SnapshotError> {
        let (kernel, mut not_clone) = (self.cx.kernel(), Vec::new());
        if !self.pools.iter().all(Pool::can_copy) {
            let tasks =
                (kernel.all_tasks()).map(|task| (kernel.machine(task), kernel.handle(task)));
            for (machine, handle) in tasks {
                if !handle.is_transient() && !self.pools[machine.pool].can_copy_slot(machine.slot) {
                    not_clone.push((self.pools.name(machine), handle));
                }
            }
            not_clone.sort_unstable_by_key(|&(_, handle)| handle);
        }
        not_clone.extend(calls.filter_map(|call| Some((call.not_clone()?, TaskHandle::default()))));
        match not_clone.is_empty() {
            true => Ok(()),
            false => Err(SnapshotError { not_clone }),
        }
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
            machines: Lock::new(Machines {
                pools: Pools::new(),
                calls: Vec::new(),
            }),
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
        let (to, from) = (self.machines.get_mut(), source.machines.lock());
        to.pools.copy_from(&from.pools);
        to.calls = from.calls.iter().map(Call::copy).collect();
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
