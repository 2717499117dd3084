//! The core's prelude and the plugin's names: `use coroutine_bevy::prelude::*;`.

pub use coroutine_core::prelude::*;

pub use crate::{
    CoroutinePlugin, CoroutineSystems, CoroutineTimeScale, CoroutinesExt, CoroutinesPaused,
    EntityCoroutinesExt, EntityOwnerExt, entity_event, message, with_scheduler,
};

// Traits that came later, by no name, so that they clash with none of a program's own.
pub use crate::{SchedulerEntitiesExt as _, WorldParamsExt as _};
