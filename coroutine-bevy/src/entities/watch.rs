//! Hearing of an entity's despawn, and keeping its name for the inspector.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;

use crate::base::lock;
use crate::base::owner::is_or_will_be;
use crate::host::calls::Call;
use crate::host::{Host, Role};

/// Marks an entity that owns a coroutine or is awaited. The coroutines may be asleep, so the
/// marker's hook tells them of its despawn.
#[derive(Component)]
#[component(storage = "SparseSet", clone_behavior = Ignore)]
#[component(on_add = remember, on_despawn = forget, on_remove = keep_watching)]
pub(crate) struct Watched;

fn remember(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let name = world.get::<Name>(entity).cloned();
    if let Some(host) = Host::in_cell(world.get_resource_mut()) {
        lock(&host.names).living.insert(entity, name);
    }
}

fn forget(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(host) = Host::in_cell(world.get_resource_mut()) {
        lock(&host.names).living.remove(&entity);
    }
    Call::Remove(entity).submit(world);
}

/// `clear` and `retain` strip the marker from an entity that lives on.
fn keep_watching(mut world: DeferredWorld, context: HookContext) {
    world.commands().entity(context.entity).try_insert(Watched);
}

/// Marks `entity` and says so, if it is there. If a command has yet to spawn it, a later drain will.
pub(crate) fn watch(world: &mut World, entity: Entity, role: Role) -> bool {
    if let Ok(mut spawned) = world.get_entity_mut(entity) {
        if !spawned.contains::<Watched>() {
            spawned.insert(Watched);
        }
        return true;
    }
    if is_or_will_be(world, entity)
        && let Some(host) = Host::of(world)
    {
        let known = host.unborn.entry(entity).or_insert(role);
        *known = role.max(*known);
    }
    false
}

/// Copies the names that have changed. Bevy tells nobody of a change in place, so each name must be
/// compared. In a large world that is done seldom, unless the inspector is in use.
pub(crate) fn refresh_names(world: &mut World) {
    const NAMES_PER_LOAN: usize = 64;

    let Some(names) = Host::of(world).map(|host| host.names.clone()) else {
        return;
    };
    let mut names = lock(&names);
    names.age += 1;
    if !names.was_read && names.age * NAMES_PER_LOAN < names.living.len() {
        return;
    }
    (names.was_read, names.age) = (false, 0);
    for (&entity, copy) in &mut names.living {
        let name = world.get::<Name>(entity);
        if copy.as_ref() != name {
            *copy = name.cloned();
        }
    }
}
