//! The pause that `pause_coroutines_if` puts on the main scheduler.

use std::mem::take;

use bevy_ecs::prelude::*;
use coroutine_core::Control;

use crate::base::lane_id::LaneId;
use crate::host::Host;

#[derive(Resource, Default)]
pub(crate) struct MenuPause {
    /// Whether a condition has been true in this frame.
    pub(crate) is_asked_for: bool,
    is_on: bool,
    /// Whether a restore or a load has brought a pause that the conditions have yet to judge.
    is_in_doubt: bool,
}

/// While no condition is true or has just been, a `pause_all` of the game's own is left alone.
pub(crate) fn apply_menu_pause(world: &mut World) {
    let Some(mut pause) = world.get_resource_mut::<MenuPause>() else {
        return;
    };
    let (was_on, is_on) = (
        pause.is_on | take(&mut pause.is_in_doubt),
        take(&mut pause.is_asked_for),
    );
    pause.is_on = is_on;
    if (was_on || is_on)
        && let Some(main) = Host::lane(world, LaneId::Main)
    {
        main.submit(move |access| match is_on {
            true => access.control().pause_all(),
            false => access.control().unpause_all(),
        });
    }
}

/// Has the conditions overrule what has come back with a restore or a load. A pause is not lifted
/// before they are next tested, since the game may be about to open its menu again.
pub(super) fn overrule(main: &mut dyn Control<World>, world: &mut World) {
    if let Some(mut pause) = world.get_resource_mut::<MenuPause>() {
        pause.is_in_doubt = true;
        if pause.is_on {
            main.pause_all();
        }
    }
}
