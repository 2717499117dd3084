//! Snapshots through `with_scheduler`.

use crate::listening::{listeners, send};
use crate::support::*;

#[test]
fn a_restored_run_goes_on_as_the_original_did() {
    let mut app = app();
    let mut slow = app.world_mut().spawn(CoroutineTimeScale(0.5));
    slow.spawn_coroutine(say_after(seconds(0.2), "slow"));
    app.world_mut()
        .spawn_coroutine(say_after(ticks(3).at(ResumePoint::FixedStep), "steps"));
    (0..2).for_each(|_| app.update());
    let snapshot = app.snapshot();
    for _ in 0..3 {
        let frames = [app.frame(), app.frame(), app.frame()].map(|lines| lines.concat());
        assert_eq!(frames, ["", "steps", "slow"]);
        app.restore(&snapshot);
    }
}

#[test]
fn a_restore_brings_back_the_speed_of_virtual_time() {
    let mut app = app();
    app.world_mut()
        .resource_mut::<Time<Virtual>>()
        .set_relative_speed(0.5);
    let snapshot = app.snapshot();
    app.world_mut()
        .resource_mut::<Time<Virtual>>()
        .set_relative_speed(3.0);
    app.restore(&snapshot);
    assert_eq!(
        app.world().resource::<Time<Virtual>>().relative_speed(),
        0.5
    );
}

#[test]
fn restored_scripts_of_an_entity_that_stays_gone_are_cancelled() {
    let mut app = app();
    let entity = app
        .world_mut()
        .spawn_empty()
        .spawn_coroutine(sleeper("a"))
        .id();
    app.update();
    let snapshot = app.snapshot();
    app.world_mut().despawn(entity);
    assert_eq!(app.frame(), ["a ends"]);
    app.restore(&snapshot);
    assert_eq!(app.frame(), ["a ends"]);
    assert_eq!(app.running(), 0);
}

#[test]
fn restored_listeners_hear_the_new_timeline_from_its_start_and_not_the_old() {
    let (mut app, entity) = listeners();
    app.update();
    let snapshot = app.scheduler(|scheduler| scheduler.snapshot().unwrap().clone());
    for number in 1..4 {
        send(app.world_mut(), entity, number);
        assert_eq!(
            app.frame(),
            [format!("score {number}"), format!("hit {number}")]
        );
        send(app.world_mut(), entity, 99);
        app.restore(&snapshot);
    }
    assert_eq!(app.frame(), NOTHING);
}

#[test]
fn a_snapshot_holds_what_has_arrived_since_the_last_poll() {
    let (mut app, entity) = listeners();
    app.update();
    let before = app.snapshot();
    app.restore(&before);
    send(app.world_mut(), entity, 1);
    let after = app.snapshot();
    assert_eq!(app.frame(), ["score 1", "hit 1"]);
    app.restore(&after);
    send(app.world_mut(), entity, 2);
    assert_eq!(app.frame(), ["score 1", "hit 1"]);
}

#[test]
fn restored_listeners_listen_in_their_own_world_when_two_are_lent() {
    let (mut app, entity) = listeners();
    app.update();
    let (snapshot, mut other) = (app.snapshot(), crate::support::app());
    with_scheduler(app.world_mut(), |scheduler, _| {
        other.scheduler(|_| scheduler.restore(&snapshot));
    })
    .unwrap();
    send(app.world_mut(), entity, 1);
    assert_eq!(app.frame(), ["score 1", "hit 1"]);
}

#[test]
fn the_components_agree_with_the_pauses_and_scales_that_come_back() {
    let mut app = app();
    let [stunned, free, slow] = [(); 3].map(|()| app.entity());
    let world = app.world_mut();
    world
        .entity_mut(stunned)
        .insert(CoroutinesPaused)
        .spawn_coroutine(say("woken"));
    world.entity_mut(slow).insert(CoroutineTimeScale(0.5));
    let snapshot = app.snapshot();
    let world = app.world_mut();
    world.entity_mut(stunned).remove::<CoroutinesPaused>();
    world
        .entity_mut(free)
        .insert((CoroutinesPaused, CoroutineTimeScale(2.0)));
    world.entity_mut(slow).remove::<CoroutineTimeScale>();
    app.restore(&snapshot);
    let pace = |entity: Entity| {
        let entity = app.world().entity(entity);
        (
            entity.contains::<CoroutinesPaused>(),
            entity.get().map(|it: &CoroutineTimeScale| it.0),
        )
    };
    assert_eq!(
        [stunned, free, slow].map(pace),
        [(true, None), (false, Some(1.0)), (false, Some(0.5))]
    );
    assert_eq!(app.frame(), NOTHING);
    app.world_mut()
        .entity_mut(stunned)
        .remove::<CoroutinesPaused>();
    assert_eq!(app.frame(), ["woken"]);
}
