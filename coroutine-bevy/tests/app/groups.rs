//! `CoroutineGroup`.

use crate::support::*;

#[derive(SystemSet, Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Gameplay;

fn ticking(app: &mut App, name: &'static str, bundle: impl Bundle) -> Entity {
    app.world_mut()
        .spawn(bundle)
        .spawn_coroutine(ticker(name))
        .id()
}

#[test]
fn only_a_groups_pause_reaches_down_and_it_reaches_all_the_way() {
    let mut app = app();
    let level = app.world_mut().spawn(CoroutineGroup).id();
    let squad = ticking(&mut app, "squad", (ChildOf(level), CoroutinesPaused));
    let inner = app.world_mut().spawn((ChildOf(squad), CoroutineGroup)).id();
    ticking(&mut app, "a", ChildOf(squad));
    ticking(&mut app, "b", ChildOf(inner));
    assert_eq!(app.frame(), ["a", "b"]);
    app.world_mut().entity_mut(level).insert(CoroutinesPaused);
    assert_eq!(app.frame(), NOTHING);
    app.world_mut()
        .entity_mut(level)
        .remove::<CoroutinesPaused>();
    assert_eq!(app.frame(), ["a", "b"]);
}

#[test]
fn scales_multiply() {
    let mut app = app();
    let world = app.world_mut();
    let level = world.spawn((CoroutineGroup, CoroutineTimeScale(0.5))).id();
    let mut goblin = world.spawn((ChildOf(level), CoroutineTimeScale(0.5)));
    goblin.spawn_coroutine(say_after(seconds(0.2), "done"));
    app.frame();
    assert_eq!(app.frames_until_logged(), 8);
}

#[test]
fn it_follows_the_hierarchy_and_the_component_as_they_change() {
    let mut app = app();
    let [cage, field] = [(); 2].map(|()| app.world_mut().spawn(CoroutinesPaused).id());
    let cart = app.world_mut().spawn(ChildOf(cage)).id();
    ticking(&mut app, "a", ChildOf(cart));
    let mut runs_after = |entity, change: &dyn Fn(&mut EntityWorldMut)| {
        change(&mut app.world_mut().entity_mut(entity));
        app.frame() == ["a"]
    };
    assert!(!runs_after(cage, &|it| _ = it.insert(CoroutineGroup)));
    assert!(runs_after(cart, &|it| _ = it.insert(ChildOf(field))));
    assert!(!runs_after(cart, &|it| _ = it.insert(ChildOf(cage))));
    assert!(runs_after(cart, &|it| _ = it.remove::<ChildOf>()));
    assert!(!runs_after(cage, &|it| _ = it.add_child(cart)));
    assert!(runs_after(cage, &|it| _ = it.remove::<CoroutineGroup>()));
}

#[test]
fn a_child_that_has_left_outlives_its_group() {
    let mut app = app();
    let group = app.world_mut().spawn(CoroutineGroup).id();
    let leaver = ticking(&mut app, "leaver", ChildOf(group));
    ticking(&mut app, "stayer", ChildOf(group));
    app.frame();
    let snapshot = app.snapshot();
    app.world_mut().entity_mut(leaver).remove::<ChildOf>();
    app.world_mut().despawn(group);
    assert_eq!(app.frame(), ["stayer ends", "leaver"]);
    app.restore(&snapshot);
    assert_eq!(app.frame(), ["stayer ends", "leaver"]);
}

/// A paused group, and an entity two groups below it.
fn caged() -> (App, Entity, Entity) {
    let mut app = app();
    let world = app.world_mut();
    let cage = world.spawn((CoroutineGroup, CoroutinesPaused)).id();
    let inner = world.spawn((CoroutineGroup, ChildOf(cage))).id();
    let child = world.spawn(ChildOf(inner)).id();
    (app, cage, child)
}

