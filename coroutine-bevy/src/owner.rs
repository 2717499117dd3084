//! Entities as owners, and the end of their coroutines when they are despawned.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use coroutine_core::engine;
use coroutine_core::{Owner, Scheduler};

use crate::group;
use crate::host::{Call, Host};

/// Converts between an [`Owner`] and the [`Entity`] that it stands for.
///
/// An entity's owner id is its [`to_bits`](Entity::to_bits). Ids below 2³¹ are no entity's, so a game
/// can use them for groups of its own, which last until they are removed.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use coroutine_bevy::prelude::*;
///
/// #[co::coroutine]
/// fn expire(#[world] world: &mut World, #[cx] cx: &mut Cx<World>) -> Option<()> {
///     yield_!(5.0);
///     world.despawn(cx.owner()?.entity()?);
///     Some(())
/// }
///
/// let bullet = World::new().spawn_empty().id();
/// assert_eq!(Owner::from_entity(bullet).entity(), Some(bullet));
/// assert_eq!(Owner::new(7).entity(), None);
/// ```
pub trait EntityOwnerExt: sealed::Sealed {
    /// The owner of the entity's coroutines.
    fn from_entity(entity: Entity) -> Self;

    /// The entity that it stands for, which may have been despawned.
    fn entity(self) -> Option<Entity>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Owner {}
}

impl EntityOwnerExt for Owner {
    fn from_entity(entity: Entity) -> Self {
        Self::new(entity.to_bits())
    }

    fn entity(self) -> Option<Entity> {
        // Bevy inverts the index in its bits, so small ids have indices that no world reaches.
        Entity::try_from_bits(self.id()).filter(|entity| entity.index_u32() < 1 << 31)
    }
}

/// Tells the scheduler of a despawn, which the owner check alone would miss for a sleeping coroutine.
#[derive(Component)]
#[component(storage = "SparseSet", on_despawn = remove_owner, on_remove = keep_watching)]
pub(crate) struct OwnsCoroutines;

fn remove_owner(world: DeferredWorld, context: HookContext) {
    Call::Remove(Owner::from_entity(context.entity)).submit(world);
}

/// `clear` and `retain` strip the marker from an entity that lives on.
fn keep_watching(mut world: DeferredWorld, context: HookContext) {
    let mut commands = world.commands();
    commands.entity(context.entity).try_insert(OwnsCoroutines);
}

pub(crate) fn is_alive(world: &World, owner: Owner) -> bool {
    let entity = owner.entity();
    entity.is_none_or(|entity| world.entities().contains_spawned(entity))
}

/// Follows each spawn that names an owner: the scheduler must hear of its despawn, and know its group.
pub(crate) fn watch(world: &mut World, owner: Owner) {
    let Some(entity) = owner.entity() else {
        return;
    };
    if let Ok(mut owning) = world.get_entity_mut(entity) {
        if !owning.contains::<OwnsCoroutines>() {
            owning.insert(OwnsCoroutines);
        }
        group::link(world, entity, None);
    } else if let Some(lanes) = Host::of(world) {
        // It is gone, or a command has yet to spawn it.
        lanes.expect_strangers();
    }
}

/// Watches the owners that came with a snapshot, a save or the game's own calls, and removes those
/// that are gone.
pub(crate) fn reconcile(scheduler: &mut Scheduler<World>, world: &mut World) {
    let owners = engine::owners(scheduler).into_iter();
    let (alive, gone): (Vec<_>, Vec<_>) = owners.partition(|&owner| is_alive(world, owner));
    for owner in alive {
        // A group that is gone takes no living entity's coroutines with it.
        let is_lost = |parent| !is_alive(world, parent) || group::has_left(world, owner, parent);
        if scheduler.owner_parent(owner).is_some_and(is_lost) {
            scheduler.set_owner_parent(owner, None);
        }
        watch(world, owner);
    }
    for owner in gone {
        scheduler.remove_owner(owner);
    }
}
