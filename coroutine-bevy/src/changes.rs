//! Change detection for each script, as Bevy has it for each system.

use std::collections::HashMap;

use bevy_ecs::change_detection::{CHECK_TICK_THRESHOLD, MAX_CHANGE_AGE, Tick};
use bevy_ecs::prelude::*;
use coroutine_core::engine::Resume;
use coroutine_core::{Cx, Scheduler, TaskHandle};

use crate::host::Host;

/// The change tick at which each coroutine of one scheduler last ran or was polled.
#[derive(Default)]
pub(crate) struct LastRuns {
    ticks: HashMap<TaskHandle, u32>,
    /// When the ticks were last kept from wrapping around.
    checked: u32,
}

impl LastRuns {
    fn record(&mut self, handle: TaskHandle, now: Tick) {
        let now = now.get();
        if now.wrapping_sub(self.checked) >= CHECK_TICK_THRESHOLD {
            self.checked = now;
            for tick in self.ticks.values_mut() {
                *tick = now.wrapping_sub(now.wrapping_sub(*tick).min(MAX_CHANGE_AGE));
            }
        }
        self.ticks.insert(handle, now);
    }

    /// Does so once they are the greater part, which spreads the cost.
    pub(crate) fn forget_ended(&mut self, scheduler: &Scheduler<World>) {
        if self.ticks.len() > 2 * scheduler.running_count() + 64 {
            self.ticks.retain(|&handle, _| scheduler.is_running(handle));
        }
    }
}

fn last_runs(world: &mut World) -> Option<&mut LastRuns> {
    Some(&mut Host::of(world)?.innermost()?.last_runs)
}

/// In its first run a script sees what the system that drains it does.
pub(crate) fn around_resume(world: &mut World, cx: &mut Cx<World>, resume: Resume<'_, World>) {
    let handle = cx.handle();
    let last = last_runs(world).and_then(|runs| runs.ticks.get(&handle).copied());
    let last = last.map_or(world.last_change_tick(), Tick::new);
    world.last_change_tick_scope(last, |world| resume(world, cx));
    // What is written from here on is newer than this run.
    let now = world.increment_change_tick();
    if let Some(runs) = last_runs(world) {
        runs.record(handle, now);
    }
}
