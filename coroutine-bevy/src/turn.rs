//! What happens around each turn of a script. Most turns queue nothing, and so look nothing up.

use bevy_ecs::change_detection::{MAX_CHANGE_AGE, Tick};
use bevy_ecs::prelude::*;
use coroutine_core::engine::{self, Hooks, Resume};
use coroutine_core::{Cx, Scheduler};

use crate::host::{Access, HasQueued, Host, LaneId};
use crate::listen::revive;
use crate::owner;

struct HookData {
    lane: LaneId,
    has_queued: HasQueued,
    /// The world's change tick, in 64 bits so that a script can sleep while that wraps around.
    now: u64,
}

pub(crate) fn install(scheduler: &mut Scheduler<World>, lane: LaneId, has_queued: HasQueued) {
    let mut hooks = Hooks::default();
    hooks.around_resume = Some(detect_changes);
    hooks.after_resume = Some(land_calls);
    hooks.restoring = Some(revive::set_restoring);
    engine::set_hooks(scheduler, hooks);
    let data = HookData {
        lane,
        has_queued,
        // No stamp is zero then, which stands for a first run.
        now: 1 << 32,
    };
    engine::set_hook_data(scheduler, data);
}

#[inline]
fn data(cx: &mut Cx<World>) -> &mut HookData {
    engine::hook_data(cx).expect("the plugin's hooks come with their data")
}

/// The first moment from `earlier` on whose low bits are `tick`.
fn widen(tick: Tick, earlier: u64) -> u64 {
    earlier + u64::from(tick.get().wrapping_sub(earlier as u32))
}

/// Gives a script change detection of its own, as Bevy does a system. Its stamp is its last run.
fn detect_changes(world: &mut World, cx: &mut Cx<World>, resume: Resume<'_, World>) {
    let data = data(cx);
    data.now = widen(world.change_tick(), data.now);
    let now = data.now;
    let last_run = match engine::stamp(cx) {
        // A first run sees what the system that drains it does.
        0 => world.last_change_tick(),
        stamp => Tick::new(stamp.clamp(now - u64::from(MAX_CHANGE_AGE), now) as u32),
    };
    world.last_change_tick_scope(last_run, |world| resume(world, cx));
    // What is written from here on is newer than this run.
    engine::set_stamp(cx, widen(world.increment_change_tick(), now));
}

/// Lands what a script did through the world, before the next one runs.
fn land_calls(world: &mut World, cx: &mut Cx<World>) {
    world.flush();
    for &owner in engine::named_owners(cx) {
        owner::watch(world, owner);
    }
    let data = data(cx);
    if data.has_queued.get()
        && let Some(lane) = Host::lane(world, data.lane)
    {
        lane.apply_queued(Access::Inside(cx));
    }
}
