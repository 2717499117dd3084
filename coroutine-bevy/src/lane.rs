//! Further schedulers, each stepped by a schedule of the game's choice.

use std::marker::PhantomData;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use coroutine_core::{ResumePoint, Scheduler};

use crate::access::lend;
use crate::host::{LaneId, Loan};
use crate::plugin::{self, clock};

/// A further scheduler, named by the type `L`, which takes one step in each run of a schedule.
///
/// The step is as long as `Res<Time>` says there. `L` is also its system set, and a run condition on
/// that stops its clock too. So a lane can be paused, or rolled back, while the main scheduler goes on.
///
/// [`spawn_coroutine_in`](crate::CoroutinesExt::spawn_coroutine_in) and [`with_lane`](crate::with_lane)
/// reach it. Its coroutines begin at `FixedStep`, and each step counts as a frame too and visits the
/// four points. It differs from the main scheduler in these ways:
///
/// - It has one clock, so `unscaled_seconds` follows the schedule's `Time` too.
/// - `world.spawn_coroutine` and [`Script::new`](crate::Script::new) in its scripts still mean the main
///   scheduler. `cx.spawn` stays in the lane.
/// - `cx.set_time_scale` sets the speed of `Time<Virtual>`, which reaches the lane only if its
///   schedule's `Time` follows that. A `restore` of the lane leaves the speed alone.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
/// use coroutine_bevy::LanePlugin;
/// use coroutine_bevy::prelude::*;
///
/// #[derive(SystemSet, Clone, Debug, Default, PartialEq, Eq, Hash)]
/// struct Gameplay;
///
/// #[derive(Resource)]
/// struct MenuOpen;
///
/// #[co::coroutine]
/// fn poison() {
///     yield_!(3.0);
/// }
///
/// let mut app = App::new();
/// app.add_plugins((TimePlugin, CoroutinePlugin, LanePlugin::<Gameplay>::new(Update)))
///     .configure_sets(Update, Gameplay.run_if(not(resource_exists::<MenuOpen>)));
/// app.world_mut().spawn_coroutine_in::<Gameplay>(poison());
/// app.update();
/// ```
#[derive(Clone, Debug)]
pub struct LanePlugin<L> {
    schedule: InternedScheduleLabel,
    lane: PhantomData<L>,
}

impl<L: SystemSet + Default> LanePlugin<L> {
    /// The lane `L`, stepped by `schedule`.
    pub fn new(schedule: impl ScheduleLabel) -> Self {
        Self {
            schedule: schedule.intern(),
            lane: PhantomData,
        }
    }
}

impl<L: SystemSet + Default> Plugin for LanePlugin<L> {
    fn build(&self, app: &mut App) {
        plugin::add_scheduler(app, LaneId::of::<L>(), Scheduler::fixed_step());
        app.add_systems(self.schedule, step::<L>.in_set(L::default()));
    }
}

fn step<L: SystemSet>(world: &mut World) {
    use ResumePoint::{EndOfFrame, FixedStep, LateUpdate, Update};

    let delta = clock::<()>(world).delta();
    lend(world, LaneId::of::<L>(), Loan::Drain, |runner, world| {
        runner.scheduler.begin_frame_scaled(delta, delta);
        runner.scheduler.begin_step(delta);
        for point in [FixedStep, Update, LateUpdate, EndOfFrame] {
            runner.drain(point, world);
        }
    });
}
