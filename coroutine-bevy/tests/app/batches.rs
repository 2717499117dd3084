//! `messages`, `entity_events`, `event` and `despawned`.

use crate::listening::{Hit, Score, send};
use crate::support::*;

#[co::coroutine]
#[derive(Clone)]
fn scores(#[world] world: &mut World) {
    loop {
        let all = yield_!(messages::<Score>());
        log(
            world,
            format!("scores {:?}", Vec::from_iter(all.iter().map(|it| it.0))),
        );
    }
}

#[co::coroutine]
#[derive(Clone)]
fn hits(#[world] world: &mut World, me: Entity) {
    loop {
        let all = yield_!(entity_events::<Hit>(me));
        log(
            world,
            format!("hits {:?}", Vec::from_iter(all.iter().map(|it| it.damage))),
        );
    }
}

fn listening() -> (App, Entity) {
    let mut app = app();
    let entity = app.add_message::<Score>().entity();
    app.world_mut()
        .entity_mut(entity)
        .spawn_coroutine(scores())
        .spawn_coroutine(hits(entity));
    app.frame();
    (app, entity)
}

#[test]
fn two_in_one_frame_both_reach_a_loop_and_so_does_one_later_in_its_drain() {
    let (mut app, entity) = listening();
    app.world_mut()
        .spawn_coroutine(next_frame(move |world| send(world, entity, 3)));
    assert_eq!(app.frame(), NOTHING);
    send(app.world_mut(), entity, 1);
    send(app.world_mut(), entity, 2);
    assert_eq!(app.frame(), ["scores [1, 2]", "hits [1, 2]"]);
    assert_eq!(app.frame(), ["scores [3]", "hits [3]"]);
    assert_eq!(app.frame(), NOTHING);
}

#[test]
fn a_restored_batch_goes_on_from_what_it_had() {
    let (mut app, entity) = listening();
    send(app.world_mut(), entity, 1);
    let snapshot = app.snapshot();
    send(app.world_mut(), entity, 2);
    app.restore(&snapshot);
    send(app.world_mut(), entity, 3);
    assert_eq!(app.frame(), ["scores [1, 3]", "hits [1, 3]"]);
}

#[test]
fn a_listener_outlives_clear_and_retain() {
    let (mut app, entity) = listening();
    app.world_mut().entity_mut(entity).clear();
    send(app.world_mut(), entity, 1);
    app.world_mut().entity_mut(entity).retain::<Name>();
    send(app.world_mut(), entity, 2);
    assert_eq!(app.frame(), ["scores [1, 2]", "hits [1, 2]"]);
}

#[test]
fn the_first_global_event_after_the_yield() {
    #[derive(Event, Clone)]
    struct Bell(u32);

    #[co::coroutine]
    fn hear(#[world] world: &mut World) {
        let Bell(strokes) = yield_!(event::<Bell>());
        log(world, strokes);
    }

    let mut app = app();
    app.world_mut().spawn_coroutine(hear());
    app.world_mut().trigger(Bell(1));
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
    (2..4).for_each(|strokes| app.world_mut().trigger(Bell(strokes)));
    assert_eq!(app.frame(), ["2"]);
}

#[test]
fn an_entitys_end_and_one_that_is_already_gone() {
    #[co::coroutine]
    fn mourn(#[world] world: &mut World, friend: Entity) {
        for line in ["gone", "still gone"] {
            yield_!(despawned(friend));
            log(world, line);
        }
    }

    let mut app = app();
    let friend = app.entity();
    app.world_mut().spawn_coroutine(mourn(friend));
    app.frame();
    app.world_mut().entity_mut(friend).clear();
    assert_eq!(app.frame(), NOTHING);
    app.world_mut().despawn(friend);
    assert_eq!([app.frame(), app.frame()], [["gone"], ["still gone"]]);
}

#[test]
fn the_inspector_shows_entities_and_message_types_by_name() {
    let (mut app, entity) = listening();
    let lines =
        |app: &mut App| app.scheduler(|it| Vec::from_iter(it.tasks().map(|it| it.to_string())));
    let line = &lines(&mut app)[0];
    assert!(
        line.starts_with(&format!("#1 scores of entity {entity} waits")),
        "{line}"
    );
    assert!(line.contains("messages::<Score>()"), "{line}");
    app.world_mut()
        .entity_mut(entity)
        .insert(Name::new("goblin"));
    let line = &lines(&mut app)[1];
    assert!(
        line.starts_with(&format!("#2 hits of \"goblin\" (entity {entity})")),
        "{line}"
    );
    app.world_mut().entity_mut(entity).remove::<Name>();
    assert!(!lines(&mut app)[1].contains("goblin"));
}

