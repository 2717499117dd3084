//! The queued calls of a [`Remote`](crate::Remote), as a save has them from format 3 on.
//!
//! Every name here is in players' files, and none may change.

use serde::{Deserialize, Serialize};

use super::pieces::is_false;
use crate::base::id::{Owner, Signal, TaskHandle};
use crate::base::options::SpawnOptions;
use crate::base::point::ResumePoint;
use crate::scheduler::calls::Command;

/// A handle is its serial number.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a queued call")]
pub(in crate::save) enum SavedCall {
    /// Its machine is saved as a coroutine's is.
    Spawn {
        #[serde(skip_serializing_if = "Option::is_none")]
        at: Option<ResumePoint>,
        #[serde(skip_serializing_if = "Option::is_none")]
        owner: Option<Owner>,
        #[serde(default, skip_serializing_if = "is_false")]
        unowned: bool,
        #[serde(default, skip_serializing_if = "is_false")]
        ignores_pause_all: bool,
    },
    Notify(Signal),
    Cancel(u64),
    Pause(u64, bool),
    FastForward(u64, bool),
    CancelOwner(Owner),
    RemoveOwner(Owner),
    PauseOwner(Owner, bool),
    OwnerParent(Owner, Option<Owner>),
    OwnerTimeScale(Owner, f32),
    TimeScale(f32),
    PauseAll(bool),
}

impl From<SpawnOptions> for SavedCall {
    fn from(options: SpawnOptions) -> Self {
        Self::Spawn {
            at: options.point,
            owner: options.owner,
            unowned: options.unowned,
            ignores_pause_all: options.ignores_pause_all,
        }
    }
}

impl From<Command> for SavedCall {
    fn from(command: Command) -> Self {
        match command {
            Command::Notify(signal) => Self::Notify(signal),
            Command::Cancel(handle) => Self::Cancel(handle.serial),
            Command::Pause(handle, on) => Self::Pause(handle.serial, on),
            Command::FastForward(handle, on) => Self::FastForward(handle.serial, on),
            Command::CancelOwner(owner) => Self::CancelOwner(owner),
            Command::RemoveOwner(owner) => Self::RemoveOwner(owner),
            Command::PauseOwner(owner, on) => Self::PauseOwner(owner, on),
            Command::OwnerParent(owner, parent) => Self::OwnerParent(owner, parent),
            Command::OwnerTimeScale(owner, scale) => Self::OwnerTimeScale(owner, scale),
            Command::TimeScale(scale) => Self::TimeScale(scale),
            Command::PauseAll(on) => Self::PauseAll(on),
        }
    }
}

impl SavedCall {
    pub(in crate::save) fn is_spawn(&self) -> bool {
        matches!(self, Self::Spawn { .. })
    }

    /// Or else the options of its spawn.
    pub(in crate::save) fn command(self) -> Result<Command, SpawnOptions> {
        Ok(match self {
            Self::Spawn {
                at,
                owner,
                unowned,
                ignores_pause_all,
            } => {
                return Err(SpawnOptions {
                    point: at,
                    owner,
                    unowned,
                    ignores_pause_all,
                    ..SpawnOptions::new()
                });
            }
            Self::Notify(signal) => Command::Notify(signal),
            Self::Cancel(serial) => Command::Cancel(TaskHandle::lasting(serial)),
            Self::Pause(serial, on) => Command::Pause(TaskHandle::lasting(serial), on),
            Self::FastForward(serial, on) => Command::FastForward(TaskHandle::lasting(serial), on),
            Self::CancelOwner(owner) => Command::CancelOwner(owner),
            Self::RemoveOwner(owner) => Command::RemoveOwner(owner),
            Self::PauseOwner(owner, on) => Command::PauseOwner(owner, on),
            Self::OwnerParent(owner, parent) => Command::OwnerParent(owner, parent),
            Self::OwnerTimeScale(owner, scale) => Command::OwnerTimeScale(owner, scale),
            Self::TimeScale(scale) => Command::TimeScale(scale),
            Self::PauseAll(on) => Command::PauseAll(on),
        })
    }
}
