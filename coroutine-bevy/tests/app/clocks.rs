//! Where the drains stand in a frame, and which clocks they read.

use ResumePoint::{EndOfFrame, FixedStep, LateUpdate};
use bevy_ecs::schedule::ScheduleLabel;

use crate::support::*;

#[test]
fn each_point_is_drained_in_its_schedule_and_its_set() {
    let mut app = app();
    let drains = [
        (Last.intern(), EndOfFrame, "end"),
        (PostUpdate.intern(), LateUpdate, "late"),
        (Update.intern(), ResumePoint::Update, "update"),
        (FixedUpdate.intern(), FixedStep, "step"),
    ];
    for (schedule, point, name) in drains {
        let mark = |line| move |world: &mut World| log(world, line);
        app.add_systems(schedule, mark(">").after(CoroutineSystems(point)));
        app.add_systems(schedule, mark("<").before(CoroutineSystems(point)));
        app.world_mut().spawn_coroutine_with(at(point), say(name));
    }
    assert_eq!(app.frame().concat(), "<step><update><late><end>");
}

#[test]
fn a_run_condition_on_the_set_holds_its_drain_back() {
    #[derive(Resource)]
    struct Playing;

    let mut app = app();
    let drain = CoroutineSystems(ResumePoint::Update);
    app.configure_sets(Update, drain.run_if(resource_exists::<Playing>));
    app.world_mut().spawn_coroutine(ticker("a"));
    assert_eq!(app.frame(), NOTHING);
    app.insert_resource(Playing);
    assert_eq!(app.frame(), ["a"]);
}

#[test]
fn frames_with_no_fixed_step_and_with_three() {
    let mut app = app();
    let world = app.world_mut();
    world.spawn_coroutine_with(at(FixedStep), ticker("step"));
    world.spawn_coroutine(ticker("frame"));
    app.set_frame_millis(40);
    assert_eq!(app.frame(), ["frame"]);
    app.set_frame_millis(300);
    assert_eq!(app.frame(), ["step", "step", "step", "frame"]);
    app.set_frame_millis(60);
    assert_eq!(app.frame(), ["step", "frame"]);
}

#[test]
fn the_clocks_read_as_bevys_do() {
    let mut app = app();
    virtual_time(&mut app).set_relative_speed(0.5);
    for millis in [16, 700, 33, 250] {
        app.set_frame_millis(millis);
        app.update();
        let (ours, world) = (app.scheduler(|scheduler| scheduler.time()), app.world());
        let real = world.resource::<Time<Real>>();
        let scaled = world.resource::<Time<Virtual>>();
        let fixed = world.resource::<Time<Fixed>>();
        assert_eq!(ours.unscaled_delta, real.delta());
        assert_eq!(ours.unscaled_elapsed, real.elapsed());
        assert_eq!(
            (ours.delta, ours.elapsed),
            (scaled.delta(), scaled.elapsed())
        );
        assert_eq!(
            (ours.step_delta, ours.step_elapsed),
            (fixed.delta(), fixed.elapsed())
        );
    }
    assert_eq!(
        app.scheduler(|scheduler| (scheduler.frame(), scheduler.step())),
        (5, 4)
    );
}

#[test]
fn pausing_virtual_time_stops_scaled_waits_and_steps_only() {
    let mut app = app();
    let world = app.world_mut();
    world.spawn_coroutine(say_after(seconds(0.2), "scaled"));
    world.spawn_coroutine(say_after(unscaled_seconds(0.2), "real"));
    world.spawn_coroutine(say_after(ticks(3), "ticks"));
    world.spawn_coroutine(say_after(next_tick().at(FixedStep), "step"));
    app.update();
    virtual_time(&mut app).pause();
    assert_eq!(app.frame(), NOTHING);
    assert_eq!(app.frame(), ["real"]);
    assert_eq!(app.frame(), ["ticks"]);
    assert_eq!(app.frame(), NOTHING);
    virtual_time(&mut app).unpause();
    assert_eq!(app.frame(), ["step"]);
    assert_eq!(app.frame(), ["scaled"]);
}

#[co::coroutine]
fn set_scale(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, scale: f32) {
    log(world, format!("was {}", cx.time_scale()));
    cx.set_time_scale(scale);
    yield_!();
    log(world, format!("{:?}", cx.delta()));
}

#[test]
fn a_script_sets_the_speed_of_virtual_time() {
    let mut app = app();
    app.world_mut().spawn_coroutine(set_scale(0.25));
    assert_eq!(app.frame(), ["was 1"]);
    assert_eq!(virtual_time(&mut app).relative_speed(), 0.25);
    assert_eq!(app.frame(), ["25ms"]);

    // The same scale again, after the game has changed it.
    virtual_time(&mut app).set_relative_speed(2.0);
    app.world_mut().spawn_coroutine(set_scale(0.25));
    assert_eq!(app.frame(), ["was 2"]);
    assert_eq!(app.frame(), ["25ms"]);
}

#[test]
fn a_speed_set_through_the_world_is_left_alone() {
    let mut app = app();
    app.world_mut().spawn_coroutine(next_frame(|world| {
        world
            .resource_mut::<Time<Virtual>>()
            .set_relative_speed_f64(0.1);
    }));
    (0..3).for_each(|_| app.update());
    assert_eq!(virtual_time(&mut app).relative_speed_f64(), 0.1);
}

#[test]
#[should_panic = "TimePlugin"]
fn a_missing_time_plugin_is_named() {
    App::new().add_plugins(CoroutinePlugin).update();
}

fn virtual_time(app: &mut App) -> Mut<'_, Time<Virtual>> {
    app.world_mut().resource_mut()
}

#[test]
fn a_skipped_script_walks_as_far_as_a_watched_one() {
    #[derive(SystemSet, Clone, Debug, Default, PartialEq, Eq, Hash)]
    struct Stepped;

    #[co::coroutine]
    fn walk(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, skips: bool) {
        let (mut walked, me) = (Duration::ZERO, cx.handle());
        cx.set_fast_forward(me, skips);
        for _ in 0..5 {
            yield_!(next_tick().at(FixedStep));
            walked += cx.delta();
        }
        log(world, format!("{walked:?}"));
    }

    for skips in [false, true] {
        let mut app = app();
        app.add_plugins(LanePlugin::<Stepped>::new(FixedUpdate));
        app.world_mut().spawn_coroutine(walk(skips));
        app.world_mut().spawn_coroutine_in::<Stepped>(walk(skips));
        assert_eq!([(); 7].map(|()| app.frame()).concat(), ["500ms"; 2]);
    }
}
