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
    send(app.world_mut(), entity, 1);
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
    send(app.world_mut(), entity, 2);
    send(app.world_mut(), entity, 3);
    assert_eq!(app.frame(), ["score 2", "hit 2"]);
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
    let entity = app.entity();
    app.world_mut().spawn_coroutine(hear_hit(entity));
    app.update();
    app.world_mut().trigger(Hit { entity, damage: 9 });
    app.world_mut().despawn(entity);
    app.world_mut().spawn_coroutine(hear_hit(entity));
    assert_eq!(app.frame(), ["hit 9"]);
    app.world_mut().trigger(Hit { entity, damage: 1 });
    assert_eq!((app.frame(), app.running()), (vec![], 1));
}

#[test]
fn one_observer_serves_all_and_a_listener_is_not_polled_while_it_waits() {
    let (mut app, _) = listeners();
    let observers = app.observers();
    for _ in 0..50 {
        let target = app.entity();
        app.world_mut().spawn_coroutine(hear_hit(target));
        app.world_mut().spawn_coroutine(hear_score());
        app.world_mut().spawn_coroutine(wait_for(despawned(target)));
    }
    app.update();
    assert_eq!(app.observers(), observers + 1);
    // Each turn takes a change tick, as each system does.
    let before = app.world_mut().change_tick().get();
    app.update();
    assert!(app.world_mut().change_tick().get() - before < 40);
}

#[test]
fn a_listener_whose_turn_is_still_to_come_hears_in_the_same_drain() {
    #[co::coroutine]
    fn sender(#[world] world: &mut World, entity: Entity) {
        yield_!(ticks(3));
        send(world, entity, 1);
        log(world, "sent");
    }

    let (mut app, entity) = listeners();
    let world = app.world_mut();
    world.spawn_coroutine(sender(entity));
    world.spawn_coroutine(hear_score());
    world.spawn_coroutine(say_after(ticks(3), "between"));
    world.spawn_coroutine(hear_hit(entity));
    (0..3).for_each(|_| app.update());
    assert_eq!(app.frame(), ["sent", "score 1", "between", "hit 1"]);
    assert_eq!(app.frame(), ["score 1", "hit 1"]);
}

#[test]
fn a_wait_for_one_entity_hears_nothing_of_its_clone() {
    let (mut app, entity) = listeners();
    app.update();
    let mut original = app.world_mut().entity_mut(entity);
    let entity = original.clone_and_spawn_with_opt_out(|cloner| _ = cloner.add_observers(true));
    app.world_mut().trigger(Hit { entity, damage: 1 });
    assert_eq!(app.frame(), NOTHING);
}

#[test]
fn listeners_hear_on_after_every_entity_has_been_despawned() {
    let (mut app, _) = listeners();
    app.update();
    despawn_everything(app.world_mut());
    let entity = app.entity();
    app.world_mut().spawn_coroutine(hear_hit(entity));
    app.update();
    app.world_mut().trigger(Hit { entity, damage: 1 });
    assert_eq!(app.frame(), ["hit 1"]);
}

#[test]
fn an_entity_that_a_command_has_reserved_is_not_gone() {
    let mut app = app();
    let entity = app.world().entity_allocator().alloc();
    let world = app.world_mut();
    world.spawn_coroutine(hear_hit(entity));
    world.spawn_coroutine(wait_for(despawned(entity)));
    world.spawn_coroutine_with(owned_by(entity), sleeper("owned"));
    world.spawn_coroutine_with(owned_by(entity), say("runs"));
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
    let snapshot = app.snapshot();
    app.restore(&snapshot);
    assert_eq!(app.frame(), NOTHING);

    app.world_mut().spawn_at(entity, ()).unwrap();
    app.world_mut().trigger(Hit { entity, damage: 1 });
    assert_eq!(app.frame(), ["runs", "hit 1"]);
    app.world_mut().despawn(entity);
    assert_eq!(app.frame(), ["owned ends", "over"]);
}

