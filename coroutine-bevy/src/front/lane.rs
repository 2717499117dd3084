//! Further schedulers, each stepped by a schedule of the game's choice.

use std::marker::PhantomData;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use coroutine_core::{Control, ResumePoint, Scheduler, engine};

use super::plugin::{add_scheduler, clock};
use crate::base::lane_id::LaneId;
use crate::drive::loan::{drain, lend};
use crate::host::Loan;

/// A further scheduler, named by the type `L`, which takes one step in each run of a schedule.
///
/// It is for netcode: a lane can be rolled back while the main scheduler goes on. The step is as long
/// as `Res<Time>` says in that schedule. `L` is also its system set, and a run condition on that stops
/// its clock too.
///
/// [`spawn_coroutine_in`](crate::CoroutinesExt::spawn_coroutine_in) and [`with_lane`](crate::with_lane)
/// reach it. Its coroutines begin at `FixedStep`, and each step counts as a frame too and visits the
/// four points. A lane keeps to itself:
///
/// - What its scripts spawn stays in it, unless they name another lane or [`MainLane`](crate::MainLane).
/// - `cx.set_time_scale` scales its own steps, and `unscaled_seconds` counts them unscaled.
/// - No other scheduler issues its handles, and a script that yields another's handle panics.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
/// use coroutine_bevy::prelude::*;
///
/// #[derive(SystemSet, Clone, Debug, Default, PartialEq, Eq, Hash)]
/// struct Netcode;
///
/// #[co::coroutine]
/// fn poison() {
///     yield_!(3.0);
/// }
///
/// let mut app = App::new();
/// app.add_plugins((TimePlugin, CoroutinePlugin, LanePlugin::<Netcode>::new(FixedUpdate)));
/// app.world_mut().spawn_coroutine_in::<Netcode>(poison());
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
        let (id, name) = (LaneId::of::<L>(), format!("{:?}", L::default()));
        assert!(
            id != LaneId::Main,
            "the main scheduler comes with `CoroutinePlugin`"
        );
        add_scheduler(app, id, name, Scheduler::fixed_step());
        app.add_systems(self.schedule, step::<L>.in_set(L::default()));
    }
}

fn step<L: SystemSet>(world: &mut World) {
    use ResumePoint::{EndOfFrame, FixedStep, LateUpdate, Update};

    let delta = clock::<()>(world).delta();
    _ = lend(world, LaneId::of::<L>(), Loan::Drain, |runner, world| {
        runner.shared.activity.advance();
        let scheduler = &mut runner.scheduler;
        scheduler.begin_frame(delta);
        engine::begin_step_scaled(scheduler, delta, scheduler.time().delta);
        if !delta.is_zero() {
            // The length of a skip's extra frames.
            scheduler.set_fixed_step(delta);
        }
        for point in [FixedStep, Update, LateUpdate, EndOfFrame] {
            drain(runner, point, world);
        }
    });
}
