//! What a plugin needs to keep the scheduler in step with an engine's world.
//!
//! `coroutine-bevy` pins this crate's exact version, and its tests cover this module.

use crate::{Coroutine, Cx, Owner, Scheduler, SpawnOptions, TaskOutput};

/// Like the owner check, these are no part of a snapshot or a save.
pub struct Hooks<W: ?Sized> {
    /// Runs after each resume, part of a combinator and clean-up, as if it were its last line. So
    /// calls that the world has queued reach the scheduler before any other coroutine runs.
    pub after_resume: Option<fn(&mut W, &mut Cx<W>)>,
    /// Hears `true` before `restore` clones the machines that will run, and `false` after.
    pub restoring: fn(bool),
}

impl<W: ?Sized> Hooks<W> {
    pub(crate) const NONE: Self = Self {
        after_resume: None,
        restoring: |_| {},
    };
}

pub fn set_hooks<W: ?Sized>(scheduler: &mut Scheduler<W>, hooks: Hooks<W>) {
    scheduler.cx.hooks = hooks;
}

/// Spawns as the scheduler itself would, inheriting nothing from the coroutine that is running.
pub fn spawn_unrelated<W: ?Sized, C>(cx: &mut Cx<W>, options: SpawnOptions, coroutine: C)
where
    C: Coroutine<W, Output: TaskOutput> + Send + 'static,
{
    let pool = cx.nurseries.pool_of::<C>();
    let state = &mut cx.state;
    state.interrupt();
    let row = state.admit(pool, options.owner, options.transient);
    state.enqueue_spawned(row, options.point.unwrap_or(state.time.home));
    cx.nurseries.put(pool, state.tasks[row].slot, coroutine);
}

/// The owners that have a live coroutine, a pause or a time scale, in no order.
pub fn owners<W: ?Sized>(scheduler: &Scheduler<W>) -> impl Iterator<Item = Owner> {
    scheduler.cx.state.owners.map.keys().copied()
}
