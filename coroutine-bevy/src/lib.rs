#![doc = include_str!("../README.md")]
#![deny(unsafe_code)]

// The layers, each of which imports only those before it.
mod base;

mod params;

mod host;

mod entities;

mod waits;

mod drive;

mod front;

pub mod prelude;

#[doc(hidden)]
#[path = "advice.rs"]
pub mod __parameters;

/// The whole of the core, for what the prelude leaves out.
pub use coroutine_core;
// Generated code finds these here in a game that does not depend on `coroutine-core`.
#[doc(hidden)]
pub use coroutine_core::__private;
#[cfg(feature = "serde")]
pub use coroutine_core::engine::{MapError, OwnerMap};
pub use coroutine_core::{coroutine, generator};

pub use crate::base::lane_id::{MainLane, NoScheduler};
pub use crate::base::owner::EntityOwnerExt;
pub use crate::entities::group::CoroutineGroup;
pub use crate::entities::pace::{CoroutineTimeScale, CoroutinesPaused};
pub use crate::entities::script::Script;
pub use crate::front::access::{after_drain, when_idle, with_lane, with_scheduler};
pub use crate::front::commands::{CoroutinesExt, EntityCoroutinesExt};
pub use crate::front::lane::LanePlugin;
#[cfg(feature = "serde")]
pub use crate::front::mapping::SchedulerEntitiesExt;
pub use crate::front::pause::AppCoroutinesExt;
pub use crate::front::plugin::{CoroutineClockSystems, CoroutinePlugin, CoroutineSystems};
#[cfg(feature = "serde")]
pub use crate::front::saves::{SavedScripts, ScriptsError, WorldScriptsExt};
pub use crate::params::{ParamsFn, WorldParamsExt};
#[cfg(feature = "asset")]
pub use crate::waits::asset::{AssetFailed, AssetLoaded, SavedHandle, loaded};
pub use crate::waits::despawn::{Despawned, despawned};
pub use crate::waits::event::{
    NextEntityEvent, NextEntityEvents, NextEvent, Observed, entity_event, entity_events, event, on,
};
pub use crate::waits::message::{NextMessage, NextMessages, message, messages};
#[cfg(feature = "state")]
pub use crate::waits::state::{StateIs, state_is};

// A link to the manual's page, so that a packaged crate has it too.
#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../MANUAL.md")]
struct Manual;
