#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod access;
mod calls;
mod extensions;
mod faults;
mod listen;
mod owner;
mod pace;
mod plugin;
pub mod prelude;

#[doc(hidden)]
#[path = "parameters.rs"]
pub mod __parameters;

/// The whole of the core, for what the prelude leaves out.
pub use coroutine_core;
// Generated code finds these here in a game that does not depend on `coroutine-core`.
#[doc(hidden)]
pub use coroutine_core::__private;
pub use coroutine_core::{coroutine, generator};

pub use crate::access::with_scheduler;
pub use crate::extensions::{CoroutinesExt, EntityCoroutinesExt};
pub use crate::listen::event::{NextEntityEvent, entity_event};
pub use crate::listen::message::{NextMessage, message};
pub use crate::owner::EntityOwnerExt;
pub use crate::pace::{CoroutineTimeScale, CoroutinesPaused};
pub use crate::plugin::{CoroutinePlugin, CoroutineSystems};

// A link to the manual's page, so that a packaged crate has it too.
#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../MANUAL.md")]
struct Manual;
