//! The core's prelude and the plugin's names: `use coroutine_bevy::prelude::*;`.

pub use coroutine_core::prelude::*;

pub use crate::{
    CoroutinePlugin, CoroutineSystems, CoroutineTimeScale, CoroutinesExt, CoroutinesPaused,
    EntityCoroutinesExt, EntityOwnerExt, entity_event, message, with_scheduler,
};
