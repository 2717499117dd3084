//! Lanes.

use crate::listening::Score;
use crate::support::*;

#[derive(SystemSet, Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Gameplay;

#[derive(Resource)]
struct MenuOpen;

fn game() -> App {
    let mut app = app();
    app.add_plugins(LanePlugin::<Gameplay>::new(Update))
        .add_message::<Score>()
        .configure_sets(
            Update,
            (Gameplay.run_if(not(resource_exists::<MenuOpen>)))
                .after(CoroutineSystems(ResumePoint::Update)),
        );
    app
}

fn lane<R>(app: &mut App, work: impl FnOnce(&mut Scheduler<World>) -> R) -> R {
    with_lane::<Gameplay, _>(app.world_mut(), |lane, _| work(lane)).unwrap()
}

#[test]
fn a_run_condition_stops_a_lanes_timers_and_ticks_and_nothing_fires_early() {
    #[co::coroutine]
    fn fade(#[world] world: &mut World) {
        yield_!(tween!(0.2, |t| log(world, format!("fade {t}"))));
    }

    let mut app = game();
    let world = app.world_mut();
    world.spawn_coroutine_in::<Gameplay>(say_after(seconds(0.5), "boom"));
    world.spawn_coroutine_in::<Gameplay>(say_after(ticks(3), "poison"));
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);

    app.insert_resource(MenuOpen)
        .world_mut()
        .spawn_coroutine(fade());
    let paused: Vec<_> = (0..50).flat_map(|_| app.frame()).collect();
    assert_eq!(paused, ["fade 0.5", "fade 1"]);

    app.world_mut().remove_resource::<MenuOpen>();
    assert_eq!(
        [(); 4].map(|()| app.frame().concat()),
        ["", "poison", "", "boom"]
    );
}

#[test]
fn messages_are_kept_while_the_lane_stands_still() {
    #[co::coroutine]
    fn count(#[world] world: &mut World) {
        let all = yield_!(messages::<Score>());
        log(world, all.len());
    }

    let mut app = game();
    app.world_mut().spawn_coroutine_in::<Gameplay>(count());
    app.frame();
    app.insert_resource(MenuOpen);
    for number in 0..9 {
        app.world_mut().write_message(Score(number));
        assert_eq!(app.frame(), NOTHING);
    }
    app.world_mut().remove_resource::<MenuOpen>();
    assert_eq!(app.frame(), ["9"]);
}

#[test]
fn an_entitys_pause_cancel_and_despawn_reach_every_lane_in_the_same_drain() {
    let mut app = game();
    let (victim, world) = (app.entity(), app.world_mut());
    world.spawn_coroutine_in::<Gameplay>(next_frame(move |world| _ = world.despawn(victim)));
    let mut commands = world.commands();
    commands
        .entity(victim)
        .spawn_coroutine(sleeper("main"))
        .spawn_coroutine_in::<Gameplay>(ticker("lane"));
    world.flush();
    assert_eq!(
        [app.frame(), app.frame()].concat(),
        ["lane", "lane ends", "main ends"]
    );

    let mut other = app.world_mut().spawn(CoroutinesPaused);
    let other = other.spawn_coroutine_in::<Gameplay>(ticker("other")).id();
    assert_eq!(app.frame(), NOTHING);
    app.world_mut()
        .entity_mut(other)
        .remove::<CoroutinesPaused>();
    assert_eq!(app.frame(), ["other"]);
    app.world_mut().entity_mut(other).cancel_coroutines();
    assert_eq!(app.frame(), ["other ends"]);
}

#[test]
fn signals_other_points_and_faults_work_in_a_lane() {
    #[co::coroutine]
    fn tour(#[world] world: &mut World) -> Result<(), &'static str> {
        yield_!(BELL);
        log(world, "bell");
        yield_!(seconds(0.1).at(ResumePoint::LateUpdate));
        Err("late")
    }

    let mut app = game();
    record_errors(&mut app);
    app.world_mut().spawn_coroutine_in::<Gameplay>(tour());
    app.world_mut()
        .spawn_coroutine(next_frame(|world| world.notify(BELL)));
    assert_eq!([app.frame(), app.frame(), app.frame()].concat(), ["bell"]);
    assert!(
        take_errors()[0]
            .to_string()
            .contains("`tour` #1 failed: late")
    );
}

#[test]
fn after_drain_gets_the_lane_that_was_running() {
    let mut app = game();
    app.world_mut().spawn_coroutine_in::<Gameplay>(sleeper("a"));
    app.world_mut()
        .spawn_coroutine_in::<Gameplay>(next_frame(|world| {
            assert!(with_lane::<Gameplay, _>(world, |_, _| ()).is_err());
            after_drain(world, |lane, world| log(world, lane.running_count()));
        }));
    assert_eq!([app.frame(), app.frame()].concat(), ["1"]);
    after_drain(app.world_mut(), |main, world| {
        log(world, main.running_count())
    });
    assert_eq!(app.world().resource::<Log>().0, ["0"]);
}

