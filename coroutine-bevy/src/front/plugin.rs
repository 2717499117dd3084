//! Where the scheduler stands in Bevy's frame.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimeSystems;
use bevy_time::prelude::*;
use coroutine_core::{ResumePoint, Scheduler};

use crate::base::lane_id::LaneId;
use crate::drive::loan::{self, lend};
use crate::drive::turn::follow_change_tick;
#[cfg(feature = "reflect")]
use crate::entities::{group, pace, script};
use crate::host::{Host, HostCell, Loan};
use crate::waits::message::read_messages;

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
/// A panic or a returned `Err` ends its coroutine, and goes to Bevy's error handler once the drain is
/// over. That handler panics by default, which ends the app.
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
        add_scheduler(app, LaneId::Main, String::new(), Scheduler::new());
        let drain =
            |point| (move |world: &mut World| drain(world, point)).in_set(CoroutineSystems(point));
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
pub(super) fn add_scheduler(app: &mut App, id: LaneId, name: String, scheduler: Scheduler<World>) {
    if !app.world().contains_resource::<HostCell>() {
        app.add_systems(First, keep_up.before(TimeSystems));
        #[cfg(feature = "reflect")]
        app.register_type::<pace::CoroutinesPaused>()
            .register_type::<pace::CoroutineTimeScale>()
            .register_type::<group::CoroutineGroup>()
            .register_type::<script::Script>();
    }
    loan::install(app.world_mut(), id, name, scheduler);
}

/// Does what must happen in every frame, even for a scheduler that stands still.
fn keep_up(world: &mut World) {
    // Bevy keeps a message for two frames.
    read_messages(world);
    let tick = world.change_tick();
    for lane in Host::of(world).into_iter().flat_map(|host| &host.all) {
        follow_change_tick(&lane.shared, tick);
        lane.shared.activity.begin_frame();
    }
}

// These do nothing if a script runs their schedule, since the scheduler is then lent.

fn begin_frame(world: &mut World) {
    let (real, scaled) = (
        clock::<Real>(world).delta(),
        clock::<Virtual>(world).delta(),
    );
    _ = lend(world, LaneId::Main, Loan::Other, |runner, _| {
        runner.scheduler.begin_frame_scaled(real, scaled);
        runner.shared.activity.advance();
    });
}

fn begin_step(world: &mut World) {
    let step = clock::<Fixed>(world).delta();
    _ = lend(world, LaneId::Main, Loan::Other, |runner, _| {
        runner.scheduler.begin_step(step);
    });
}

fn drain(world: &mut World, point: ResumePoint) {
    _ = lend(world, LaneId::Main, Loan::Drain, |runner, world| {
        if point == ResumePoint::Update {
            // The extra frames of a skip, which run here, are each one fixed step long.
            (runner.scheduler).set_fixed_step(clock::<Fixed>(world).timestep());
        }
        loan::drain(runner, point, world);
    });
}

pub(super) fn clock<T: Default + Send + Sync + 'static>(world: &World) -> &Time<T> {
    let clock = world.get_resource();
    clock.expect("`CoroutinePlugin` takes its clocks from Bevy's `TimePlugin`: add that too")
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;

    /// A script would otherwise miss changes once all of its scheduler's have slept for 2³² ticks.
    #[test]
    fn the_wide_change_tick_follows_the_wrap_though_no_script_runs() {
        let mut app = App::new();
        app.add_plugins((bevy_time::TimePlugin, CoroutinePlugin));
        let shared = Host::of(app.world_mut()).unwrap().all[0].shared.clone();
        // Bevy's tick cannot be set, so this one is put just short of the wrap instead.
        shared.now.store((2 << 32) - 1, Relaxed);
        app.update();
        assert_eq!(shared.now.load(Relaxed) >> 32, 2);
    }
}
