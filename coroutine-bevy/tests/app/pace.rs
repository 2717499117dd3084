//! `CoroutinesPaused` and `CoroutineTimeScale`.

use crate::support::*;

/// An entity whose script has just begun to wait for ten frames' worth of seconds.
fn waiting(bundle: impl Bundle) -> (App, Entity) {
    let mut app = app();
    let mut entity = app.world_mut().spawn(bundle);
    let entity = entity.spawn_coroutine(say_after(seconds(1.0), "done")).id();
    app.update();
    (app, entity)
}

#[test]
fn a_pause_stops_the_clock_until_it_is_removed() {
    let (mut app, entity) = waiting(());
    (0..4).for_each(|_| app.update());
    app.world_mut().entity_mut(entity).insert(CoroutinesPaused);
    (0..20).for_each(|_| assert_eq!(app.frame(), NOTHING));
    app.world_mut()
        .entity_mut(entity)
        .remove::<CoroutinesPaused>();
    assert_eq!(app.frames_until_logged(), 6);
}

#[test]
fn a_pause_from_before_the_spawn_holds_and_outlasts_a_cancel() {
    let mut app = app();
    let mut entity = app.world_mut().spawn(CoroutinesPaused);
    let entity = entity.cancel_coroutines().spawn_coroutine(ticker("a")).id();
    assert_eq!(app.frame(), NOTHING);
    app.world_mut()
        .entity_mut(entity)
        .remove::<CoroutinesPaused>();
    assert_eq!(app.frame(), ["a"]);
}

#[test]
fn a_pause_in_mid_drain_stops_one_that_is_due_later() {
    let mut app = app();
    let (victim, world) = (app.entity(), app.world_mut());
    world.spawn_coroutine(next_frame(move |world| {
        world.entity_mut(victim).insert(CoroutinesPaused);
    }));
    world.entity_mut(victim).spawn_coroutine(ticker("victim"));
    world.spawn_coroutine(ticker("other"));
    assert_eq!(app.frame(), ["victim", "other"]);
    assert_eq!(app.frame(), ["other"]);
}

#[test]
fn a_scale_from_before_the_spawn_applies() {
    let (mut app, _) = waiting(CoroutineTimeScale(0.5));
    assert_eq!(app.frames_until_logged(), 20);
}

#[test]
fn a_scale_that_is_added_replaced_changed_and_removed_reaches_a_wait_under_way() {
    let (mut app, entity) = waiting(());
    app.world_mut()
        .entity_mut(entity)
        .insert(CoroutineTimeScale(2.0));
    app.update();
    app.world_mut()
        .entity_mut(entity)
        .insert(CoroutineTimeScale(0.0));
    (0..5).for_each(|_| app.update());
    app.world_mut()
        .get_mut::<CoroutineTimeScale>(entity)
        .unwrap()
        .0 = 3.0;
    app.update();
    app.world_mut()
        .entity_mut(entity)
        .remove::<CoroutineTimeScale>();
    assert_eq!(app.frames_until_logged(), 5);
}

#[test]
fn changes_in_place_by_a_system_and_by_a_script_reach_delta() {
    #[co::coroutine]
    fn show_delta(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, me: Entity) {
        loop {
            log(world, format!("{:?}", cx.delta()));
            world.get_mut::<CoroutineTimeScale>(me).unwrap().0 += 1.0;
            yield_!();
        }
    }

    let mut app = app();
    let me = app.world_mut().spawn(CoroutineTimeScale::default()).id();
    app.world_mut()
        .entity_mut(me)
        .spawn_coroutine(show_delta(me));
    assert_eq!([app.frame(), app.frame()].concat(), ["100ms", "200ms"]);
    app.add_systems(PreUpdate, |mut scale: Single<&mut CoroutineTimeScale>| {
        scale.0 = 0.5
    });
    assert_eq!(app.frame(), ["50ms"]);
}

#[test]
fn an_invalid_scale_is_reported_once_and_not_applied() {
    for bad in [-1.0, f32::NAN, f32::INFINITY] {
        let (mut app, entity) = waiting(CoroutineTimeScale(2.0));
        record_errors(&mut app);
        app.world_mut()
            .entity_mut(entity)
            .insert(CoroutineTimeScale(bad));
        assert_eq!(app.frames_until_logged(), 5);
        let errors = take_errors();
        assert_eq!(errors.len(), 1);
        assert!(
            errors[0]
                .to_string()
                .contains(&format!("CoroutineTimeScale({bad:?})"))
        );
    }
}

#[test]
fn components_from_before_the_plugin_count() {
    let mut app = App::new();
    let entity = app
        .world_mut()
        .spawn((CoroutinesPaused, CoroutineTimeScale(0.5)));
    let owner = Owner::from_entity(entity.id());
    app.add_plugins(CoroutinePlugin);
    assert!(app.scheduler(|scheduler| scheduler.is_owner_paused(owner)));
    assert_eq!(
        app.scheduler(|scheduler| scheduler.owner_time_scale(owner)),
        0.5
    );
}
