//! What the inspector and faults call an entity.

use std::sync::{Arc, Mutex};

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;

pub(crate) fn label(entity: Entity, name: Option<&Name>) -> String {
    match name {
        Some(name) => format!("\"{name}\" (entity {entity})"),
        None => format!("entity {entity}"),
    }
}

/// The living entities that own a script or are awaited, since the inspector cannot reach the world.
#[derive(Default)]
pub(crate) struct Names {
    pub(crate) living: EntityHashMap<Option<Name>>,
    /// Whether the inspector has looked since the names were last copied.
    pub(crate) was_read: bool,
    /// How many loans have passed since then.
    pub(crate) age: usize,
}

pub(crate) type SharedNames = Arc<Mutex<Names>>;

impl Names {
    /// What to say of an awaited entity that is not among the living.
    pub(crate) fn absence(&self, entity: Entity) -> Option<String> {
        (!self.living.contains_key(&entity))
            .then(|| format!("awaits entity {entity}, which is dead or not yet spawned"))
    }

    pub(crate) fn label(&mut self, entity: Entity) -> String {
        self.was_read = true;
        label(entity, self.living.get(&entity).and_then(Option::as_ref))
    }
}
