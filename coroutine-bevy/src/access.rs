//! Taking a scheduler out of the world, so that both can be borrowed, and putting it back.

use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bevy_ecs::prelude::*;
use bevy_time::prelude::*;
use coroutine_core::{ResumePoint, Scheduler, engine};

use crate::faults::{self, Faults};
use crate::host::{Access, HasQueued, Host, LaneId, Loan};
use crate::listen::revive::Scope;
use crate::names::Names;
use crate::pace::{self, ScaleWatcher};
use crate::{listen, owner, script, turn};

/// A scheduler, and what is used only along with it.
pub(crate) struct Runner {
    pub(crate) scheduler: Scheduler<World>,
    id: LaneId,
    faults: Faults,
    scales: ScaleWatcher,
    names: Names,
    /// The speed of `Time<Virtual>` that the scheduler is known to agree with.
    speed: f32,
    /// Whether it has been restored, loaded or mapped since the last drain.
    is_upheaved: bool,
}

impl Runner {
    pub(crate) fn drain(&mut self, point: ResumePoint, world: &mut World) {
        world.flush();
        // Not earlier, since a game may load the scheduler first and its entities after.
        if Host::lane(world, self.id).is_some_and(|lane| take(&mut lane.has_strangers)) {
            owner::reconcile(&mut self.scheduler, world);
        }
        if take(&mut self.is_upheaved) {
            script::follow(&self.scheduler, self.id, world);
        }
        if let Some(lane) = Host::lane(world, self.id) {
            lane.apply_queued(Access::Outside(&mut self.scheduler));
        }
        self.scheduler.drain(point, world);
    }

    /// Brings the world up to date with whatever the game has done to the scheduler.
    fn take_back(&mut self, scope: Scope, world: &mut World) {
        let upheavals = engine::take_upheavals(&mut self.scheduler);
        let is_upheaved = upheavals != Default::default();
        scope.leave(is_upheaved, world);
        if upheavals.restored && self.id != LaneId::Main {
            self.speed = self.scheduler.time_scale();
        }
        let Some(lane) = Host::lane(world, self.id) else {
            return;
        };
        lane.has_strangers = true;
        if upheavals.restored || upheavals.loaded {
            lane.spare_scripts(&self.scheduler);
        }
        if is_upheaved {
            self.is_upheaved = true;
            lane.apply_queued(Access::Outside(&mut self.scheduler));
            script::follow(&self.scheduler, self.id, world);
        }
    }
}

pub(crate) fn install(world: &mut World, id: LaneId, mut scheduler: Scheduler<World>) {
    let has_queued = HasQueued::default();
    scheduler.set_owner_check(owner::is_alive);
    turn::install(&mut scheduler, id, has_queued.clone());
    pace::adopt_pauses(&mut scheduler, world);
    let runner = Runner {
        faults: Faults::of(&mut scheduler),
        names: Names::of(&mut scheduler, world),
        scheduler,
        id,
        scales: ScaleWatcher::new(world),
        speed: 1.0,
        is_upheaved: false,
    };
    world.init_resource::<Host>();
    (Host::of(world).expect("it was just added")).add(id, runner, has_queued);
}

/// Lends the scheduler itself, for handles, the inspector, snapshots and saves.
///
/// Returns `None`, without calling `work`, during its drain, inside another `with_scheduler`, or if
/// the app has no [`CoroutinePlugin`](crate::CoroutinePlugin). Its own coroutines have their `cx`
/// instead, and [`after_drain`].
///
/// Calls that `work` makes through the world, such as `spawn_coroutine`, reach the scheduler once
/// it returns. Leave the frames, steps, drains, hooks and owner check to the plugin.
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
    lend_to_game(world, LaneId::Main, work)
}

/// As [`with_scheduler`], for the scheduler of the [lane](crate::LanePlugin) `L`.
///
/// A `restore` here leaves the speed of `Time<Virtual>` alone, since more than the lane runs by it.
pub fn with_lane<L: SystemSet, R>(
    world: &mut World,
    work: impl FnOnce(&mut Scheduler<World>, &mut World) -> R,
) -> Option<R> {
    lend_to_game(world, LaneId::of::<L>(), work)
}

