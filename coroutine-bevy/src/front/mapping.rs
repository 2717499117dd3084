//! Giving a scheduler the new ids of its entities.

use std::any::TypeId;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use coroutine_core::engine::{self, MapError, SkippedFields};
use coroutine_core::{Registry, Scheduler};

use super::saves::ScriptsError;
use crate::base::ids::{Moves, form, rename, rename_with};

/// What a scheduler can do with the entities that its scripts hold.
pub trait SchedulerEntitiesExt: sealed::Sealed {
    /// Gives the coroutines their entities' new ids, after a load or a rollback that changed them.
    /// Call it straight after the `load` or the `restore`, once the entities are back.
    ///
    /// It maps owners, and each `Entity` and `Owner` that a save would hold, whatever types lie around
    /// it. Each script is written and read again, as by a save, so a field that serde skips gets its
    /// default and cannot keep an old id. If `mapper` is `()`, or an `EntityHashMap` that changes no
    /// id, the scripts are left as they are and the call costs next to nothing.
    ///
    /// Suppose that `mapper` leaves an entity alone, but gives its id to another entity that a script
    /// holds. Then the first did not come back, and it gets an id that no entity has. After a load, the
    /// same goes for each id that an `EntityHashMap` gives away.
    ///
    /// # Errors
    ///
    /// If a script cannot be saved, and so cannot be searched. The error names each one. All owners,
    /// and the other scripts, have been mapped.
    ///
    /// ```
    /// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
    /// use coroutine_bevy::prelude::*;
    ///
    /// #[co::coroutine]
    /// #[derive(Serialize, Deserialize)]
    /// fn fuse(#[world] world: &mut World, charge: (Entity, f32)) {
    ///     world.despawn(charge.0);
    /// }
    ///
    /// let mut app = App::new();
    /// app.add_plugins((TimePlugin, CoroutinePlugin));
    /// let [old, new] = [(); 2].map(|()| app.world_mut().spawn_empty().id());
    /// app.world_mut().spawn_coroutine(fuse((old, 2.0)));
    /// with_scheduler(app.world_mut(), |scheduler, _| scheduler.map_entities(&mut (old, new)))??;
    /// app.update();
    /// assert!(app.world().get_entity(old).is_ok() && app.world().get_entity(new).is_err());
    /// # Ok::<(), BevyError>(())
    /// ```
    fn map_entities<M: EntityMapper + ?Sized>(&mut self, mapper: &mut M) -> Result<(), MapError>;

    /// A number that is the same for peers whose scripts agree, although their entity ids differ.
    ///
    /// `shared_id` gives the number, below 2³¹ − 1, by which all peers know an entity. Those for which
    /// it gives `None`, such as the despawned, all count as one. It costs two saves and a load.
    ///
    /// # Errors
    ///
    /// If a script cannot be saved, or two keys of one of its maps or sets count as one. To avoid
    /// that, keep the shared id of such an entity after it has died.
    ///
    /// # Panics
    ///
    /// If `shared_id` gives a larger number.
    fn checksum(
        &self,
        registry: &Registry<World>,
        shared_id: impl FnMut(Entity) -> Option<u32>,
    ) -> Result<u64, ScriptsError>;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Scheduler<super::World> {}
}

impl SchedulerEntitiesExt for Scheduler<World> {
    fn map_entities<M: EntityMapper + ?Sized>(&mut self, mapper: &mut M) -> Result<(), MapError> {
        if typeid::of::<M>() == TypeId::of::<()>()
            || as_map(mapper).is_some_and(|map| map.iter().all(|(old, new)| old == new))
        {
            return engine::map_no_owners(self, form());
        }
        // The map of a rollback may have old entries, whose targets scripts rightly hold.
        let since = engine::changes(self);
        let mut moves = match since.loaded && !since.mapped {
            true => moves_of_a_load(mapper),
            false => Moves::default(),
        };
        // The second pass meets each script that this one cannot search, and reports it.
        _ = moves.ask(self, |entity| mapper.get_mapped(entity));
        rename_with(self, SkippedFields::Reset, |entity| {
            moves.new_id(entity, false)
        })
        .map(drop)
    }

    fn checksum(
        &self,
        registry: &Registry<World>,
        mut shared_id: impl FnMut(Entity) -> Option<u32>,
    ) -> Result<u64, ScriptsError> {
        const UNKNOWN: u32 = (1 << 31) - 1;

        let mut copy = Scheduler::new();
        copy.load(registry, &self.save(registry)?)?;
        let numbers = rename(&mut copy, |entity| {
            let index = shared_id(entity)
                .inspect(|&id| assert!(id < UNKNOWN, "the shared id {id} is too large"));
            Entity::from_raw_u32(index.unwrap_or(UNKNOWN)).expect("the index is small enough")
        })?;
        if rename(&mut copy, |entity| entity)? != numbers {
            return Err(ScriptsError::SameSharedId);
        }
        Ok(copy.save(registry)?.checksum())
    }
}

/// Begins with the ids that `mapper` gives away, if it is a map. Some go to entities that no script holds.
pub(super) fn moves_of_a_load<M: EntityMapper + ?Sized>(mapper: &M) -> Moves {
    let (mut moves, pairs) = (Moves::default(), as_map(mapper).into_iter().flatten());
    (moves.taken).extend(pairs.filter(|(old, new)| old != new).map(|(_, &new)| new));
    moves
}

/// `EntityMapper` cannot list its entries, and safe Rust cannot downcast a type that may have a lifetime.
#[allow(unsafe_code)]
fn as_map<M: EntityMapper + ?Sized>(mapper: &M) -> Option<&EntityHashMap<Entity>> {
    let is_map = typeid::of::<M>() == TypeId::of::<EntityHashMap<Entity>>();
    // SAFETY: `M` is that type but for its lifetimes, and it has none.
    is_map.then(|| unsafe { &*std::ptr::from_ref(mapper).cast() })
}
