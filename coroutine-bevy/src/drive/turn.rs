//! What happens around each turn of a script. Most turns queue nothing, and so look nothing up.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bevy_ecs::change_detection::{MAX_CHANGE_AGE, Tick};
use bevy_ecs::prelude::*;
use coroutine_core::engine::{self, Hooks};
use coroutine_core::{Cx, Scheduler};

use crate::base::running::{self, Running};
use crate::entities::owners::adopt;
use crate::host::calls::Access;
use crate::host::{Host, Shared, TurnData};
use crate::waits::message::read_messages;

pub(crate) fn install(scheduler: &mut Scheduler<World>, lane: usize, shared: Arc<Shared>) {
    engine::set_hooks::<Turns, _>(scheduler);
    let ended = Vec::new();
    engine::set_hook_data(
        scheduler,
        TurnData {
            lane,
            shared,
            ended,
        },
    );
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
#[inline]
pub(crate) fn follow_change_tick(shared: &Shared, tick: Tick) -> u64 {
    let now = widen(tick, shared.now.load(Relaxed));
    shared.now.store(now, Relaxed);
    now
}

enum Turns {}

impl Hooks<World> for Turns {
    #[inline(always)]
    fn around_resume<R>(
        world: &mut World,
        cx: &mut Cx<World>,
        resume: impl FnOnce(&mut World, &mut Cx<World>) -> R,
    ) -> R {
        take_turn(world, cx, resume)
    }

    #[inline(always)]
    fn after_resume(world: &mut World, cx: &mut Cx<World>) {
        land_calls(world, cx);
    }
}

/// Gives a script change detection of its own, as Bevy does a system. Its stamp is its last run.
#[inline(always)]
fn take_turn<R>(
    world: &mut World,
    cx: &mut Cx<World>,
    resume: impl FnOnce(&mut World, &mut Cx<World>) -> R,
) -> R {
    let (handle, stamp, data) = (cx.handle(), engine::stamp(cx), data(cx));
    let now = follow_change_tick(&data.shared, world.change_tick());
    let is_draining = data.shared.is_draining.load(Relaxed);
    let outer = running::replace(Some(Running {
        world: world.id(),
        lane: data.lane,
        handle,
    }));
    data.ended.clear();
    let last_run = match stamp {
        // A first run sees what the system that drains it does.
        0 => world.last_change_tick(),
        stamp => Tick::new(stamp.clamp(now - u64::from(MAX_CHANGE_AGE), now) as u32),
    };
    let result = world.last_change_tick_scope(last_run, |world| resume(world, cx));
    // What is written from here on is newer than this run.
    engine::set_stamp(cx, widen(world.increment_change_tick(), now));
    self::data(cx).ended.clear();
    if !is_draining {
        // The game's own code comes next.
        world.flush();
        running::replace(outer);
    }
    result
}

/// Lands what a script did through the world, before the next one runs.
#[inline(always)]
fn land_calls(world: &mut World, cx: &mut Cx<World>) {
    world.flush();
    for &owner in engine::named_owners(cx) {
        adopt(world, owner);
    }
    if engine::has_dozers_ahead(cx) {
        read_messages(world);
    }
    let data = data(cx);
    if data.shared.has_queued.load(Relaxed)
        && let Some(lanes) = Host::of(world)
    {
        lanes.all[data.lane].apply_queued(Access::Inside(cx));
    }
}
