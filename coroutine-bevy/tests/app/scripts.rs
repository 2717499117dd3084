//! `Script`.

use bevy_state::app::StatesPlugin;
use bevy_state::prelude::*;

use crate::support::*;

pub fn script(name: &'static str) -> Script {
    Script::new(move |_| ticker(name))
}

#[test]
fn it_works_in_a_bundle_and_ends_when_it_is_replaced_or_removed() {
    let mut app = app();
    let mut entity = app.world_mut().spawn((Name::new("guard"), script("a")));
    let entity = entity.spawn_coroutine(sleeper("other")).id();
    assert_eq!(app.frame(), ["a"]);
    let handle = app.world().get::<Script>(entity).unwrap().handle().unwrap();
    let task = app.scheduler(|it| it.tasks().find(|task| task.handle == handle).unwrap());
    assert_eq!(
        (task.name, task.owner),
        ("ticker", Some(Owner::from_entity(entity)))
    );
    app.world_mut().entity_mut(entity).insert(script("b"));
    assert_eq!(app.frame(), ["a ends", "b"]);
    app.world_mut().entity_mut(entity).remove::<Script>();
    assert_eq!((app.frame(), app.running()), (vec!["b ends".into()], 1));
}

#[test]
fn it_works_under_require() {
    #[derive(Component)]
    #[require(Script = Script::new(introduce))]
    struct Guest;

    #[co::coroutine]
    fn introduce(#[world] world: &mut World, me: Entity) {
        log(world, world.get::<Name>(me).unwrap().clone());
    }

    let mut app = app();
    app.world_mut()
        .spawn_batch(["Ada", "Bo"].map(|name| (Guest, Name::new(name))));
    assert_eq!(app.frame(), ["Ada", "Bo"]);
}

#[test]
fn a_script_can_insert_and_remove_one_in_a_single_turn() {
    let mut app = app();
    let entity = app.entity();
    app.world_mut().spawn_coroutine(next_frame(move |world| {
        world
            .entity_mut(entity)
            .insert(script("never"))
            .insert(script("kept"));
    }));
    assert_eq!([(); 3].map(|()| app.frame().concat()), ["", "", "kept"]);
    assert!(
        app.world()
            .get::<Script>(entity)
            .unwrap()
            .handle()
            .is_some()
    );
}

#[test]
fn a_handle_from_a_lost_timeline_cancels_no_stranger() {
    let mut app = app();
    let snapshot = app.snapshot();
    let entity = app.world_mut().spawn(script("lost")).id();
    app.restore(&snapshot);
    app.world_mut().spawn_coroutine(ticker("stranger"));
    app.world_mut().despawn(entity);
    assert_eq!(app.frame(), ["stranger"]);
}

#[test]
fn despawn_on_exit_scopes_one_to_a_state() {
    #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
    enum Screen {
        #[default]
        Title,
        Game,
    }

    let mut app = app();
    app.add_plugins(StatesPlugin).init_state::<Screen>();
    app.world_mut()
        .spawn((script("title"), DespawnOnExit(Screen::Title)));
    assert_eq!(app.frame(), ["title"]);
    app.world_mut()
        .resource_mut::<NextState<Screen>>()
        .set(Screen::Game);
    assert_eq!([app.frame(), app.frame()].concat(), ["title ends"]);
}

#[test]
fn after_drain_works_from_a_command_and_from_itself() {
    let mut app = app();
    app.world_mut().spawn_coroutine(next_frame(|world| {
        world.commands().queue(|world: &mut World| {
            after_drain(world, |_, world| {
                after_drain(world, |_, world| log(world, "second"));
                log(world, "first");
            });
        });
    }));
    app.world_mut()
        .spawn_coroutine(say_after(ticks(1), "drain"));
    assert_eq!(
        [app.frame(), app.frame()].concat(),
        ["drain", "first", "second"]
    );
}

#[test]
fn a_clone_gets_the_script_that_its_components_require_and_no_other() {
    #[derive(Component, Clone)]
    #[require(Script = Script::new(|_| say("spark")))]
    struct Spark;

    let mut app = app();
    app.world_mut().spawn(Spark).clone_and_spawn();
    let copy = app.world_mut().spawn(script("original")).clone_and_spawn();
    assert_eq!(app.frame(), ["spark", "spark", "original"]);
    assert!(app.world().get::<Script>(copy).is_none());
}
