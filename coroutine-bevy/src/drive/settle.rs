//! Bringing the world up to date with whatever the game has done to a scheduler.

use std::mem::take;

use bevy_ecs::prelude::*;
use coroutine_core::engine::{self, Changes};
use coroutine_core::{Control, TaskHandle};

use crate::base::lane_id::LaneId;
use crate::base::owner::EntityOwnerExt;
use crate::entities::{owners, pace, script};
use crate::host::calls::Access;
use crate::host::{Host, Runner};
use crate::waits::listener::listen_again;

/// Ends a loan to the game, and says what has happened in it.
pub(super) fn after_loan(runner: &mut Runner, world: &mut World) -> Changes {
    let named = engine::take_noted_owners(&mut runner.scheduler);
    let changes = engine::take_changes(&mut runner.scheduler);
    if changes == Changes::default() {
        if !runner.unsettled.owners {
            named
                .into_iter()
                .for_each(|owner| owners::adopt(world, owner));
        }
        return changes;
    }
    if let Some(lane) = Host::lane(world, runner.id) {
        if changes.restored || changes.loaded {
            lane.spare_scripts(&runner.scheduler);
        }
        engine::set_handle_range(&mut runner.scheduler, lane.range);
        lane.has_main_range = lane.id != LaneId::Main
            && engine::is_in_range(&runner.scheduler, TaskHandle::default());
        lane.apply_queued(Access::Outside(&mut runner.scheduler));
    }
    if runner.id == LaneId::Main && (changes.restored || changes.loaded) {
        super::pause::overrule(&mut runner.scheduler, world);
    }
    follow_components(runner, world);
    listen_again(&mut runner.scheduler, world);
    // The rest waits, since a game may load the scheduler first and its entities after.
    runner.unsettled.owners = true;
    runner.unsettled.foreign_ids |= changes.loaded;
    changes
}

fn follow_components(runner: &mut Runner, world: &mut World) {
    let is_contested = script::follow(&runner.scheduler, runner.id, world);
    pace::follow(&runner.scheduler, runner.id, world);
    let mut entities =
        engine::owners_with_settings(&runner.scheduler).filter_map(|owner| owner.entity());
    runner.unsettled.components =
        is_contested || entities.any(|it| !world.entities().contains_spawned(it));
}

/// Finishes what a restore, a load or a mapping has left for the next drain. `unborn` is sorted.
pub(super) fn before_drain(runner: &mut Runner, world: &mut World, unborn: &[Entity]) {
    #[cfg(feature = "serde")]
    if runner.unsettled.foreign_ids {
        bury_missing(runner, world, unborn);
    }
    if runner.unsettled.components {
        follow_components(runner, world);
    }
    if take(&mut runner.unsettled).owners {
        owners::reconcile(&mut runner.scheduler, world, unborn);
    }
}

/// Bevy takes an id that it has yet to give out for one that is reserved. A script would wait for
/// that entity for ever, or act on the stranger that gets the id.
#[cfg(feature = "serde")]
fn bury_missing(runner: &mut Runner, world: &mut World, unborn: &[Entity]) {
    use crate::base::ids::{Moves, rename};

    // A listener that is renamed gets a new mailbox.
    crate::waits::message::read_messages(world);
    let entities = world.entities();
    let is_missing = |it| {
        entities.contains(it)
            && !entities.contains_spawned(it)
            && unborn.binary_search(&it).is_err()
    };
    // A script that cannot be searched is passed over here. `map_entities` is what reports it.
    let mut moves = Moves::default();
    _ = moves.ask(&mut runner.scheduler, |it| it);
    _ = rename(&mut runner.scheduler, |it| moves.new_id(it, is_missing(it)));
    if engine::take_changes(&mut runner.scheduler).mapped {
        listen_again(&mut runner.scheduler, world);
    }
}

/// Drops the state that `with_params` keeps for scripts that have ended.
pub(super) fn sweep_params(runner: &mut Runner) {
    let changes = take(&mut runner.changes);
    // After a restore or a load, a handle may stand for another script than it did.
    if changes.restored || changes.loaded || runner.params.needs_sweep() {
        let scheduler = &runner.scheduler;
        (runner.params).sweep(|script| !changes.loaded && scheduler.is_running(script));
    }
}