/// Lends the scheduler that is being drained to `work`, as soon as that drain has ended. So a script
/// can ask for a checkpoint, which finds it at its next yield. A [lane](crate::LanePlugin)'s whole
/// step counts as one drain.
///
/// Outside a drain it runs at once, on the main scheduler. The exception is inside [`with_scheduler`]
/// or [`with_lane`], where `work` gets that scheduler when the call ends.
///
/// # Panics
///
/// If it needs the main scheduler, and the app has no [`CoroutinePlugin`](crate::CoroutinePlugin).
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
/// use coroutine_bevy::after_drain;
/// use coroutine_bevy::prelude::*;
///
/// #[derive(Resource)]
/// struct Checkpoint(Snapshot<World>);
///
/// #[co::coroutine]
/// #[derive(Clone)]
/// fn shrine(#[world] world: &mut World) {
///     after_drain(world, |scheduler, world| {
///         world.insert_resource(Checkpoint(scheduler.snapshot().unwrap()));
///     });
///     yield_!(1.0);
/// }
///
/// let mut app = App::new();
/// app.add_plugins((TimePlugin, CoroutinePlugin));
/// app.world_mut().spawn_coroutine(shrine());
/// app.update();
/// assert!(app.world().contains_resource::<Checkpoint>());
/// ```
#[track_caller]
pub fn after_drain(
    world: &mut World,
    work: impl FnOnce(&mut Scheduler<World>, &mut World) + Send + 'static,
) {
    match Host::of(world).and_then(|lanes| lanes.present()) {
        Some(lane) => lane.after_drain.push(Box::new(work)),
        None => with_scheduler(world, work)
            .expect("add `CoroutinePlugin` to the app before calling `after_drain`"),
    }
}

fn lend_to_game<R>(
    world: &mut World,
    id: LaneId,
    work: impl FnOnce(&mut Scheduler<World>, &mut World) -> R,
) -> Option<R> {
    lend(world, id, Loan::Other, |runner, world| {
        runner.names.refresh(world);
        // A snapshot must hold the messages that have arrived since the last poll.
        listen::tend(world);
        let scope = Scope::enter();
        let result = catch_unwind(AssertUnwindSafe(|| work(&mut runner.scheduler, world)));
        runner.take_back(scope, world);
        result.unwrap_or_else(|payload| resume_unwind(payload))
    })
}

/// Brings a scheduler up to date with the world, runs `work`, and does the reverse.
pub(crate) fn lend<R>(
    world: &mut World,
    id: LaneId,
    loan: Loan,
    work: impl FnOnce(&mut Runner, &mut World) -> R,
) -> Option<R> {
    let mut runner = Host::of(world)?.take(id, loan)?;
    let speed = world.get_resource::<Time<Virtual>>();
    runner.speed = speed.map_or(1.0, |time| time.relative_speed().min(f32::MAX));
    runner.scheduler.set_time_scale(runner.speed);
    let mut reports = runner.scales.apply(&mut runner.scheduler, world);

    // Bevy lets a game survive a system's panic, so the scheduler must go back even then.
    let result = catch_unwind(AssertUnwindSafe(|| work(&mut runner, world)));

    // Only a change is written back, which leaves a speed that was set through the world alone.
    let wanted = runner.scheduler.time_scale();
    if wanted != runner.speed
        && let Some(mut time) = world.get_resource_mut::<Time<Virtual>>()
    {
        time.set_relative_speed(wanted);
    }
    reports.extend(runner.faults.take(world));
    let lane = Host::of(world).and_then(|lanes| lanes.put_back(runner));
    for work in lane.map_or(Vec::new(), |lane| take(&mut lane.after_drain)) {
        lend_to_game::<()>(world, id, work);
    }
    faults::hand_over(reports, world);
    Some(result.unwrap_or_else(|payload| resume_unwind(payload)))
}
