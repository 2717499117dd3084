#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod access;
mod extensions;
mod faults;
mod group;
mod host;
mod lane;
mod listen;
mod mapping;
mod names;
mod owner;
mod pace;
mod plugin;
pub mod prelude;
mod script;
mod turn;
mod with_params;

#[doc(hidden)]
#[path = "advice.rs"]
pub mod __parameters;

/// The whole of the core, for what the prelude leaves out.
pub use coroutine_core;
// Generated code finds these here in a game that does not depend on `coroutine-core`.
#[doc(hidden)]
pub use coroutine_core::__private;
pub use coroutine_core::{coroutine, generator};

pub use crate::access::{after_drain, with_lane, with_scheduler};
pub use crate::extensions::{CoroutinesExt, EntityCoroutinesExt};
pub use crate::group::CoroutineGroup;
pub use crate::lane::LanePlugin;
pub use crate::listen::despawn::{Despawned, despawned};
pub use crate::listen::event::{
    NextEntityEvent, NextEntityEvents, NextEvent, entity_event, entity_events, event,
};
pub use crate::listen::message::{NextMessage, NextMessages, message, messages};
pub use crate::mapping::SchedulerEntitiesExt;
pub use crate::owner::EntityOwnerExt;
pub use crate::pace::{CoroutineTimeScale, CoroutinesPaused};
pub use crate::plugin::{CoroutineClockSystems, CoroutinePlugin, CoroutineSystems};
pub use crate::script::Script;
pub use crate::with_params::{ParamsFn, WorldParamsExt};

// A link to the manual's page, so that a packaged crate has it too.
#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../MANUAL.md")]
struct Manual;
