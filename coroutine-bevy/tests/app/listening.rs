//! `message` and `entity_event`.

use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Message, Clone, Serialize, Deserialize)]
pub struct Score(pub u32);

#[derive(EntityEvent, Clone)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
#[entity_event(propagate, auto_propagate)]
pub struct Hit {
    pub entity: Entity,
    pub damage: u32,
}

/// Sends a message, and an event to `entity`.
pub fn send(world: &mut World, entity: Entity, damage: u32) {
    world.write_message(Score(damage));
    world.trigger(Hit { entity, damage });
}

#[co::coroutine]
#[derive(Clone)]
fn hear_score(#[world] world: &mut World) {
    let Score(score) = yield_!(message::<Score>());
    log(world, format!("score {score}"));
}

#[co::coroutine]
#[derive(Clone)]
fn hear_hit(#[world] world: &mut World, target: Entity) {
    let hit = yield_!(entity_event::<Hit>(target));
    log(world, format!("hit {}", hit.damage));
}

/// An entity with a script of each kind that has not run yet.
pub fn listeners() -> (App, Entity) {
    let mut app = app();
    let entity = app.add_message::<Score>().entity();
    let mut owner = app.world_mut().entity_mut(entity);
    owner
        .spawn_coroutine(hear_score())
        .spawn_coroutine(hear_hit(entity));
    (app, entity)
}

#[test]
fn the_first_after_the_yield_is_the_one() {
    let (mut app, entity) = listeners();
    let observers = app.observers();
    send(app.world_mut(), entity, 1);
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
    send(app.world_mut(), entity, 2);
    send(app.world_mut(), entity, 3);
    assert_eq!(app.frame(), ["score 2", "hit 2"]);
    assert_eq!(app.observers(), observers);
}

#[test]
fn the_yield_divides_a_drain_and_every_waiter_hears() {
    #[co::coroutine]
    fn sender(#[world] world: &mut World, entity: Entity, number: u32) {
        send(world, entity, number);
    }

    let (mut app, entity) = listeners();
    let world = app.world_mut();
    world.spawn_coroutine(sender(entity, 1));
    world.spawn_coroutine(hear_score());
    world.spawn_coroutine(hear_hit(entity));
    world.spawn_coroutine(hear_score());
    world.spawn_coroutine(sender(entity, 2));
    assert_eq!(app.frame(), NOTHING);
    assert_eq!(
        app.frame(),
        ["score 1", "hit 1", "score 2", "hit 2", "score 2"]
    );
}

#[test]
fn they_are_kept_for_a_paused_script() {
    let (mut app, entity) = listeners();
    app.update();
    app.world_mut().entity_mut(entity).insert(CoroutinesPaused);
    for number in 1..10 {
        send(app.world_mut(), entity, number);
        assert_eq!(app.frame(), NOTHING);
    }
    app.world_mut()
        .entity_mut(entity)
        .remove::<CoroutinesPaused>();
    assert_eq!(app.frame(), ["score 1", "hit 1"]);
}

#[test]
fn a_message_waits_through_frames_with_no_fixed_step() {
    #[co::coroutine]
    fn at_step(#[world] world: &mut World) {
        let Score(score) = yield_!(message::<Score>().at(ResumePoint::FixedStep));
        log(world, score);
    }

    let mut app = app();
    app.add_message::<Score>().set_frame_millis(10);
    app.world_mut().spawn_coroutine(at_step());
    app.update();
    app.world_mut().write_message(Score(1));
    assert_eq!(app.frames_until_logged(), 9);
}

#[test]
fn an_event_counts_if_it_reaches_the_entity() {
    let (mut app, entity) = listeners();
    let (stranger, child) = (app.entity(), app.world_mut().spawn(ChildOf(entity)).id());
    app.update();
    for (entity, damage) in [(stranger, 1), (child, 2)] {
        app.world_mut().trigger(Hit { entity, damage });
    }
    assert_eq!(app.frame(), ["hit 2"]);
}

#[test]
fn an_event_outlives_its_entity_and_none_comes_after() {
    let mut app = app();
    let (entity, observers) = (app.entity(), app.observers());
    app.world_mut().spawn_coroutine(hear_hit(entity));
    app.update();
    app.world_mut().trigger(Hit { entity, damage: 9 });
    app.world_mut().despawn(entity);
    app.world_mut().spawn_coroutine(hear_hit(entity));
    assert_eq!([app.frame(), app.frame()].concat(), ["hit 9"]);
    assert_eq!((app.running(), app.observers()), (1, observers));
}

#[test]
fn no_observer_is_left_by_a_cancel_a_timeout_or_a_panic() {
    #[co::coroutine]
    fn give_up(#[world] _: &mut World, target: Entity) {
        yield_!(timeout(0.1, entity_event::<Hit>(target)));
    }

    #[co::coroutine]
    fn crash(#[world] _: &mut World, target: Entity) {
        yield_!(join((
            entity_event::<Hit>(target),
            next_frame(|_| panic!("boom"))
        )));
    }

    let mut app = app();
    record_errors(&mut app);
    let (target, owner, observers) = (app.entity(), app.entity(), app.observers());
    let world = app.world_mut();
    world.entity_mut(owner).spawn_coroutine(hear_hit(target));
    world.spawn_coroutine(give_up(target));
    world.spawn_coroutine(crash(target));
    app.update();
    assert_eq!(app.observers(), observers + 3);
    app.world_mut().entity_mut(owner).cancel_coroutines();
    app.update();
    // A panic runs no clean-up, so its observer goes at the start of the next frame.
    assert_eq!((app.observers(), take_errors().len()), (observers + 1, 1));
    app.update();
    assert_eq!(app.observers(), observers);
}

#[test]
fn a_message_that_was_never_added_is_a_fault_that_names_the_fix() {
    let mut app = app();
    record_errors(&mut app);
    app.world_mut().spawn_coroutine(hear_score());
    app.update();
    assert!(
        take_errors()[0]
            .to_string()
            .contains("add_message::<app::listening::Score>()")
    );
}
