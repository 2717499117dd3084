//! The names of a world's schedulers.

use std::any::{TypeId, type_name};
use std::fmt;

use bevy_ecs::prelude::*;

/// Names the main scheduler where a [lane](crate::LanePlugin) is asked for, so that a lane's script
/// can spawn outside it: `world.spawn_coroutine_in::<MainLane>(toast())`.
#[derive(SystemSet, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MainLane;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LaneId {
    Main,
    Lane(TypeId, &'static str),
}

/// Why a scheduler cannot be lent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoScheduler {
    /// The app has no [`CoroutinePlugin`](crate::CoroutinePlugin).
    NoPlugin,
    /// The app has no [`LanePlugin`](crate::LanePlugin) for the type of this name.
    NoLane(&'static str),
    /// It is running its coroutines.
    Draining,
    /// It is already lent, by a call that has not returned.
    Lent,
}

impl LaneId {
    pub(crate) fn of<L: SystemSet>() -> Self {
        match TypeId::of::<L>() {
            id if id == TypeId::of::<MainLane>() => Self::Main,
            id => Self::Lane(id, type_name::<L>()),
        }
    }

    pub(crate) fn missing(self) -> NoScheduler {
        match self {
            Self::Main => NoScheduler::NoPlugin,
            Self::Lane(_, name) => NoScheduler::NoLane(name),
        }
    }
}

impl fmt::Display for NoScheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoPlugin => f.write_str("add `CoroutinePlugin` to the app before using it"),
            Self::NoLane(name) => {
                write!(f, "add `LanePlugin::<{name}>` to the app before using it")
            }
            Self::Draining => f.write_str(
                "the scheduler is running its scripts: use `cx` or `after_drain`, or make the call \
                 from a system",
            ),
            Self::Lent => f.write_str(
                "the scheduler is already lent: use the one that the closure has, or make the call \
                 from a system",
            ),
        }
    }
}

impl std::error::Error for NoScheduler {}
