//! Why a scheduler stands still, for the inspector.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use bevy_ecs::prelude::*;
use coroutine_core::{Control, ResumePoint, Scheduler, TaskInfo};

/// When a scheduler last did each part of its work, in frames of the app.
#[derive(Default)]
pub(crate) struct Activity {
    frame: AtomicU64,
    advanced: AtomicU64,
    /// By point.
    drained: [AtomicU64; 4],
    is_time_paused: AtomicBool,
}

impl Activity {
    pub(crate) fn begin_frame(&self) {
        self.frame.store(self.frame.load(Relaxed) + 1, Relaxed);
    }

    pub(crate) fn advance(&self) {
        self.advanced.store(self.frame.load(Relaxed), Relaxed);
    }

    pub(crate) fn drain(&self, point: ResumePoint) {
        self.drained[point as usize].store(self.frame.load(Relaxed), Relaxed);
    }

    pub(crate) fn set_time_paused(&self, is_paused: bool) {
        self.is_time_paused.store(is_paused, Relaxed);
    }

    /// What holds up `task`, along with others of its scheduler.
    pub(crate) fn standstill(
        &self,
        scheduler: &Scheduler<World>,
        task: &TaskInfo,
    ) -> Option<String> {
        // At a high frame rate, several frames pass between two fixed steps.
        const STOPPED_AFTER: u64 = 10;

        let since = |last: &AtomicU64| self.frame.load(Relaxed) - last.load(Relaxed);
        let (undrained, unadvanced) = (
            since(&self.drained[task.point as usize]),
            since(&self.advanced),
        );
        Some(if task.paused && scheduler.is_all_paused() {
            "the scheduler is paused".into()
        } else if self.is_time_paused.load(Relaxed) {
            "`Time<Virtual>` is paused".into()
        } else if scheduler.time_scale() == 0.0 {
            "the time scale is 0".into()
        } else if undrained >= STOPPED_AFTER {
            format!("stopped: no drain for {undrained} frames")
        } else if unadvanced >= STOPPED_AFTER {
            format!("stopped: its clocks have stood for {unadvanced} frames")
        } else {
            return None;
        })
    }
}
