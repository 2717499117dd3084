//! Renaming the entities that a scheduler holds.

use bevy_ecs::entity::{EntityHashMap, EntityHashSet};
use bevy_ecs::prelude::*;
use coroutine_core::engine::{self, HeldAs, IdForm, MapError, SkippedFields};
use coroutine_core::{Owner, Scheduler};

use super::carried;
use super::owner::{EntityOwnerExt, buried};

pub(crate) fn form() -> IdForm {
    IdForm {
        type_name: std::any::type_name::<Entity>(),
        could_be_id: |bits| Owner::new(bits).entity().is_some(),
        // Bevy refuses bits whose lower half is zero.
        never_an_id: 0xb417_0000_0000_0000,
        samples: [0x0000_0000_8000_0002, 0xfedc_ba98_ffff_fffd],
    }
}

/// Passes each owner and each held entity through `new`, and counts the numbers that scripts held.
pub(crate) fn rename(
    scheduler: &mut Scheduler<World>,
    new: impl FnMut(Entity) -> Entity,
) -> Result<usize, MapError> {
    rename_with(scheduler, SkippedFields::Keep, new)
}

/// As [`rename`], for scripts that may hold entities in the fields that serde skips.
pub(crate) fn rename_with(
    scheduler: &mut Scheduler<World>,
    skipped: SkippedFields,
    mut new: impl FnMut(Entity) -> Entity,
) -> Result<usize, MapError> {
    let rename = |bits, held_as| {
        let old = Entity::from_bits(bits);
        match new(old) {
            // As an owner, the placeholder's bits would be one of the game's own, which never dies.
            lost if lost == Entity::PLACEHOLDER && held_as == HeldAs::Owner => {
                buried(old).to_bits()
            }
            new => new.to_bits(),
        }
    };
    carried::during(|| engine::map_owners(scheduler, form(), skipped, rename))
}

/// The new ids of the entities that scripts hold. All are asked about before any is renamed.
#[derive(Default)]
pub(crate) struct Moves {
    /// By old id, for the entities whose ids change.
    new_ids: EntityHashMap<Entity>,
    /// The ids that other entities have moved to. Whoever had one of them before did not come back.
    pub(crate) taken: EntityHashSet,
    /// The dead ids that stand for lost entities, including those from earlier loads.
    graves: EntityHashSet,
}

impl Moves {
    /// Asks `map` about each entity in `scheduler`, and changes nothing there.
    pub(crate) fn ask(
        &mut self,
        scheduler: &mut Scheduler<World>,
        mut map: impl FnMut(Entity) -> Entity,
    ) -> Result<(), MapError> {
        let note = |old| {
            let new = map(old);
            if new != old {
                self.new_ids.insert(old, new);
                self.taken.insert(new);
            } else if old == buried(old) {
                self.graves.insert(old);
            }
            old
        };
        rename(scheduler, note).map(drop)
    }

    /// The id that `old` gets. A lost entity gets a dead id, which it shares with no other.
    pub(crate) fn new_id(&mut self, old: Entity, is_lost: bool) -> Entity {
        if let Some(&new) = self.new_ids.get(&old) {
            return new;
        }
        if old == buried(old) || !(is_lost || self.taken.contains(&old)) {
            return old;
        }
        let mut grave = buried(old);
        while !self.graves.insert(grave) {
            let next = grave.generation().after_versions(1);
            grave = buried(Entity::from_index_and_generation(old.index(), next));
        }
        self.new_ids.insert(old, grave);
        grave
    }
}

#[cfg(test)]
#[test]
fn bevy_takes_the_samples_and_refuses_the_number_that_is_never_an_id() {
    assert_eq!(Entity::try_from_bits(form().never_an_id), None);
    assert!(form().samples.into_iter().all(form().could_be_id));
}
