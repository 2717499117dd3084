//! The core's prelude and the plugin's names: `use coroutine_bevy::prelude::*;`.

pub use coroutine_core::prelude::*;

// The plugins, and their system sets.
pub use crate::{CoroutineClockSystems, CoroutinePlugin, CoroutineSystems, LanePlugin, MainLane};

// Components.
pub use crate::{CoroutineGroup, CoroutineTimeScale, CoroutinesPaused, Script};

// Methods on Bevy's types and the core's.
pub use crate::{
    AppCoroutinesExt, CoroutinesExt, EntityCoroutinesExt, EntityOwnerExt, WorldParamsExt,
};

// The scheduler itself.
pub use crate::{NoScheduler, after_drain, when_idle, with_lane, with_scheduler};

// Saves and mapping.
#[cfg(feature = "serde")]
pub use crate::{
    MapError, OwnerMap, SavedScripts, SchedulerEntitiesExt, ScriptsError, WorldScriptsExt,
};

// Waits.
#[cfg(feature = "state")]
pub use crate::state_is;
#[cfg(feature = "asset")]
pub use crate::{SavedHandle, loaded};
pub use crate::{despawned, entity_event, entity_events, event, message, messages, on};