#[test]
fn listeners_work_in_a_scheduler_that_is_not_the_plugins() {
    let (mut app, mut own) = (app(), Scheduler::new());
    let entity = app.add_message::<Score>().entity();
    let world = app.world_mut();
    own.start(hear_score(), world);
    own.start(hear_hit(entity), world);
    own.start(wait_for(despawned(entity)), world);
    send(world, entity, 1);
    world.despawn(entity);
    own.run_frame(Duration::ZERO, world);
    assert_eq!(app.frame(), ["score 1", "hit 1", "over"]);
}

#[test]
fn a_lifecycle_event_of_one_component_on_one_entity() {
    #[derive(Component)]
    struct Shield;

    #[co::coroutine]
    #[derive(Clone)]
    #[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
    fn watch(#[world] world: &mut World, boss: Entity) {
        yield_!(on::<Add<Shield>>(boss));
        log(world, "up");
        yield_!(on::<Remove<Shield>>(boss));
        log(world, "down");
    }

    let mut app = app();
    let boss = app.entity();
    app.world_mut().spawn_coroutine(watch(boss));
    app.update();
    let snapshot = app.snapshot();
    app.restore(&snapshot);
    app.world_mut().spawn(Shield);
    app.world_mut().entity_mut(boss).insert(Name::new("boss"));
    assert_eq!(app.frame(), NOTHING);
    app.world_mut().entity_mut(boss).insert(Shield);
    assert_eq!([app.frame(), app.frame()].concat(), ["up"]);
    app.world_mut().despawn(boss);
    assert_eq!(app.frame(), ["down"]);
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

#[test]
fn after_an_unpause_a_listener_resumes_in_the_same_frame_as_a_wait_for_a_signal() {
    #[co::coroutine]
    #[derive(Clone)]
    fn hear_bell(#[world] world: &mut World) {
        yield_!(BELL);
        log(world, "bell");
    }

    #[derive(Resource)]
    struct Pause(Entity, bool);

    fn switch(world: &mut World) {
        match world.remove_resource() {
            Some(Pause(entity, true)) => _ = world.entity_mut(entity).insert(CoroutinesPaused),
            Some(Pause(entity, false)) => _ = world.entity_mut(entity).remove::<CoroutinesPaused>(),
            None => {}
        }
    }

    // The pause begins in the middle of a frame: that of the yield, or a later one.
    for (frames_before, restores) in [(0, false), (0, true), (3, false), (3, true)] {
        let (mut app, entity) = listeners();
        app.world_mut()
            .entity_mut(entity)
            .spawn_coroutine(hear_bell());
        let is = |wanted| move |it: Option<Res<Pause>>| it.is_some_and(|it| it.1 == wanted);
        app.add_systems(PostUpdate, switch.run_if(is(true)))
            .add_systems(PreUpdate, switch.run_if(is(false)));
        for frame in 0..=frames_before {
            if frame == frames_before {
                app.insert_resource(Pause(entity, true));
            }
            if restores {
                let snapshot = app.snapshot();
                app.restore(&snapshot);
            }
            app.update();
        }
        send(app.world_mut(), entity, 1);
        app.world_mut().notify(BELL);
        assert_eq!(app.frame(), NOTHING);
        app.insert_resource(Pause(entity, false));
        let mut frames = [(); 2].map(|()| app.frame().join(", "));
        if frames_before == 0 {
            // Every wait costs a tick, and none has passed outside the pause.
            frames.reverse();
        }
        assert_eq!(
            frames,
            ["score 1, hit 1, bell", ""],
            "{frames_before} {restores}"
        );
    }
}

#[test]
fn a_wait_and_a_script_that_yields_it_can_be_shared_with_a_thread() {
    let shared = &(message::<Score>(), hear_score());
    let name = std::thread::scope(|scope| scope.spawn(move || shared.1.name()).join());
    assert_eq!(name.unwrap(), "hear_score");
}
