//! Where the scheduler stands in Bevy's frame.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimeSystems;
use bevy_time::prelude::*;
use coroutine_core::ResumePoint;

use crate::access::{self, lend};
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

impl Plugin for CoroutinePlugin {
    fn build(&self, app: &mut App) {
        access::install(app.world_mut());
        let drain = |point| {
            let system = move |world: &mut World| {
                lend(world, |runner, world| runner.drain(point, world));
            };
            system.in_set(CoroutineSystems(point))
        };
        app.add_systems(First, begin_frame.after(TimeSystems))
            .add_systems(FixedFirst, begin_step)
            .add_systems(FixedUpdate, drain(ResumePoint::FixedStep))
            .add_systems(Update, drain(ResumePoint::Update))
            .add_systems(PostUpdate, drain(ResumePoint::LateUpdate))
            .add_systems(Last, drain(ResumePoint::EndOfFrame));
    }
}

fn begin_frame(world: &mut World) {
    let (real, scaled) = (
        clock::<Real>(world).delta(),
        clock::<Virtual>(world).delta(),
    );
    listen::tend(world);
    lend(world, |runner, _| {
        runner.scheduler.begin_frame_scaled(real, scaled);
    });
}

fn begin_step(world: &mut World) {
    let step = clock::<Fixed>(world).delta();
    lend(world, |runner, _| runner.scheduler.begin_step(step));
}

fn clock<T: Default + Send + Sync + 'static>(world: &World) -> &Time<T> {
    let clock = world.get_resource();
    clock.expect("`CoroutinePlugin` takes its clocks from Bevy's `TimePlugin`: add that too")
}
