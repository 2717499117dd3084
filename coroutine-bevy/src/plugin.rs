//! Where the scheduler stands in Bevy's frame.

use bevy_app::prelude::*;
use bevy_ecs::message::MessageUpdateSystems;
use bevy_ecs::prelude::*;
use bevy_time::TimeSystems;
use bevy_time::prelude::*;
use coroutine_core::{ResumePoint, Scheduler};

use crate::access::{self, lend};
use crate::host::{Host, LaneId, Loan};
use crate::listen;

/// Runs coroutines in the app's [`World`].
///
/// | resume point | drained in |
/// |---|---|
/// | [`ResumePoint::FixedStep`] | [`FixedUpdate`] |
/// | [`ResumePoint::Update`], where coroutines begin | [`Update`] |
/// | [`ResumePoint::LateUpdate`] | [`PostUpdate`] |
/// | [`ResumePoint::EndOfFrame`] | [`Last`] |
///
/// Its clocks are `Time<Real>`, `Time<Virtual>` and `Time<Fixed>`, so the app needs Bevy's
/// [`TimePlugin`](bevy_time::TimePlugin), which is part of `DefaultPlugins` and `MinimalPlugins`.
/// `cx.set_time_scale` sets the speed of `Time<Virtual>`.
///
/// A panic or a returned `Err` ends only its coroutine, and goes to Bevy's error handler once the
/// drain is over.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_time::TimePlugin};
/// use coroutine_bevy::prelude::*;
///
/// App::new().add_plugins((TimePlugin, CoroutinePlugin)).update();
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct CoroutinePlugin;

/// The system set of the drain of one resume point, in that point's schedule.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*};
/// # use coroutine_bevy::prelude::*;
/// fn move_bullets() {}
///
/// App::new().add_systems(Update, move_bullets.after(CoroutineSystems(ResumePoint::Update)));
/// ```
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CoroutineSystems(pub ResumePoint);

/// The system set that advances the main scheduler's clocks: in [`First`], after Bevy's own, and in
/// [`FixedFirst`].
///
/// A run condition on it, in both, stops seconds and ticks alike.
#[derive(SystemSet, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CoroutineClockSystems;

impl Plugin for CoroutinePlugin {
    fn build(&self, app: &mut App) {
        add_scheduler(app, LaneId::Main, Scheduler::new());
        let drain = |point| {
            let system = move |world: &mut World| {
                lend(world, LaneId::Main, Loan::Drain, |runner, world| {
                    runner.drain(point, world)
                });
            };
            system.in_set(CoroutineSystems(point))
        };
        app.add_systems(
            First,
            begin_frame.in_set(CoroutineClockSystems).after(TimeSystems),
        )
        .add_systems(FixedFirst, begin_step.in_set(CoroutineClockSystems))
        .add_systems(FixedUpdate, drain(ResumePoint::FixedStep))
        .add_systems(Update, drain(ResumePoint::Update))
        .add_systems(PostUpdate, drain(ResumePoint::LateUpdate))
        .add_systems(Last, drain(ResumePoint::EndOfFrame));
    }
}

/// Adds a scheduler, and with the first one what they all share.
pub(crate) fn add_scheduler(app: &mut App, id: LaneId, scheduler: Scheduler<World>) {
    if !app.world().contains_resource::<Host>() {
        // It has no run condition, since messages must be kept for scripts that stand still.
        app.add_systems(
            First,
            listen::tend
                .before(TimeSystems)
                .before(MessageUpdateSystems),
        );
        #[cfg(feature = "reflect")]
        app.register_type::<crate::CoroutinesPaused>()
            .register_type::<crate::CoroutineTimeScale>()
            .register_type::<crate::CoroutineGroup>()
            .register_type::<crate::Script>();
    }
    access::install(app.world_mut(), id, scheduler);
}

fn begin_frame(world: &mut World) {
    let (real, scaled) = (
        clock::<Real>(world).delta(),
        clock::<Virtual>(world).delta(),
    );
    lend(world, LaneId::Main, Loan::Other, |runner, _| {
        runner.scheduler.begin_frame_scaled(real, scaled);
    });
}

fn begin_step(world: &mut World) {
    let step = clock::<Fixed>(world).delta();
    lend(world, LaneId::Main, Loan::Other, |runner, _| {
        runner.scheduler.begin_step(step)
    });
}

pub(crate) fn clock<T: Default + Send + Sync + 'static>(world: &World) -> &Time<T> {
    let clock = world.get_resource();
    clock.expect("`CoroutinePlugin` takes its clocks from Bevy's `TimePlugin`: add that too")
}
