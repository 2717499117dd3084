//! Renaming the owners of a scheduler, and the ids that its coroutines hold.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::base::id::TaskHandle;
use crate::scheduler::Scheduler;
use crate::scheduler::calls::Call;
use crate::script::owners::{HeldAs, IdForm, OwnerMap, SkippedFields};

/// Some coroutines could not be searched, and may still hold old ids. All others have been mapped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MapError {
    /// In spawn order.
    pub unsearched: Vec<Unsearched>,
}

/// One coroutine of a [`MapError`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unsearched {
    /// The name of the coroutine that was spawned.
    pub name: &'static str,
    /// Its handle, which is the default while a [`Remote`](crate::Remote) has only queued its spawn.
    pub handle: TaskHandle,
    /// Whether it is [transient](crate::SpawnOptions::transient), and so in no snapshot or save.
    pub is_transient: bool,
    /// What stopped the search.
    pub cause: String,
}

/// Renames every id at once, for a world whose entities have come back under new ones.
///
/// Each owner keeps its coroutines, pause, time scale, links and primary task, and each coroutine is
/// [asked](crate::Coroutine::map_owners) to rename what it holds. `rename` may be asked about an id
/// more than once, in no fixed order, and should give no two the same. The result is the
/// count of the `u64`s that the coroutines held. A later call gives a smaller count if two keys of a
/// map have been given the same id.
///
/// # Errors
///
/// If a coroutine cannot be searched whole. A function of the macro's can be searched if it can be
/// saved and the feature `map-owners` is on.
pub fn map_owners<W: ?Sized>(
    scheduler: &mut Scheduler<W>,
    form: IdForm,
    skipped: SkippedFields,
    mut rename: impl FnMut(u64, HeldAs) -> u64,
) -> Result<usize, MapError> {
    let (mut map, kernel) = (
        OwnerMap::new(form, Some(skipped), &mut rename),
        scheduler.cx.kernel_mut(),
    );
    if kernel.known_owners().any(|owner| map.owner(owner) != owner) {
        kernel.map_owners(&mut |owner| map.owner(owner));
    }
    let searched = map_machines(scheduler, &mut map);
    scheduler.changes.mapped |= map.changes > 0 || skipped == SkippedFields::Reset;
    searched.map(|()| map.numbers)
}

/// As [`map_owners`] with a map that changes no id, at a small part of the cost.
///
/// # Errors
///
/// If a coroutine is of a kind that cannot be searched, so that a game hears of it before an id changes.
pub fn map_no_owners<W: ?Sized>(
    scheduler: &mut Scheduler<W>,
    form: IdForm,
) -> Result<(), MapError> {
    map_machines(scheduler, &mut OwnerMap::new(form, None, &mut |id, _| id))
}

fn map_machines<W: ?Sized>(
    scheduler: &mut Scheduler<W>,
    map: &mut OwnerMap<'_>,
) -> Result<(), MapError> {
    let (kernel, mut unsearched) = (scheduler.cx.kernel(), Vec::new());
    let mut note = |name, cause, handle, is_transient| {
        unsearched.push(Unsearched {
            name,
            handle,
            is_transient,
            cause,
        })
    };
    for task in kernel.all_tasks() {
        let place = kernel.machine(task);
        if let Some(mut machine) = scheduler.pools[place.pool].machine_mut(place.slot) {
            machine.map_owners(map);
            if let Some(cause) = map.refusal.take() {
                let handle = kernel.handle(task);
                note(machine.name(), cause, handle, handle.is_transient());
            }
        }
    }
    scheduler.inbox.lend(|calls| {
        for call in calls {
            call.map_owners(&mut |owner| map.owner(owner));
            if let Call::Spawn(options, pool) = call
                && let Some(mut machine) = pool.machine_mut(0)
            {
                machine.map_owners(map);
                if let Some(cause) = map.refusal.take() {
                    note(
                        machine.name(),
                        cause,
                        TaskHandle::default(),
                        options.transient,
                    );
                }
            }
        }
    });
    unsearched.sort_by_key(|coroutine| coroutine.handle);
    match unsearched.is_empty() {
        true => Ok(()),
        false => Err(MapError { unsearched }),
    }
}

impl fmt::Display for MapError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut causes = Vec::from_iter(self.unsearched.iter().map(|it| (it.name, &it.cause)));
        causes.sort_unstable();
        causes.dedup();
        for (nth, (name, cause)) in causes.into_iter().enumerate() {
            let separator = if nth == 0 { "" } else { "; " };
            write!(
                f,
                "{separator}`{name}` cannot be searched for entities: {cause}"
            )?;
        }
        Ok(())
    }
}

impl core::error::Error for MapError {}
