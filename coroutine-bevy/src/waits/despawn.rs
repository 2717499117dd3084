//! Waiting for an entity's end.

use std::task::Poll;

use bevy_ecs::prelude::*;
use coroutine_core::{Cx, Inspector, Instruction, Owner};

use crate::base::owner::{EntityOwnerExt, is_or_will_be};
use crate::base::running;
use crate::entities::watch::{Watched, watch};
use crate::host::Role;
use crate::host::calls::despawn_token;

/// Waits until `entity` has been despawned. For one that is already gone it ends in the next tick.
/// One that a command has yet to spawn is not gone.
///
/// ```
/// # use bevy_ecs::prelude::*;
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

    fn start(&mut self, world: &mut World, _: &mut Cx<World>) {
        watch(world, self.0, Role::Awaited);
    }

    fn poll(&mut self, world: &mut World, _: &mut Cx<World>) -> Poll<()> {
        match watch(world, self.0, Role::Awaited) || is_or_will_be(world, self.0) {
            true => Poll::Pending,
            false => Poll::Ready(()),
        }
    }

    fn dozes_on(&self, world: &World) -> Option<u64> {
        running::lane(world)?;
        world.get::<Watched>(self.0).map(|_| despawn_token(self.0))
    }

    fn inspect(&self, inspector: &mut Inspector) {
        inspector.awaits(Owner::from_entity(self.0));
    }
}
