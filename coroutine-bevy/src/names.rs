//! What the inspector and faults call an entity.

use std::sync::{Arc, Mutex};

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use coroutine_core::{Scheduler, engine};

use crate::listen::lock;
use crate::owner::{EntityOwnerExt, OwnsCoroutines};

pub(crate) fn label(entity: Entity, name: Option<&Name>) -> String {
    match name {
        Some(name) => format!("\"{name}\" (entity {entity})"),
        None => format!("entity {entity}"),
    }
}

type Owners = (With<OwnsCoroutines>, Allow<Disabled>);

/// A copy of the owners' names, since the inspector cannot reach the world.
pub(crate) struct Names {
    copy: Arc<Mutex<EntityHashMap<Name>>>,
    named: QueryState<(Entity, &'static Name), Owners>,
}

impl Names {
    pub(crate) fn of(scheduler: &mut Scheduler<World>, world: &mut World) -> Self {
        let copy = Arc::new(Mutex::new(EntityHashMap::default()));
        let shared = copy.clone();
        engine::set_owner_names(scheduler, move |owner| {
            let entity = owner.entity()?;
            Some(label(entity, lock(&shared).get(&entity)))
        });
        let named = world.query_filtered();
        Self { copy, named }
    }

    /// Allocates only for names that are new.
    pub(crate) fn refresh(&mut self, world: &World) {
        let (mut copy, mut count) = (lock(&self.copy), 0);
        for (entity, name) in self.named.iter(world) {
            count += 1;
            if copy.get(&entity) != Some(name) {
                copy.insert(entity, name.clone());
            }
        }
        if copy.len() > count {
            copy.retain(|&entity, _| self.named.get(world, entity).is_ok());
        }
    }
}
