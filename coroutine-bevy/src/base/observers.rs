//! Observers that come back when the game despawns them, as it may between levels.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;

/// An observer is an entity, and a game may despawn every entity. This makes another in its place.
#[derive(Component)]
#[component(on_remove = replace)]
struct Lasting(fn() -> Observer);

/// Adds an observer that hears from now on, for as long as the world lasts.
pub(crate) fn add_lasting(world: &mut World, make: fn() -> Observer) {
    world.spawn((make(), Lasting(make)));
    // Bevy registers it by a command.
    world.flush();
}

fn replace(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(&Lasting(make)) = world.get(entity) {
        world.commands().queue(move |world: &mut World| {
            // `clear` leaves the entity behind.
            _ = world.try_despawn(entity);
            add_lasting(world, make);
        });
    }
}
