//! Keeping a scheduler's owners in step with the entities that they stand for.

use std::mem::take;

use bevy_ecs::prelude::*;
use coroutine_core::{Control, Owner, Scheduler, engine};

use super::watch::{Watched, watch};
use super::{group, pace};
use crate::base::owner::{EntityOwnerExt, is_or_will_be, sorted};
use crate::host::calls::Call;
use crate::host::{Host, Role};

/// Follows each spawn that names an owner: the scheduler must hear of its despawn, and know its
/// pause, its scale and its group.
pub(crate) fn adopt(world: &mut World, owner: Owner) {
    let Some(entity) = owner.entity() else {
        return;
    };
    if watch(world, entity, Role::Owner) {
        pace::catch_up(world, entity);
        group::link(world, entity, None);
    } else if !is_or_will_be(world, entity) {
        Call::Remove(entity).submit(world);
    }
}

/// Adopts the entities that commands have spawned since they were named. Gives the owners that are
/// still to come.
pub(crate) fn adopt_newborn(world: &mut World) -> Vec<Entity> {
    let unborn = Host::of(world).map(|host| take(&mut host.unborn));
    let mut still_unborn = Vec::new();
    for (entity, role) in unborn.unwrap_or_default() {
        if role == Role::Awaited {
            watch(world, entity, role);
            continue;
        }
        adopt(world, Owner::from_entity(entity));
        if is_or_will_be(world, entity) && !world.entities().contains_spawned(entity) {
            still_unborn.push(entity);
        }
    }
    still_unborn
}

/// Adopts the owners that came with a snapshot or a save, and removes those that did not come back.
pub(crate) fn reconcile(scheduler: &mut Scheduler<World>, world: &mut World, unborn: &[Entity]) {
    // Bevy cannot tell an id that is reserved from one that it has never given out, as a save's may be.
    let is_back = |world: &World, owner: Owner| {
        let is_back =
            |it| world.entities().contains_spawned(it) || unborn.binary_search(&it).is_ok();
        owner.entity().is_none_or(is_back)
    };
    // After a rollback nearly all are watched, and in the right group.
    let has_groups = group::has_any(world);
    let group_of = |entity| {
        has_groups
            .then(|| group::group_above(world, entity))
            .flatten()
    };
    let is_settled = |owner: Owner| {
        owner.entity().is_some_and(|entity| {
            world.get::<Watched>(entity).is_some()
                && scheduler.owner_parent(owner) == group_of(entity).map(Owner::from_entity)
        })
    };
    let owners = sorted(engine::owners(scheduler).filter(|&owner| !is_settled(owner))).into_iter();
    let (back, gone): (Vec<_>, Vec<_>) = owners.partition(|&owner| is_back(world, owner));
    for owner in back {
        // A group that is gone takes no living entity's coroutines with it.
        let is_lost = |parent| !is_back(world, parent) || group::has_left(world, owner, parent);
        if scheduler.owner_parent(owner).is_some_and(is_lost) {
            scheduler.set_owner_parent(owner, None);
        }
        adopt(world, owner);
    }
    for owner in gone {
        scheduler.remove_owner(owner);
    }
}
