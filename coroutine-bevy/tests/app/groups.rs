//! `CoroutineGroup`.

use coroutine_bevy::CoroutineGroup;

use crate::support::*;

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
    let snapshot = app.scheduler(|scheduler| scheduler.snapshot().unwrap());
    app.world_mut().entity_mut(leaver).remove::<ChildOf>();
    app.world_mut().despawn(group);
    assert_eq!(app.frame(), ["stayer ends", "leaver"]);
    app.scheduler(|scheduler| scheduler.restore(&snapshot));
    assert_eq!(app.frame(), ["stayer ends", "leaver"]);
}

#[test]
fn an_owner_that_came_through_the_scheduler_joins_too() {
    let mut app = app();
    let group = app
        .world_mut()
        .spawn((CoroutineGroup, CoroutinesPaused))
        .id();
    let child = app.world_mut().spawn(ChildOf(group)).id();
    app.scheduler(|scheduler| scheduler.spawn_with(owned_by(child), ticker("a")));
    assert_eq!(app.frame(), NOTHING);
}