#[test]
fn a_script_listens_to_an_entity_that_it_has_just_spawned_by_a_command() {
    #[co::coroutine]
    fn summon(#[world] world: &mut World) {
        let imp = world.commands().spawn(Name::new("imp")).id();
        yield_!(hits(imp));
    }

    let mut app = app();
    let world = app.add_message::<Score>().world_mut();
    world.spawn_coroutine(summon());
    world.spawn_coroutine(next_frame(|world| {
        let imp = world.with_params(|imp: Single<Entity, With<Name>>| *imp);
        send(world, imp.unwrap(), 1);
    }));
    assert_eq!([(); 3].map(|()| app.frame()).concat(), ["hits [1]"]);
}

#[test]
fn a_loop_hears_what_its_own_body_sends() {
    #[co::coroutine]
    #[derive(Clone)]
    fn chain(#[world] world: &mut World, me: Entity) {
        loop {
            let (scores, hits) = yield_!(join((messages::<Score>(), entity_events::<Hit>(me))));
            log(world, format!("{} {}", scores[0].0, hits.len()));
            if scores[0].0 > 1 {
                send(world, me, scores[0].0 - 1);
            }
        }
    }

    let mut app = app();
    let me = app.add_message::<Score>().entity();
    app.world_mut().spawn_coroutine(chain(me));
    app.update();
    send(app.world_mut(), me, 3);
    assert_eq!(app.frame(), ["3 1"]);
    let snapshot = app.snapshot();
    app.restore(&snapshot);
    assert_eq!([(); 3].map(|()| app.frame().concat()), ["2 1", "1 1", ""]);
}

#[test]
fn a_loop_around_a_race_keeps_what_its_losing_part_had_heard_but_another_script_gets_none() {
    #[co::coroutine]
    fn patrol(#[world] world: &mut World, #[cx] cx: &mut Cx<World>) {
        for pass in 0..3 {
            match yield_!(race((
                ticks(if pass == 0 { 1 } else { 9 }),
                messages::<Score>()
            ))) {
                Either::First(()) => {
                    world.write_message(Score(2));
                    cx.spawn(scores());
                }
                Either::Second(all) => log(world, all.len()),
            }
        }
    }

    let mut app = app();
    app.add_message::<Score>()
        .world_mut()
        .spawn_coroutine(patrol());
    app.update();
    app.world_mut().write_message(Score(1));
    assert_eq!([(); 4].map(|()| app.frame().concat()), ["", "2", "", ""]);
}

#[test]
fn a_loop_hears_its_own_message_though_another_script_cleans_up_in_between() {
    #[co::coroutine]
    fn reap(#[world] world: &mut World, victim: Entity) {
        loop {
            let all = yield_!(messages::<Score>());
            log(world, all[0].0);
            if world.try_despawn(victim).is_ok() {
                world.write_message(Score(2));
            }
        }
    }

    let mut app = app();
    let world = app.add_message::<Score>().world_mut();
    let victim = world.spawn_empty().spawn_coroutine(sleeper("victim")).id();
    world.spawn_coroutine(reap(victim));
    app.update();
    app.world_mut().write_message(Score(1));
    assert_eq!(
        [app.frame(), app.frame()].concat(),
        ["1", "victim ends", "2"]
    );
}

#[test]
fn a_family_that_is_skipped_hears_its_own_messages_in_time() {
    #[co::coroutine]
    fn prompt(#[world] world: &mut World) {
        yield_!(0.3);
        world.write_message(Score(1));
    }

    #[co::coroutine]
    fn scene(#[world] world: &mut World, #[cx] cx: &mut Cx<World>) {
        let me = cx.handle();
        cx.set_fast_forward(me, true);
        cx.spawn_child(prompt());
        let heard = yield_!(timeout(1.0, message::<Score>()));
        log(world, heard.is_some());
    }

    let mut app = app();
    app.add_message::<Score>()
        .world_mut()
        .spawn_coroutine(scene());
    assert_eq!(app.frame(), ["true"]);
}
