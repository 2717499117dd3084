//! A `Script` across a restore or a load.

use bevy_ecs::entity::EntityHashMap;

use crate::scripts::script;
use crate::support::*;

#[derive(SystemSet, Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Gameplay;

/// An entity whose script "a" has run once, and a snapshot of that.
fn running_a() -> (App, Entity, Snapshot<World>) {
    let mut app = app();
    let entity = app.world_mut().spawn(script("a")).id();
    assert_eq!(app.frame(), ["a"]);
    let snapshot = app.snapshot();
    (app, entity, snapshot)
}

fn handle(app: &App, entity: Entity) -> Option<TaskHandle> {
    app.world().get::<Script>(entity)?.handle()
}

#[test]
fn a_replacement_that_is_rolled_back_can_be_made_again() {
    let (mut app, entity, snapshot) = running_a();
    let first = handle(&app, entity);
    for _ in 0..3 {
        (app.world_mut().entity_mut(entity)).insert(Script::new(|_| sleeper("b")));
        assert_eq!((app.frame(), app.running()), (vec!["a ends".into()], 1));
        app.restore(&snapshot);
        assert_eq!(handle(&app, entity), first);
    }
}

#[test]
fn a_removal_that_is_rolled_back_can_be_made_again() {
    let (mut app, entity, snapshot) = running_a();
    for _ in 0..3 {
        app.world_mut().entity_mut(entity).remove::<Script>();
        assert_eq!(app.frame(), ["a ends"]);
        app.restore(&snapshot);
    }
}

#[test]
fn an_insertion_that_is_rolled_back_leaves_no_component_and_other_lanes_alone() {
    let mut app = app();
    app.add_plugins(LanePlugin::<Gameplay>::new(Update));
    let (entity, snapshot) = (app.entity(), app.snapshot());
    let world = app.world_mut();
    world.entity_mut(entity).insert(script("lost"));
    let other = world.spawn(script("other").in_lane::<Gameplay>()).id();
    app.restore(&snapshot);
    assert!(app.world().get::<Script>(entity).is_none() && handle(&app, other).is_some());
    assert_eq!(app.frame(), ["other"]);
}

#[test]
fn a_move_to_another_lane_is_rolled_back_in_either_order() {
    for main_first in [true, false] {
        let (mut app, entity, main) = running_a();
        app.add_plugins(LanePlugin::<Gameplay>::new(Update));
        let world = app.world_mut();
        let lane = with_lane::<Gameplay, _>(world, |it, _| it.snapshot().unwrap()).unwrap();
        (world.entity_mut(entity)).insert(script("b").in_lane::<Gameplay>());
        for is_main in [main_first, !main_first] {
            match is_main {
                true => with_scheduler(world, |it, _| it.restore(&main)),
                false => with_lane::<Gameplay, _>(world, |it, _| it.restore(&lane)),
            }
            .unwrap();
        }
        assert_eq!(app.frame(), ["a"]);
        app.world_mut().entity_mut(entity).remove::<Script>();
        assert_eq!(app.frame(), ["a ends"]);
    }
}

#[test]
fn an_entity_may_come_back_at_any_moment_with_any_script_or_none() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Moment {
        BeforeTheCall,
        BeforeTheRestore,
        BeforeTheMapping,
        BetweenTwoCalls,
    }
    use Moment::*;

    let moments = [
        BeforeTheCall,
        BeforeTheRestore,
        BeforeTheMapping,
        BetweenTwoCalls,
    ];
    for (moment, has_script) in moments.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let (mut app, old, snapshot) = running_a();
        let (world, mut map) = (app.world_mut(), EntityHashMap::default());
        world.despawn(old);
        let respawn = |now, world: &mut World, map: &mut EntityHashMap<Entity>| {
            if now == moment {
                let mut new = world.spawn_empty();
                if has_script {
                    new.insert(Script::new(|_| say("twin")));
                }
                map.insert(old, new.id());
            }
        };
        respawn(BeforeTheCall, world, &mut map);
        with_scheduler(world, |scheduler, world| {
            respawn(BeforeTheRestore, world, &mut map);
            scheduler.restore(&snapshot);
            respawn(BeforeTheMapping, world, &mut map);
            scheduler.map_entities(&mut map).unwrap();
        })
        .unwrap();
        if moment == BetweenTwoCalls {
            respawn(BetweenTwoCalls, world, &mut map);
            app.scheduler(|scheduler| scheduler.map_entities(&mut map).unwrap());
        }
        assert_eq!(app.frame(), ["a"], "{moment:?}");
        app.world_mut().entity_mut(map[&old]).remove::<Script>();
        assert_eq!(app.frame(), ["a ends"], "{moment:?}");
    }
}

