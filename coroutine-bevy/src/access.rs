//! Taking the scheduler out of the world, so that both can be borrowed, and putting it back.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bevy_ecs::prelude::*;
use bevy_time::prelude::*;
use coroutine_core::engine::{self, Hooks};
use coroutine_core::{Cx, ResumePoint, Scheduler};

use crate::calls::{self, Host};
use crate::faults::Faults;
use crate::listen::{self, revive};
use crate::owner;
use crate::pace::{self, ScaleWatcher};

/// The scheduler, and what is used only along with it.
pub(crate) struct Runner {
    pub(crate) scheduler: Scheduler<World>,
    faults: Faults,
    scales: ScaleWatcher,
    /// Whether the game has had the scheduler since the last drain, and may have given it owners.
    touched: bool,
}

impl Runner {
    pub(crate) fn drain(&mut self, point: ResumePoint, world: &mut World) {
        // Not earlier, since a game may load the scheduler first and its entities after.
        if std::mem::take(&mut self.touched) {
            owner::reconcile(&mut self.scheduler, world);
        }
        self.scheduler.drain(point, world);
    }
}

pub(crate) fn install(world: &mut World) {
    let mut scheduler = Scheduler::new();
    scheduler.set_owner_check(owner::is_alive);
    let mut hooks = Hooks::default();
    hooks.after_resume = Some(after_resume);
    hooks.restoring = Some(revive::set_restoring);
    engine::set_hooks(&mut scheduler, hooks);
    pace::adopt_pauses(&mut scheduler, world);
    let runner = Runner {
        faults: Faults::of(&mut scheduler),
        scheduler,
        scales: ScaleWatcher::new(world),
        touched: false,
    };
    world.insert_resource(Host::new(runner));
}

/// Lands what a coroutine did through the world, before the next one runs.
fn after_resume(world: &mut World, cx: &mut Cx<World>) {
    world.flush();
    // `cx.spawn_with` can name any entity, without the plugin's knowledge.
    if let Some(owner) = cx.owner() {
        owner::watch(world, owner);
    }
    calls::apply_queued(world, cx);
}

/// Lends the scheduler itself, for handles, the inspector, snapshots and saves.
///
/// Returns `None`, without calling `work`, during a drain, inside another `with_scheduler`, or if
/// the app has no [`CoroutinePlugin`](crate::CoroutinePlugin). A coroutine has its `cx` instead.
///
/// Calls that `work` makes through the world, such as `spawn_coroutine`, reach the scheduler once
/// it returns. Leave the frames, steps and drains, and the owner check, to the plugin.
/// A handler set with `on_fault` takes the place of Bevy's.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
/// use coroutine_bevy::prelude::*;
///
/// #[co::coroutine]
/// fn fuse() {
///     yield_!(3.0);
/// }
///
/// # let mut app = App::new();
/// # app.add_plugins((TimePlugin, CoroutinePlugin));
/// # let world = app.world_mut();
/// let handle = with_scheduler(world, |scheduler, _| scheduler.spawn(fuse())).unwrap();
/// assert_eq!(with_scheduler(world, |scheduler, _| scheduler.cancel(handle)), Some(true));
/// ```
pub fn with_scheduler<R>(
    world: &mut World,
    work: impl FnOnce(&mut Scheduler<World>, &mut World) -> R,
) -> Option<R> {
    lend(world, |runner, world| {
        runner.touched = true;
        // A snapshot must hold the messages that have arrived since the last poll.
        listen::tend(world);
        revive::scope(world, |world| work(&mut runner.scheduler, world))
    })
}

/// Brings the scheduler up to date with the world, runs `work`, and does the reverse.
pub(crate) fn lend<R>(
    world: &mut World,
    work: impl FnOnce(&mut Runner, &mut World) -> R,
) -> Option<R> {
    let mut runner = Host::take(world)?;
    let speed = world.get_resource::<Time<Virtual>>();
    let speed = speed.map_or(1.0, |time| time.relative_speed().min(f32::MAX));
    runner.scheduler.set_time_scale(speed);
    let refused = runner.scales.apply(&mut runner.scheduler, world);

    // Bevy lets a game survive a system's panic, so the scheduler must go back even then.
    let result = catch_unwind(AssertUnwindSafe(|| work(&mut runner, world)));

    // Only a change is written back, which leaves a speed that was set through the world alone.
    let wanted = runner.scheduler.time_scale();
    if wanted != speed
        && let Some(mut time) = world.get_resource_mut::<Time<Virtual>>()
    {
        time.set_relative_speed(wanted);
    }
    let faults = runner.faults.take();
    Host::put_back(world, runner);

    // The handler may panic as well.
    let handler = world.fallback_error_handler();
    for (error, context) in refused.into_iter().chain(faults) {
        handler(error, context);
    }
    Some(result.unwrap_or_else(|payload| resume_unwind(payload)))
}
