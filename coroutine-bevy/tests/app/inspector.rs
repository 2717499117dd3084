//! What the inspector says of a script that stands still.

use crate::listening::Hit;
use crate::support::*;

#[derive(SystemSet, Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Netcode;

fn remarks(scheduler: &mut Scheduler<World>) -> Vec<String> {
    scheduler.tasks().flat_map(|task| task.remarks).collect()
}

#[test]
fn a_scheduler_that_is_paused_or_whose_time_stands() {
    let mut app = app();
    app.world_mut().spawn_coroutine(sleeper("a"));
    (0..20).for_each(|_| app.update());
    assert_eq!(app.scheduler(remarks), NOTHING);
    app.scheduler(|it| it.set_time_scale(0.0));
    assert_eq!(app.scheduler(remarks), ["the time scale is 0"]);
    app.world_mut().resource_mut::<Time<Virtual>>().pause();
    assert_eq!(app.scheduler(remarks), ["`Time<Virtual>` is paused"]);
    app.scheduler(|it| it.pause_all());
    let line = app.scheduler(|it| it.tasks().next().unwrap().to_string());
    assert!(
        line.starts_with("#1 sleeper (paused) (the scheduler is paused) waits"),
        "{line}"
    );
}

#[test]
fn a_lane_or_a_clock_that_a_run_condition_has_stopped() {
    let mut app = app();
    app.add_plugins(LanePlugin::<Netcode>::new(Update))
        .configure_sets(Update, Netcode.run_if(|| false))
        .configure_sets(First, CoroutineClockSystems.run_if(|| false));
    app.world_mut().spawn_coroutine(sleeper("main"));
    app.world_mut()
        .spawn_coroutine_in::<Netcode>(sleeper("lane"));
    (0..12).for_each(|_| app.update());
    assert_eq!(
        app.scheduler(remarks),
        ["stopped: its clocks have stood for 12 frames"]
    );
    let in_lane = with_lane::<Netcode, _>(app.world_mut(), |lane, _| remarks(lane));
    assert_eq!(in_lane.unwrap(), ["stopped: no drain for 12 frames"]);
}

#[test]
fn an_awaited_entity_that_is_dead() {
    let mut app = app();
    let boss = app.entity();
    app.world_mut()
        .spawn_coroutine(wait_for(entity_event::<Hit>(boss)));
    app.update();
    assert_eq!(app.scheduler(remarks), NOTHING);
    app.world_mut().despawn(boss);
    assert_eq!(
        app.scheduler(remarks),
        [format!(
            "awaits entity {boss}, which is dead or not yet spawned"
        )]
    );
}
