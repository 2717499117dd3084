//! Renaming the entities that a scheduler holds.

use bevy_ecs::prelude::*;
use coroutine_core::engine::{self, HeldAs, IdForm, MapError};
use coroutine_core::{Owner, Scheduler};

use super::owner::{EntityOwnerExt, buried};

pub(crate) const ENTITIES: IdForm = IdForm {
    could_be_id: |bits| Owner::new(bits).entity().is_some(),
    // No index has zero for its bits.
    never_an_id: 0xb417_0000_0000_0000,
};

/// Passes each owner and each held entity through `new`.
pub(crate) fn rename(
    scheduler: &mut Scheduler<World>,
    mut new: impl FnMut(Entity) -> Entity,
) -> Result<(), MapError> {
    engine::map_owners(scheduler, ENTITIES, |bits, held_as| {
        let old = Entity::from_bits(bits);
        match new(old) {
            // Its bits would make an owner of the game's own, which never dies.
            lost if lost == Entity::PLACEHOLDER && held_as == HeldAs::Owner => {
                buried(old).to_bits()
            }
            new => new.to_bits(),
        }
    })
}

#[cfg(test)]
#[test]
fn bevy_refuses_the_number_that_is_never_an_id() {
    assert_eq!(Entity::try_from_bits(ENTITIES.never_an_id), None);
}