#[test]
fn a_lanes_time_scale_is_its_own_and_a_hit_stop_ends() {
    #[co::coroutine]
    fn hit_stop(#[cx] cx: &mut Cx<World>) {
        cx.set_time_scale(0.0);
        defer! { cx.set_time_scale(1.0); }
        yield_!(unscaled_seconds(0.3));
    }

    let mut app = game();
    let world = app.world_mut();
    world.spawn_coroutine_in::<Gameplay>(hit_stop());
    world.spawn_coroutine_in::<Gameplay>(say_after(seconds(0.2), "lane"));
    world.spawn_coroutine(say_after(seconds(0.2), "main"));
    assert_eq!(
        [(); 6].map(|()| app.frame().concat()),
        ["", "", "main", "", "", "lane"]
    );

    app.world_mut()
        .resource_mut::<Time<Virtual>>()
        .set_relative_speed(0.5);
    assert_eq!(lane(&mut app, |lane| lane.time_scale()), 1.0);
}

#[test]
fn what_a_lanes_script_spawns_stays_in_it_unless_it_names_another() {
    #[derive(Event)]
    struct Bitten;

    let mut app = game();
    app.add_observer(|_: On<Bitten>, mut commands: Commands| {
        commands.spawn_coroutine(sleeper("observer"))
    });
    app.world_mut()
        .spawn_coroutine_in::<Gameplay>(next_frame(|world| {
            world.spawn_coroutine(sleeper("world"));
            world
                .spawn(Script::new(|_| sleeper("script")))
                .spawn_coroutine(sleeper("entity"));
            world.trigger(Bitten);
            world.spawn_coroutine_in::<MainLane>(sleeper("named"));
            world
                .commands()
                .spawn_empty()
                .spawn_coroutine(sleeper("commands"));
            after_drain(world, |_, world| {
                world.spawn_coroutine(sleeper("the game's"))
            });
        }));
    (0..2).for_each(|_| app.update());
    with_lane::<Gameplay, _>(app.world_mut(), |lane, world| {
        lane.start(say("started"), world);
        world.spawn_coroutine(sleeper("the game's"));
    })
    .unwrap();
    assert_eq!(
        (app.running(), lane(&mut app, |lane| lane.running_count())),
        (3, 5)
    );
}

#[test]
fn a_handle_of_another_scheduler_is_a_fault_to_yield_and_no_strangers_to_cancel() {
    #[co::coroutine]
    fn follow(#[world] world: &mut World, other: TaskHandle) {
        yield_!(other);
        log(world, "too early");
    }

    let mut app = game();
    record_errors(&mut app);
    lane(&mut app, |lane| lane.restore(&Snapshot::default()));
    let in_main = app.scheduler(|main| main.spawn(sleeper("main")));
    let in_lane = lane(&mut app, |lane| lane.spawn(sleeper("lane")));
    app.world_mut()
        .spawn_coroutine_in::<Gameplay>(follow(in_main));
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
    assert!(
        take_errors()[0]
            .to_string()
            .contains("runs in another scheduler")
    );
    assert!(!lane(&mut app, |lane| lane.cancel(in_main)));
    app.world_mut().cancel_coroutine(in_lane);
    assert_eq!(app.frame(), ["lane ends"]);
    app.world_mut().commands().cancel_coroutine(in_main);
    assert_eq!(app.frame(), ["main ends"]);
}

#[test]
fn a_lanes_rollback_undoes_its_own_pauses_and_leaves_the_interfaces_alone() {
    let mut app = game();
    let [idle, button] = [app.entity(), app.entity()];
    let snapshot = lane(&mut app, |lane| lane.snapshot().unwrap());
    let stun = next_frame(move |world| _ = world.entity_mut(idle).insert(CoroutinesPaused));
    app.world_mut().spawn_coroutine_in::<Gameplay>(stun);
    app.world_mut().entity_mut(button).insert(CoroutinesPaused);
    (0..2).for_each(|_| app.update());
    let is_paused = |it: &mut Scheduler<World>| {
        [idle, button].map(|entity| it.is_owner_paused(Owner::from_entity(entity)))
    };
    assert_eq!(lane(&mut app, is_paused), [true, false]);
    lane(&mut app, |lane| lane.restore(&snapshot));
    let has_component =
        [idle, button].map(|it| app.world().entity(it).contains::<CoroutinesPaused>());
    assert_eq!(
        (has_component, app.scheduler(is_paused)),
        ([false, true], [false, true])
    );
}

#[test]
fn a_lane_needs_no_main_scheduler() {
    let mut app = App::new();
    app.add_plugins((bevy_time::TimePlugin, LanePlugin::<Gameplay>::new(Update)))
        .init_resource::<Log>();
    app.world_mut().spawn_coroutine_in::<Gameplay>(say("alone"));
    assert_eq!(app.frame(), ["alone"]);
}

#[test]
#[should_panic = "add `LanePlugin::<app::lanes::Gameplay>`"]
fn a_lane_that_was_never_added_names_the_fix() {
    app()
        .world_mut()
        .spawn_coroutine_in::<Gameplay>(say("lost"));
}

#[test]
fn a_script_that_starts_inside_another_schedulers_loan_calls_its_own() {
    #[co::coroutine]
    fn order(#[world] world: &mut World) {
        world.spawn_coroutine_in::<Gameplay>(sleeper("lane"));
    }

    let mut app = game();
    with_scheduler(app.world_mut(), |main, world| {
        with_lane::<Gameplay, _>(world, |_, world| main.start(order(), world)).unwrap()
    })
    .unwrap();
    let in_lane = lane(&mut app, |lane| lane.running_count());
    assert_eq!((app.running(), in_lane), (0, 1));
}

#[test]
fn with_lane_says_which_lane_is_missing() {
    let error = with_lane::<Gameplay, _>(app().world_mut(), |_, _| ()).unwrap_err();
    assert_eq!(error, NoScheduler::NoLane("app::lanes::Gameplay"));
}
