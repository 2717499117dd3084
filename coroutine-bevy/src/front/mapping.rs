//! Giving a scheduler the new ids of its entities.

use bevy_ecs::entity::{EntityHashMap, EntityHashSet, EntityMapper, MapEntities};
use bevy_ecs::prelude::*;
use coroutine_core::engine::{self, HeldValues, MapOwners, OwnerMap};
use coroutine_core::{Owner, Scheduler};

use crate::base::owner::{EntityOwnerExt, mapped};

/// Maps a scheduler's entities, as [`MapEntities`] does for a component. It is in the prelude.
pub trait SchedulerEntitiesExt: sealed::Sealed {
    /// Gives the coroutines their entities' new ids, after a load or a rollback that changed them.
    ///
    /// It maps owners, waits for an entity, and each held local whose type, in the function as
    /// written, is known to implement [`MapEntities`]: at any depth of nesting, combinators, loops,
    /// `until!` and `tween!`. A tuple does not implement that trait, and a type parameter does only if
    /// its bounds say so.
    ///
    /// Call it straight after the `load` or the `restore`, once the entities are back.
    ///
    /// ```
    /// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
    /// use coroutine_bevy::prelude::*;
    ///
    /// #[co::coroutine]
    /// fn fuse(#[world] world: &mut World, bomb: Entity) {
    ///     world.despawn(bomb);
    /// }
    ///
    /// let mut app = App::new();
    /// app.add_plugins((TimePlugin, CoroutinePlugin));
    /// let [old, new] = [(); 2].map(|()| app.world_mut().spawn_empty().id());
    /// app.world_mut().spawn_coroutine(fuse(old));
    /// with_scheduler(app.world_mut(), |scheduler, _| scheduler.map_entities(&mut (old, new)));
    /// app.update();
    /// assert!(app.world().get_entity(old).is_ok() && app.world().get_entity(new).is_err());
    /// ```
    fn map_entities<M: EntityMapper + ?Sized>(&mut self, mapper: &mut M);
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Scheduler<super::World> {}
}

impl SchedulerEntitiesExt for Scheduler<World> {
    fn map_entities<M: EntityMapper + ?Sized>(&mut self, mapper: &mut M) {
        let lost = lost_owners(self, &mut |entity| mapper.get_mapped(entity));
        engine::map_owners(self, |owner| match owner.entity() {
            Some(entity) => {
                let new = lost.get(&entity).copied();
                Owner::from_entity(new.unwrap_or_else(|| mapper.get_mapped(entity)))
            }
            None => owner,
        });
    }
}

/// The owners that the map leaves alone although it gives their id to another, each with an id that
/// no entity has. They did not come back, and must not hand their scripts or their pause to a stranger.
fn lost_owners(
    scheduler: &Scheduler<World>,
    map: &mut dyn FnMut(Entity) -> Entity,
) -> EntityHashMap<Entity> {
    let owners = engine::owners(scheduler).into_iter();
    let pairs = owners.filter_map(Owner::entity).map(|old| (old, map(old)));
    let (kept, moved): (Vec<_>, Vec<_>) = pairs.partition(|(old, new)| old == new);
    let taken: EntityHashSet = moved.into_iter().map(|(_, new)| new).collect();
    let lost = kept.into_iter().filter(|(old, _)| taken.contains(old));
    lost.map(|(old, _)| {
        let far_ahead = old.generation().after_versions(1 << 30);
        (
            old,
            Entity::from_index_and_generation(old.index(), far_ahead),
        )
    })
    .collect()
}

/// Marks this plugin's implementation of [`MapOwners`].
#[derive(Debug)]
pub enum ByMapEntities {}

impl<T: MapEntities> MapOwners<ByMapEntities, T> for HeldValues {
    fn map_owners(value: &mut T, map: &mut OwnerMap<'_>) {
        value.map_entities(&mut Mapper(map));
    }
}

struct Mapper<'a, 'b>(&'a mut OwnerMap<'b>);

impl EntityMapper for Mapper<'_, '_> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        mapped(source, self.0)
    }

    /// A held value has no say in the game's map.
    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
