//! Spawning, cancelling and notifying, from outside a drain and from inside one.

use ResumePoint::LateUpdate;

use crate::support::*;

#[test]
fn commands_spawn_in_order_for_the_same_frame() {
    let mut app = app();
    let spawn = |mut commands: Commands| {
        commands.spawn_coroutine_with(at(LateUpdate), say("d"));
        commands.spawn_coroutine(say("a"));
        commands
            .spawn_empty()
            .spawn_coroutine_with(at(LateUpdate), say("e"))
            .spawn_coroutine(say("b"));
        commands.spawn_coroutine(say("c"));
    };
    app.add_systems(Update, spawn.before(CoroutineSystems(ResumePoint::Update)));
    assert_eq!(app.frame(), ["a", "b", "c", "d", "e"]);
}

#[test]
fn a_script_spawns_scripts_and_only_cx_passes_on_its_owner_and_point() {
    #[co::coroutine]
    fn child(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, name: &'static str) {
        let owner = cx.owner().and_then(Owner::entity);
        let owner = owner.map_or("nobody", |owner| world.get::<Name>(owner).unwrap());
        let line = format!("{name}: {owner}, {:?}", cx.point());
        log(world, line);
    }

    #[co::coroutine]
    fn parent(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, other: Entity) {
        cx.spawn(child("cx"));
        world.spawn_coroutine(child("world"));
        world.entity_mut(other).spawn_coroutine(child("entity"));
        world.commands().spawn_coroutine(child("commands"));
        world
            .commands()
            .entity(other)
            .spawn_coroutine(child("entity commands"));
        world.spawn_coroutine_with(at(ResumePoint::EndOfFrame), child("options"));
    }

    let mut app = app();
    let other = app.world_mut().spawn(Name::new("other")).id();
    let mut me = app.world_mut().spawn(Name::new("me"));
    me.spawn_coroutine_with(at(LateUpdate), parent(other));
    assert_eq!(app.frame(), ["options: nobody, EndOfFrame"]);
    let children = [
        "world: nobody, Update",
        "entity: other, Update",
        "commands: nobody, Update",
        "entity commands: other, Update",
        "cx: me, LateUpdate",
    ];
    assert_eq!(app.frame(), children);
}

#[test]
fn what_a_script_spawns_waits_for_a_later_drain() {
    let mut app = app();
    let world = app.world_mut();
    world.spawn_coroutine(next_frame(|world| world.spawn_coroutine(say("child"))));
    world.spawn_coroutine(ticker("a"));
    assert_eq!(app.frame(), ["a"]);
    assert_eq!(app.frame(), ["a"]);
    assert_eq!(app.frame(), ["child", "a"]);
}

#[test]
fn cancelling_spares_other_entities_and_later_spawns() {
    let mut app = app();
    let (a, b, world) = (app.entity(), app.entity(), app.world_mut());
    world.entity_mut(a).spawn_coroutine(ticker("a"));
    world.entity_mut(b).spawn_coroutine(ticker("b"));
    assert_eq!(app.frame(), ["a", "b"]);
    let mut commands = app.world_mut().commands();
    commands
        .entity(a)
        .cancel_coroutines()
        .spawn_coroutine(ticker("new"));
    app.world_mut().flush();
    assert_eq!(app.frame(), ["a ends", "b", "new"]);
}

#[test]
fn cancelling_in_mid_drain_stops_one_that_is_due_later() {
    let mut app = app();
    let (victim, world) = (app.entity(), app.world_mut());
    world.spawn_coroutine(next_frame(move |world| {
        world
            .entity_mut(victim)
            .cancel_coroutines()
            .spawn_coroutine(ticker("new"));
    }));
    world.entity_mut(victim).spawn_coroutine(ticker("old"));
    world.spawn_coroutine(ticker("other"));
    assert_eq!(app.frame(), ["old", "other"]);
    assert_eq!(app.frame(), ["old ends", "other"]);
    assert_eq!(app.frame(), ["new", "other"]);
}

