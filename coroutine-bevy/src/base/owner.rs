//! Entities as owners.

use bevy_ecs::entity::EntityGeneration;
use bevy_ecs::prelude::*;
use coroutine_core::Owner;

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
    /// The owner of the entity's coroutines. That of `Entity::PLACEHOLDER` counts as despawned.
    fn from_entity(entity: Entity) -> Self;

    /// The entity that it stands for, which may have been despawned.
    fn entity(self) -> Option<Entity>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Owner {}
}

const FIRST: Entity = Entity::from_raw_u32(0).expect("only the last index is not valid");

impl EntityOwnerExt for Owner {
    fn from_entity(entity: Entity) -> Self {
        // The bits of the placeholder are 1, which would be an owner that never dies.
        let entity = if entity == Entity::PLACEHOLDER {
            buried(FIRST)
        } else {
            entity
        };
        Self::new(entity.to_bits())
    }

    fn entity(self) -> Option<Entity> {
        // Bevy inverts the index in its bits, so small ids have indices that no world reaches.
        Entity::try_from_bits(self.id()).filter(|entity| entity.index_u32() < 1 << 31)
    }
}

/// Whether it has been spawned, or a command that has reserved its id may yet spawn it.
#[inline]
pub(crate) fn is_or_will_be(world: &World, entity: Entity) -> bool {
    entity != Entity::PLACEHOLDER && world.entities().contains(entity)
}

/// The owner check.
#[inline]
pub(crate) fn is_alive(world: &World, owner: Owner) -> bool {
    (owner.entity()).is_none_or(|entity| world.entities().contains(entity))
}

/// An id that stands for `entity`, and that no entity will ever have.
pub(crate) fn buried(entity: Entity) -> Entity {
    let far_ahead = EntityGeneration::from_bits(entity.generation().to_bits() | 1 << 31);
    Entity::from_index_and_generation(entity.index(), far_ahead)
}

/// Owners in a fixed order, so that what is done to them is the same in every run.
pub(crate) fn sorted(owners: impl Iterator<Item = Owner>) -> Vec<Owner> {
    let mut owners = Vec::from_iter(owners);
    owners.sort_unstable();
    owners.dedup();
    owners
}
