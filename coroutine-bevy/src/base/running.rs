//! The script whose turn it is. Calls through the world have no `cx` to ask.

use std::cell::Cell;

use bevy_ecs::prelude::*;
use bevy_ecs::world::WorldId;
use coroutine_core::TaskHandle;

#[derive(Clone, Copy)]
pub(crate) struct Running {
    pub(crate) world: WorldId,
    /// The place of its scheduler among the world's.
    pub(crate) lane: usize,
    pub(crate) handle: TaskHandle,
}

thread_local! {
    // A resource would cost a look-up in every turn.
    static RUNNING: Cell<Option<Running>> = const { Cell::new(None) };
}

#[inline]
pub(crate) fn replace(running: Option<Running>) -> Option<Running> {
    RUNNING.replace(running)
}

/// The script that is running in `world`, or whose commands and observers are.
#[inline]
pub(crate) fn script(world: &World) -> Option<Running> {
    RUNNING.get().filter(|running| running.world == world.id())
}

/// The handle of the script that is running, in whichever world.
pub(crate) fn handle() -> Option<TaskHandle> {
    RUNNING.get().map(|running| running.handle)
}
