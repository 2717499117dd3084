//! The pause that `pause_coroutines_if` puts on the main scheduler.

use std::mem::take;

use bevy_ecs::prelude::*;
use coroutine_core::{Control, Owner, engine};

use crate::base::lane_id::LaneId;
use crate::host::Host;

/// The owner that [`engine::hold_all`] needs. Its id is neither an entity's nor free for a game.
const MARK: Owner = Owner::new(1 << 32);

#[derive(Resource, Default)]
pub(crate) struct MenuPause {
    /// Whether a condition has been true in this frame.
    pub(crate) is_asked_for: bool,
    is_on: bool,
}

pub(crate) fn apply_menu_pause(world: &mut World) {
    let Some(mut pause) = world.get_resource_mut::<MenuPause>() else {
        return;
    };
    let is_on = take(&mut pause.is_asked_for);
    pause.is_on = is_on;
    if let Some(main) = Host::lane(world, LaneId::Main) {
        main.submit(move |access| engine::hold_all(access.control(), MARK, is_on));
    }
}

/// Follows a restore or a load. A menu's pause that has come back lasts until the conditions are next
/// tested, since the game may be about to open its menu again.
pub(super) fn overrule(main: &mut dyn Control<World>, world: &World) {
    match world.get_resource::<MenuPause>() {
        Some(pause) if pause.is_on => engine::hold_all(main, MARK, true),
        Some(_) => engine::hold_all(main, MARK, main.is_owner_paused(MARK)),
        None => engine::hold_all(main, MARK, false),
    }
}
