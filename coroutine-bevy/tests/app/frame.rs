//! What the manual says of Bevy's own frame.

use bevy_transform::prelude::*;

use crate::support::*;

#[test]
fn late_update_can_be_ordered_on_either_side_of_transform_propagation() {
    #[co::coroutine]
    fn shift(#[world] world: &mut World, me: Entity) {
        world.get_mut::<Transform>(me).unwrap().translation.x = 1.0;
    }

    let late = CoroutineSystems(ResumePoint::LateUpdate);
    let orders = [
        late.before(TransformSystems::Propagate),
        late.after(TransformSystems::Propagate),
    ];
    for (order, shown) in orders.into_iter().zip([1.0, 0.0]) {
        let mut app = app();
        app.add_plugins((TaskPoolPlugin::default(), TransformPlugin))
            .configure_sets(PostUpdate, order);
        let me = app.world_mut().spawn(Transform::default()).id();
        app.world_mut()
            .spawn_coroutine_with(at(ResumePoint::LateUpdate), shift(me));
        app.update();
        assert_eq!(
            app.world()
                .get::<GlobalTransform>(me)
                .unwrap()
                .translation()
                .x,
            shown
        );
    }
}

#[test]
fn max_delta_caps_a_frame_after_the_time_scale() {
    let mut app = app();
    app.insert_resource(Time::<Virtual>::default());
    app.scheduler(|scheduler| scheduler.set_time_scale(10.0));
    app.world_mut()
        .spawn_coroutine(say_after(seconds(1.0), "done"));
    app.update();
    assert_eq!(app.frames_until_logged(), 4);
}

#[test]
fn commands_are_applied_when_the_script_suspends() {
    #[derive(Resource)]
    struct Flag;

    let mut app = app();
    let look = |world: &mut World| log(world, world.contains_resource::<Flag>());
    app.world_mut().spawn_coroutine(next_frame(move |world| {
        world.commands().insert_resource(Flag);
        look(world);
    }));
    app.world_mut().spawn_coroutine(next_frame(look));
    assert_eq!([app.frame(), app.frame()].concat(), ["false", "true"]);
}

#[test]
fn a_run_condition_on_the_clocks_stops_seconds_and_ticks() {
    #[derive(Resource)]
    struct Stopped;

    let mut app = app();
    let running = || CoroutineClockSystems.run_if(not(resource_exists::<Stopped>));
    app.configure_sets(First, running())
        .configure_sets(FixedFirst, running());
    for wait in [seconds(0.2), ticks(2), ticks(2).at(ResumePoint::FixedStep)] {
        app.world_mut().spawn_coroutine(say_after(wait, "done"));
    }
    app.frame();
    app.insert_resource(Stopped);
    (0..9).for_each(|_| assert_eq!(app.frame(), NOTHING));
    app.world_mut().remove_resource::<Stopped>();
    assert_eq!([app.frame().len(), app.frame().len()], [0, 3]);
}