#[test]
fn a_coroutine_is_held_from_its_spawn_however_it_got_its_owner() {
    #[co::coroutine]
    fn delegate(#[cx] cx: &mut Cx<World>, to: Entity) {
        cx.spawn_with(owned_by(to), say("a"));
    }

    let ways: [fn(&mut App, Entity); 6] = [
        |app, it| _ = app.scheduler(|scheduler| scheduler.spawn_with(owned_by(it), say("a"))),
        |app, it| app.world_mut().spawn_coroutine_with(owned_by(it), say("a")),
        |app, it| app.world_mut().spawn_coroutine(delegate(it)),
        |app, it| {
            app.world_mut()
                .insert_batch([(it, Script::new(|_| say("a")))])
        },
        |app, it| {
            let remote = app.scheduler(|scheduler| scheduler.remote());
            app.frame();
            remote.spawn_with(owned_by(it), say("a"));
        },
        |app, it| {
            app.add_plugins(LanePlugin::<Gameplay>::new(Update));
            (app.world_mut().entity_mut(it)).spawn_coroutine_in::<Gameplay>(say("a"));
        },
    ];
    for (nth, spawn) in ways.into_iter().enumerate() {
        let (mut app, cage, child) = caged();
        spawn(&mut app, child);
        assert_eq!([app.frame(), app.frame()].concat(), NOTHING, "{nth}");
        app.world_mut()
            .entity_mut(cage)
            .remove::<CoroutinesPaused>();
        assert_eq!(app.frame(), ["a"], "{nth}");
    }
}

#[test]
fn an_entity_joins_again_after_a_restore_to_before_its_first_coroutine() {
    let (mut app, _, child) = caged();
    let snapshot = app.snapshot();
    for _ in 0..2 {
        app.frame();
        app.world_mut().entity_mut(child).spawn_coroutine(say("a"));
        assert_eq!(app.frame(), NOTHING);
        app.restore(&snapshot);
    }
}

#[test]
fn after_a_restore_the_hierarchy_decides() {
    let (mut app, cage, child) = caged();
    app.world_mut()
        .entity_mut(child)
        .spawn_coroutine(ticker("a"));
    let inside = app.snapshot();
    app.world_mut().entity_mut(child).remove::<ChildOf>();
    let outside = app.snapshot();
    app.restore(&inside);
    assert_eq!(app.frame(), ["a"]);
    app.world_mut().entity_mut(cage).add_child(child);
    app.restore(&outside);
    assert_eq!(app.frame(), NOTHING);
}

#[test]
fn an_entity_that_is_cleared_leaves() {
    let (mut app, _, child) = caged();
    app.world_mut()
        .entity_mut(child)
        .spawn_coroutine(say("a"))
        .clear();
    assert_eq!(app.frame(), ["a"]);
}

#[test]
fn a_cancel_reaches_down_and_the_group_goes_on_holding() {
    let (mut app, cage, child) = caged();
    app.world_mut().entity_mut(child).spawn_coroutine(say("a"));
    app.world_mut().entity_mut(cage).cancel_coroutines();
    assert_eq!(app.running(), 0);
    app.world_mut().entity_mut(child).spawn_coroutine(say("b"));
    assert_eq!((app.frame(), app.running()), (vec![], 1));
}

#[test]
fn a_lane_hears_nothing_of_another_schedulers_members() {
    let (mut app, _, child) = caged();
    app.add_plugins(LanePlugin::<Gameplay>::new(Update));
    app.world_mut().entity_mut(child).spawn_coroutine(say("a"));
    let parent =
        |lane: &mut Scheduler<World>, _: &mut World| lane.owner_parent(Owner::from_entity(child));
    assert_eq!(with_lane::<Gameplay, _>(app.world_mut(), parent), Ok(None));
}

#[test]
fn groups_follow_the_hierarchy_after_every_entity_has_been_despawned() {
    let (mut app, ..) = caged();
    despawn_everything(app.world_mut());
    let level = app
        .world_mut()
        .spawn((CoroutineGroup, CoroutinesPaused))
        .id();
    let goblin = ticking(&mut app, "a", ());
    app.world_mut().entity_mut(goblin).insert(ChildOf(level));
    assert_eq!(app.frame(), NOTHING);
    app.world_mut().entity_mut(goblin).remove::<ChildOf>();
    assert_eq!(app.frame(), ["a"]);
}
