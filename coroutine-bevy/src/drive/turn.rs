//! What happens around each turn of a script. Most turns queue nothing, and so look nothing up.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::change_detection::{MAX_CHANGE_AGE, Tick};
use bevy_ecs::prelude::*;
use bevy_ecs::world::CommandQueue;
use coroutine_core::engine::{self, Hooks};
use coroutine_core::{Cx, Owner, Scheduler};

use crate::base::owner::is_alive;
use crate::base::running::{self, Running};
use crate::entities::owners::adopt;
use crate::host::calls::Access;
use crate::host::{Host, Shared, TurnData};
use crate::waits::message::read_messages;

pub(crate) fn install(scheduler: &mut Scheduler<World>, lane: usize, shared: Arc<Shared>) {
    engine::set_hooks::<Turns, _>(scheduler);
    engine::set_hook_data(scheduler, TurnData { lane, shared });
}

#[inline]
fn data(cx: &mut Cx<World>) -> &mut TurnData {
    TurnData::of(cx).expect("the plugin's hooks come with their data")
}

/// The first moment from `earlier` on whose low bits are `tick`.
#[inline]
fn widen(tick: Tick, earlier: u64) -> u64 {
    earlier + u64::from(tick.get().wrapping_sub(earlier as u32))
}

/// Brings a scheduler's wide change tick up to date. That must happen before the world's wraps around.
pub(crate) fn follow_change_tick(shared: &Shared, tick: Tick) -> u64 {
    let now = widen(tick, shared.now.load(Relaxed));
    shared.now.store(now, Relaxed);
    now
}

/// Says that the scripts of this scheduler are running.
pub(super) fn enter(world: &mut World, lane: usize, shared: &Shared) -> running::Scope {
    let began = follow_change_tick(shared, world.change_tick());
    let world = world.id();
    running::enter(Some(Running { world, lane, began }))
}

enum Turns {}

impl Hooks<World> for Turns {
    const OWNER_CHECK: Option<fn(&World, Owner) -> bool> = Some(is_alive);

    #[inline(always)]
    fn around_resume<R>(
        world: &mut World,
        cx: &mut Cx<World>,
        resume: impl FnOnce(&mut World, &mut Cx<World>) -> R,
    ) -> R {
        match running::began() {
            Some(began) => take_turn(began, world, cx, resume),
            None => take_lone_turn(world, cx, resume),
        }
    }

    /// Lands what a script did through the world, before the next one runs.
    #[inline(always)]
    fn after_resume(world: &mut World, cx: &mut Cx<World>) {
        apply_commands(world);
        if !engine::named_owners(cx).is_empty() || running::has_made_calls() {
            land_calls(world, cx);
        }
    }
}

/// Applies the world's own commands, as any queue does before its own. `World::flush` would also look
/// for components to register, which takes a tenth of a short turn, and which each drain does once.
#[inline(always)]
fn apply_commands(world: &mut World) {
    // It stays empty, and so owns nothing.
    ManuallyDrop::new(CommandQueue::default()).apply(world);
}

/// Gives a script change detection of its own, as Bevy does a system. Its stamp is its last run.
#[inline(always)]
fn take_turn<R>(
    began: u64,
    world: &mut World,
    cx: &mut Cx<World>,
    resume: impl FnOnce(&mut World, &mut Cx<World>) -> R,
) -> R {
    let (script, stamp) = (cx.handle(), engine::stamp(cx));
    running::begin_turn(script);
    let now = widen(world.change_tick(), began);
    let last_run = match now.wrapping_sub(stamp) <= u64::from(MAX_CHANGE_AGE) {
        true => Tick::new(stamp as u32),
        false => unusual_last_run(world, stamp, now),
    };
    let result = world.last_change_tick_scope(last_run, |world| resume(world, cx));
    // What is written from here on is newer than this run.
    engine::set_stamp(cx, widen(world.increment_change_tick(), began));
    if engine::has_dozers_ahead(cx) {
        // A listener whose turn is still to come hears this script's messages in the same drain.
        world.flush();
        read_messages(world);
    }
    result
}

#[cold]
fn unusual_last_run(world: &World, stamp: u64, now: u64) -> Tick {
    match stamp {
        // A first run sees what the system that drains it does.
        0 => world.last_change_tick(),
        // It has slept very long, or its snapshot is from another world.
        _ => Tick::new(stamp.clamp(now - u64::from(MAX_CHANGE_AGE), now) as u32),
    }
}

/// A turn that the game has asked for, as with `start`. Its own code comes next.
#[cold]
fn take_lone_turn<R>(
    world: &mut World,
    cx: &mut Cx<World>,
    resume: impl FnOnce(&mut World, &mut Cx<World>) -> R,
) -> R {
    let TurnData { lane, shared } = data(cx);
    let _scope = enter(world, *lane, shared);
    let result = take_turn(shared.now.load(Relaxed), world, cx, resume);
    world.flush();
    result
}

#[inline(never)]
fn land_calls(world: &mut World, cx: &mut Cx<World>) {
    for &owner in engine::named_owners(cx) {
        adopt(world, owner);
    }
    running::set_made_calls(false);
    let data = data(cx);
    if data.shared.has_queued.load(Relaxed)
        && let Some(lanes) = Host::of(world)
    {
        lanes.all[data.lane].apply_queued(Access::Inside(cx));
    }
}