#[test]
fn inside_the_call_that_restores_only_a_new_entitys_script_starts() {
    let (mut app, entity, snapshot) = running_a();
    with_scheduler(app.world_mut(), |scheduler, world| {
        world.entity_mut(entity).clear().insert(script("twin"));
        scheduler.restore(&snapshot);
        world.spawn(script("toast"));
    })
    .unwrap();
    assert_eq!(app.frame(), ["a", "toast"]);
}

#[test]
fn one_that_has_finished_adopts_no_namesake_and_does_not_start_again() {
    let mut app = app();
    let old = (app.world_mut())
        .spawn(Script::new(|_| say_after(ticks(1), "script")))
        .spawn_coroutine(say_after(ticks(4), "namesake"))
        .id();
    assert_eq!([app.frame(), app.frame()].concat(), ["script"]);
    let (finished, snapshot) = (handle(&app, old), app.snapshot());
    app.world_mut().despawn(old);
    let new = Script::new(|_| say_after(ticks(1), "again"));
    let new = app.world_mut().spawn(new).id();
    app.scheduler(|scheduler| {
        scheduler.restore(&snapshot);
        scheduler.map_entities(&mut (old, new)).unwrap();
    });
    assert_eq!(handle(&app, new), finished);
    app.world_mut().entity_mut(new).remove::<Script>();
    assert_eq!([(); 3].map(|()| app.frame()).concat(), ["namesake"]);
}

#[test]
fn a_restore_inside_another_schedulers_loan_counts_for_its_own() {
    let (mut app, old, snapshot) = running_a();
    app.add_plugins(LanePlugin::<Gameplay>::new(Update));
    let world = app.world_mut();
    world.despawn(old);
    let new = world.spawn(script("twin")).id();
    with_scheduler(world, |main, world| {
        with_lane::<Gameplay, _>(world, |_, _| {
            main.restore(&snapshot);
            main.map_entities(&mut (old, new)).unwrap();
        })
        .unwrap();
    })
    .unwrap();
    world.entity_mut(new).remove::<Script>();
    assert_eq!(app.frame(), ["a ends"]);
}

#[test]
fn a_save_says_which_of_two_namesakes_is_the_script() {
    #[co::coroutine]
    #[derive(Serialize, Deserialize)]
    fn hum(#[world] world: &mut World, note: u32) {
        loop {
            log(world, note);
            yield_!();
        }
    }

    let (registry, mut original) = (Registry::new().with(hum), app());
    let mut old = original.world_mut().spawn_empty();
    let old = old
        .spawn_coroutine(hum(1))
        .insert(Script::new(|_| hum(2)))
        .id();
    let save = original.scheduler(|it| it.save(&registry).unwrap());
    let json = serde_json::to_string(&save).unwrap();

    let mut app = app();
    app.entity();
    let new = with_scheduler(app.world_mut(), |scheduler, world| {
        let new = world.spawn(Script::new(|_| hum(3))).id();
        let mut json = serde_json::Deserializer::from_str(&json);
        scheduler.load(&registry, &mut json).unwrap();
        scheduler.map_entities(&mut (old, new)).unwrap();
        new
    });
    assert_eq!(app.frame(), ["1", "2"]);
    app.world_mut().entity_mut(new.unwrap()).remove::<Script>();
    assert_eq!(app.frame(), ["1"]);
}
