//! Waiting for an entity's end.

use std::task::Poll;

use bevy_ecs::prelude::*;
use coroutine_core::engine::OwnerMap;
use coroutine_core::{Cx, Instruction};

use crate::mapping::mapped;

/// Waits until `entity` has been despawned. It is polled once a tick from the next on, so for one
/// that is already gone it ends in the next tick.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use coroutine_bevy::despawned;
/// use coroutine_bevy::prelude::*;
///
/// #[co::coroutine]
/// fn seal(#[world] world: &mut World, gate: Entity, guards: Vec<Entity>) {
///     yield_!(join_all(guards.into_iter().map(despawned)));
///     world.despawn(gate);
/// }
/// ```
pub fn despawned(entity: Entity) -> Despawned {
    Despawned(entity)
}

/// The instruction that [`despawned`] makes. It can be part of a snapshot and of a save.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
#[must_use = "a wait does nothing until it is yielded"]
pub struct Despawned(Entity);

impl Instruction<World> for Despawned {
    type Output = ();

    fn poll(&mut self, world: &mut World, _: &mut Cx<World>) -> Poll<()> {
        match world.entities().contains_spawned(self.0) {
            true => Poll::Pending,
            false => Poll::Ready(()),
        }
    }

    fn map_owners(&mut self, map: &mut OwnerMap<'_>) {
        self.0 = mapped(self.0, map);
    }
}
