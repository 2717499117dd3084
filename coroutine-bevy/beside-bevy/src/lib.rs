//! Every name of the plugin's prelude beside `bevy::prelude`. A name that two globs
//! give different meanings cannot be imported or used.

use bevy::prelude::*;
use coroutine_bevy::prelude::*;

#[allow(unused_imports, reason = "the import is the check")]
mod imported {
    use super::{
        AppCoroutinesExt, BoxedCloneCoroutine, BoxedCoroutine, Control, Coroutine,
        CoroutineClockSystems, CoroutineGroup, CoroutinePlugin, CoroutineSystems,
        CoroutineTimeScale, CoroutinesExt, CoroutinesPaused, Cx, Either, Either3, Either4, Ended,
        EntityCoroutinesExt, EntityOwnerExt, Every, Fault, GameTime, Generator, Instruction,
        LanePlugin, Lend, Lent, LoadError, LoadErrorKind, LoadReport, MainLane, MapError,
        NoScheduler, OnStale, Owner, OwnerMap, Registry, Remote, ResumePoint, Save, SaveError,
        SaveErrorKind, SavedHandle, SavedScripts, Scheduler, SchedulerEntitiesExt, Script,
        ScriptsError, Signal, Snapshot, SnapshotError, SpawnOptions, Stale, Step, TaskHandle,
        TaskInfo, Wait, WorldParamsExt, WorldScriptsExt, after_drain, co, coroutines, defer,
        despawned, entity_event, entity_events, event, every, future, join, join_all, loaded,
        message, messages, next_tick, on, race, race_all, seconds, state_is, thread_bound, ticks,
        timeout, tween, unscaled_seconds, until, wait_until, wait_while, when_idle, with_lane,
        with_scheduler, yield_, yield_from,
    };
}

#[derive(Component)]
#[require(Transform, Script = Script::new(rise))]
struct Balloon;

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn rise(#[world] world: &mut World, me: Entity) -> Result {
    let from =
        world.with_params(|all: Query<&Transform>| all.get(me).map(|it| it.translation.y))??;
    yield_!(race((
        tween!(1.0, |t| world
            .get_mut::<Transform>(me)
            .unwrap()
            .translation
            .y = from + t),
        despawned(me),
    )));
    Ok(())
}

/// Calls the methods of the prelude's traits, which one of Bevy's could make ambiguous too.
pub fn game(app: &mut App) {
    app.add_plugins((MinimalPlugins, CoroutinePlugin));
    let world = app.world_mut();
    let me = world.spawn(Balloon).cancel_coroutines().id();
    world.commands().spawn_coroutine(rise(me));
    world.notify(Signal::new(1));
    _ = with_scheduler(world, |scheduler, _| scheduler.map_entities(&mut (me, me)));
}