#[co::coroutine]
fn hear_bell(#[world] world: &mut World, delay: u32, name: &'static str) {
    for _ in 0..delay {
        yield_!();
    }
    yield_!(BELL);
    log(world, name);
}

#[test]
fn the_world_and_commands_notify_those_that_wait_already() {
    let notifiers: [fn(&mut World); 2] = [
        |world| world.notify(BELL),
        |world| {
            world.commands().notify(BELL);
            world.flush();
        },
    ];
    for notify in notifiers {
        let mut app = app();
        app.world_mut().spawn_coroutine(hear_bell(0, "woken"));
        notify(app.world_mut());
        assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
        notify(app.world_mut());
        assert_eq!(app.frame(), ["woken"]);
    }
}

#[test]
fn a_notify_in_mid_drain_misses_waits_that_begin_after_it() {
    #[co::coroutine]
    fn ring_and_listen(#[world] world: &mut World) {
        yield_!();
        world.notify(BELL);
        let heard = yield_!(timeout(0.2, BELL));
        log(world, format!("own bell: {heard:?}"));
    }

    let mut app = app();
    let world = app.world_mut();
    world.spawn_coroutine(hear_bell(1, "before"));
    world.spawn_coroutine(ring_and_listen());
    world.spawn_coroutine(hear_bell(1, "after"));
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
    assert_eq!(app.frame(), ["before"]);
    assert_eq!(app.frame(), ["own bell: None"]);
}

#[test]
fn the_scheduler_is_not_lent_during_a_drain_or_twice() {
    let mut app = app();
    app.world_mut().spawn_coroutine(next_frame(|world| {
        let lent = with_scheduler(world, |_, _| ());
        log(world, format!("{lent:?}"));
    }));
    app.update();
    assert_eq!(app.frame(), ["Err(Draining)"]);
    let nested = with_scheduler(app.world_mut(), |_, world| with_scheduler(world, |_, _| ()));
    assert_eq!(nested, Ok(Err(NoScheduler::Lent)));
    assert_eq!(
        with_scheduler(&mut World::new(), |_, _| ()),
        Err(NoScheduler::NoPlugin)
    );
}

#[test]
fn the_lent_scheduler_starts_inspects_and_cancels() {
    let mut app = app();
    let handle = with_scheduler(app.world_mut(), |scheduler, world| {
        let handle = scheduler.start(ticker("started"), world);
        assert_eq!(world.resource::<Log>().0, ["started"]);
        world.spawn_coroutine(sleeper("queued"));
        handle
    });
    let names: Vec<_> =
        app.scheduler(|scheduler| scheduler.tasks().map(|task| task.name).collect());
    assert_eq!(names, ["ticker", "sleeper"]);
    assert!(app.scheduler(|scheduler| scheduler.cancel(handle.unwrap())));
    assert_eq!(app.frame(), ["started", "started ends"]);
}

#[test]
#[should_panic = "add `CoroutinePlugin`"]
fn spawning_without_the_plugin_says_so() {
    World::new().spawn_coroutine(say("never"));
}

#[test]
#[should_panic = "add `CoroutinePlugin`"]
fn entity_commands_do_not_silence_a_missing_plugin() {
    let mut world = World::new();
    world.commands().spawn_empty().spawn_coroutine(say("never"));
    world.flush();
}

#[test]
fn an_observer_cancels_by_handle_from_outside_a_drain_and_inside_one() {
    #[derive(Event)]
    struct Interrupted;

    for is_inside in [false, true] {
        let mut app = app();
        if is_inside {
            app.world_mut()
                .spawn_coroutine(next_frame(|world| world.trigger(Interrupted)));
        }
        let spell = app.scheduler(|scheduler| scheduler.spawn(ticker("spell")));
        app.add_observer(move |_: On<Interrupted>, mut commands: Commands| {
            commands.cancel_coroutine(spell)
        });
        assert_eq!(app.frame(), ["spell"]);
        if !is_inside {
            app.world_mut().trigger(Interrupted);
        }
        assert_eq!(app.frame(), ["spell ends"]);
    }
}
