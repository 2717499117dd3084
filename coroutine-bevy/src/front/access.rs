//! The scheduler itself, for the game's own calls.

use bevy_ecs::prelude::*;
use coroutine_core::Scheduler;

use crate::base::lane_id::{LaneId, NoScheduler};
use crate::drive::loan::lend_to_game;
use crate::host::Host;

/// Lends the scheduler itself, for handles, the inspector, snapshots and saves.
///
/// Calls that `work` makes through the world, such as `spawn_coroutine`, reach the scheduler once
/// it returns. Leave the frames, steps, drains, hooks and owner check to the plugin.
/// A handler set with `on_fault` takes the place of Bevy's.
///
/// # Errors
///
/// During its drain, inside another `with_scheduler`, or if the app has no
/// [`CoroutinePlugin`](crate::CoroutinePlugin). `work` is not called then. The scheduler's own
/// coroutines have their `cx` instead, and [`after_drain`].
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
/// assert_eq!(with_scheduler(world, |scheduler, _| scheduler.cancel(handle)), Ok(true));
/// ```
pub fn with_scheduler<R>(
    world: &mut World,
    work: impl FnOnce(&mut Scheduler<World>, &mut World) -> R,
) -> Result<R, NoScheduler> {
    lend_to_game(world, LaneId::Main, work)
}

/// As [`with_scheduler`], for the scheduler of the [lane](crate::LanePlugin) `L`.
///
/// # Errors
///
/// As for `with_scheduler`, or if the app has no such lane.
pub fn with_lane<L: SystemSet, R>(
    world: &mut World,
    work: impl FnOnce(&mut Scheduler<World>, &mut World) -> R,
) -> Result<R, NoScheduler> {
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
    match Host::of(world).and_then(|host| host.present()) {
        Some(lane) => lane.after_drain.push(Box::new(work)),
        None => {
            if let Err(error) = with_scheduler(world, work) {
                panic!("{error}");
            }
        }
    }
}

/// Runs `work` as soon as no scheduler is lent or draining, which may be at once. So a script can ask
/// for `save_scripts` or `load_scripts`, which find it at its next yield.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use coroutine_bevy::prelude::*;
///
/// #[co::coroutine]
/// fn shrine(#[world] world: &mut World) {
///     when_idle(world, |world| assert!(with_scheduler(world, |_, _| ()).is_ok()));
///     yield_!(1.0);
/// }
/// ```
pub fn when_idle(world: &mut World, work: impl FnOnce(&mut World) + Send + 'static) {
    match Host::of(world).filter(|host| !host.is_idle()) {
        Some(host) => host.put_off(Box::new(work)),
        None => work(world),
    }
}
