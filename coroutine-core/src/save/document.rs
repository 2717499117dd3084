//! Format version 1: what decides a scheduler's future, and nothing of how it is laid out.
//!
//! Every name here is in players' files. A change takes a new version, and this one must still load.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::value::Value;
use crate::base::id::{Ended, Owner, SavedHandle, Signal, TaskHandle};
use crate::base::point::ResumePoint;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a save")]
pub(super) struct Document<'a> {
    pub(super) version: u64,
    pub(super) settings: Settings,
    pub(super) time: SavedTime,
    pub(super) handles: Handles,
    /// Those that are paused or scaled, by id.
    pub(super) owners: Vec<OwnerPace>,
    /// In the order that their waits were made.
    pub(super) running: Vec<SavedCoroutine<'a>>,
    /// In the order that they will clean up.
    pub(super) cancelled: Vec<SavedCoroutine<'a>>,
}

impl<'a> Document<'a> {
    pub(super) fn coroutines(&self) -> impl Iterator<Item = &SavedCoroutine<'a>> {
        self.running.iter().chain(&self.cancelled)
    }

    /// The size of the table that handles point into.
    pub(super) fn rows(&self) -> usize {
        self.running.len() + self.cancelled.len() + self.handles.free_rows.len()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "the settings")]
pub(super) struct Settings {
    pub(super) home: ResumePoint,
    pub(super) time_scale: f32,
    pub(super) fixed_step: u64,
    pub(super) max_steps_per_frame: u32,
}

/// Lengths of time are nanoseconds, here and throughout.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "the clocks")]
pub(super) struct SavedTime {
    pub(super) frame: u64,
    pub(super) step: u64,
    pub(super) delta: u64,
    pub(super) elapsed: u64,
    pub(super) unscaled_delta: u64,
    pub(super) unscaled_elapsed: u64,
    pub(super) step_delta: u64,
    pub(super) step_elapsed: u64,
    /// Scaled time that `run_frame` has not yet spent on a step.
    pub(super) carry: u64,
}

/// What decides the handles to come.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "the state of the handles")]
pub(super) struct Handles {
    /// The latest serial number.
    pub(super) spawned: u64,
    /// In the order that they will be used.
    pub(super) free_rows: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an owner")]
pub(super) struct OwnerPace {
    pub(super) owner: Owner,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) parent: Option<Owner>,
    pub(super) paused: bool,
    pub(super) time_scale: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a coroutine")]
pub(super) struct SavedCoroutine<'a> {
    pub(super) name: Cow<'a, str>,
    pub(super) handle: SavedHandle,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) parent: Option<TaskHandle>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub(super) fast_forward: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) owner: Option<Owner>,
    /// By its handle.
    #[serde(default, skip_serializing_if = "is_false")]
    pub(super) paused: bool,
    /// Once it has been paused or scaled. Until then it reads the scheduler's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) clocks: Option<Box<SavedClocks>>,
    /// A combinator has several, in argument order, and a cancelled coroutine has none.
    pub(super) waits: Vec<SavedWait>,
    pub(super) state: Value,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a coroutine's clocks")]
pub(super) struct SavedClocks {
    pub(super) stopped: bool,
    pub(super) time_scale: f32,
    /// Its own readings when either of those last changed.
    pub(super) own: Readings,
    /// The scheduler's at that moment.
    pub(super) since: Readings,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "the readings of the clocks")]
pub(super) struct Readings {
    pub(super) frame: u64,
    pub(super) step: u64,
    pub(super) elapsed: u64,
    pub(super) step_elapsed: u64,
    /// What unscaled seconds are read off.
    pub(super) unscaled: u64,
}

impl Readings {
    /// From the order of [`Clock`](crate::base::clock::Clock).
    pub(super) fn of([frame, step, elapsed, step_elapsed, unscaled]: [u64; 5]) -> Self {
        Self {
            frame,
            step,
            elapsed,
            step_elapsed,
            unscaled,
        }
    }

    pub(super) fn by_clock(self) -> [u64; 5] {
        [
            self.frame,
            self.step,
            self.elapsed,
            self.step_elapsed,
            self.unscaled,
        ]
    }
}

impl SavedTime {
    pub(super) fn readings(&self, home: ResumePoint) -> Readings {
        Readings {
            frame: self.frame,
            step: self.step,
            elapsed: self.elapsed,
            step_elapsed: self.step_elapsed,
            unscaled: match home {
                ResumePoint::FixedStep => self.step_elapsed,
                _ => self.unscaled_elapsed,
            },
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a wait")]
pub(super) struct SavedWait {
    pub(super) at: ResumePoint,
    #[serde(rename = "for")]
    pub(super) goal: Goal,
    /// Whether it must also see a new tick of its point.
    #[serde(default, skip_serializing_if = "is_false")]
    pub(super) owes_tick: bool,
}

/// What a wait still needs. A timer holds what is left of it, and `u64::MAX` means never.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Goal {
    /// The first resume after a spawn.
    Drain,
    Tick,
    Condition,
    Ticks(u64),
    Scaled(u64),
    Unscaled(u64),
    Signal(Signal),
    Coroutine(SavedHandle),
    /// The coroutine that it waited for has ended, in this way.
    Ended(Ended),
}

fn is_false(flag: &bool) -> bool {
    !flag
}
