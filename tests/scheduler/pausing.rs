use ResumePoint::{FixedStep, Update};
use coroutine_core::prelude::*;

use crate::scene::*;

#[test]
fn a_pause_puts_off_every_kind_of_wait_by_its_length() {
    let mut scene = Scene::new();
    scene.start_with(OWNED, after(ticks(3), "ticks"));
    scene.start_with(OWNED, after(seconds(0.3), "scaled"));
    scene.start_with(OWNED, after(unscaled_seconds(0.3), "real"));
    scene.start_with(OWNED, after(seconds(0.3).at(FixedStep), "steps"));
    scene.run(1);
    scene.scheduler.pause_owner(HERO);
    assert_eq!(scene.run(10), "");
    scene.scheduler.unpause_owner(HERO);
    assert_eq!(scene.run(5), "steps@13 ticks@13 scaled@13 real@13");
}

#[test]
fn a_signal_and_an_ending_are_kept_for_a_paused_waiter() {
    let mut scene = Scene::new();
    let job = scene.start(after(bell(), "job"));
    scene.start_with(OWNED, watch(job));
    scene.start_with(OWNED, after(bell(), "bell"));
    scene.run(1);
    scene.scheduler.pause_owner(HERO);
    assert_eq!(scene.scheduler.notify(BELL), 2);
    assert_eq!(scene.run(3), "job@2");
    scene.scheduler.unpause_owner(HERO);
    assert_eq!(scene.run(1), "Completed@5 bell@5");
}

#[test]
fn a_paused_waiter_keeps_its_place_in_a_run() {
    let mut scene = Scene::new();
    let [_, middle, _] = ["a", "b", "c"].map(|name| scene.start(ticker(name)));
    scene.scheduler.pause(middle);
    scene.scheduler.unpause(middle);
    assert_eq!(scene.run(2), "a@1 b@1 c@1 a@2 b@2 c@2");
}

#[test]
fn unpausing_in_a_drain_is_a_wake_but_a_new_scale_costs_no_turn() {
    let mut scene = Scene::new();
    scene.start(then(ticks(1), |cx| cx.set_owner_time_scale(HERO, 0.5)));
    scene.start(then(ticks(2), |cx| {
        cx.pause_owner(HERO);
        cx.unpause_owner(HERO);
    }));
    scene.start_with(OWNED, ticker("tick"));
    scene.start_with(OWNED, after(seconds(0.1), "timer"));
    assert_eq!(scene.run(3), "tick@1 timer@1 tick@3");
}

#[test]
fn the_pauses_of_a_handle_and_of_its_owner_are_independent() {
    let mut scene = Scene::new();
    let handle = scene.start_with(OWNED, ticker("t"));
    scene.scheduler.pause(handle);
    scene.scheduler.pause_owner(HERO);
    scene.scheduler.unpause(handle);
    assert_eq!(scene.run(1), "");
    scene.scheduler.pause(handle);
    scene.scheduler.unpause_owner(HERO);
    assert_eq!(scene.run(1), "");
    assert!(scene.scheduler.is_paused(handle));
    scene.scheduler.unpause(handle);
    assert_eq!(scene.run(1), "t@3");
}

#[test]
fn starting_for_a_paused_owner_only_spawns() {
    #[co::coroutine]
    fn hello(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        log.note(cx, "hello");
    }
    let mut scene = Scene::new();
    scene.scheduler.pause_owner(HERO);
    scene.start_with(OWNED, hello());
    assert_eq!(scene.run(2), "");
    scene.scheduler.unpause_owner(HERO);
    assert_eq!(scene.drain(Update), "hello@2");
}

#[test]
fn a_part_that_pauses_its_own_coroutine_stops_the_timers_on_both_sides() {
    #[co::coroutine]
    fn team(#[world] _: &mut Log) {
        let pause = then(next_tick(), |cx| cx.pause(cx.handle()));
        yield_!(join((
            after(seconds(0.3), "before"),
            pause,
            after(ticks(4), "behind")
        )));
    }
    let mut scene = Scene::new();
    let handle = scene.start(team());
    assert_eq!(scene.run(11), "");
    scene.scheduler.unpause(handle);
    assert_eq!(scene.run(5), "before@13 behind@14");
}

#[test]
fn a_scale_reaches_a_timeout_under_way_and_can_stop_it() {
    #[co::coroutine]
    fn patient(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        let outcome = yield_!(timeout(1.0, after(ticks(99), "never")));
        let delta = cx.delta();
        log.note(cx, format_args!("{outcome:?} {delta:?}"));
    }
    let mut scene = Scene::new();
    scene.start_with(OWNED, patient());
    scene.run(2);
    scene.scheduler.set_owner_time_scale(HERO, 0.0);
    scene.run(20);
    scene.scheduler.set_owner_time_scale(HERO, 4.0);
    assert_eq!(scene.run(5), "None 400ms@24");
}

#[test]
fn a_wait_for_a_signal_sleeps_through_changes_of_scale() {
    let mut scene = Scene::new();
    scene.start_with(OWNED, after(bell(), "heard"));
    for scale in [0.5, 2.0] {
        scene.scheduler.set_owner_time_scale(HERO, scale);
        coroutine_core::__private::testing::check_invariants(&scene.scheduler);
    }
    assert_eq!(scene.scheduler.notify(BELL), 1);
    assert_eq!(scene.run(1), "heard@1");
}

#[test]
fn a_scale_that_floats_cannot_hold_costs_no_extra_frame() {
    let mut scene = Scene::new();
    scene.scheduler.set_owner_time_scale(HERO, 0.7);
    scene.start_with(OWNED, after(seconds(7.0), "slow"));
    assert_eq!(scene.run(110), "slow@100");
}

const MENU: SpawnOptions = SpawnOptions::new().ignoring_pause_all();

#[test]
fn pause_all_holds_all_but_those_that_ignore_it_and_what_they_spawn() {
    let mut scene = Scene::new();
    scene.start(after(seconds(0.3), "fuse"));
    scene.start(ticker("poison"));
    assert_eq!(scene.run(1), "poison@1");
    scene.scheduler.pause_all();
    let late = scene.start(after(ticks(1), "late"));
    let menu = scene.start_with(
        MENU,
        then(ticks(1), |cx| _ = cx.spawn(after(ticks(1), "cursor"))),
    );
    assert!(scene.scheduler.is_paused(late) && !scene.scheduler.is_paused(menu));
    assert_eq!(scene.run(5), "cursor@4");
    scene
        .scheduler
        .restore(&scene.scheduler.snapshot().unwrap());
    assert!(scene.scheduler.is_all_paused());
    scene.scheduler.remote().unpause_all();
    // The tick of frame 7 has begun under the pause.
    assert_eq!(scene.run(3), "poison@8 late@8 fuse@9 poison@9");
}

#[test]
fn pause_all_is_separate_from_other_pauses() {
    let mut scene = Scene::new();
    scene.start_with(OWNED, ticker("hero"));
    scene.start_with(MENU.owner(HERO), ticker("menu"));
    scene.scheduler.pause_owner(HERO);
    scene.scheduler.pause_all();
    scene.scheduler.unpause_all();
    assert_eq!(scene.run(1), "");
    scene.scheduler.pause_all();
    scene.scheduler.unpause_owner(HERO);
    assert_eq!(scene.run(1), "menu@2");
}

#[test]
fn pause_all_in_a_drain_takes_the_turns_that_are_left_and_gives_them_back() {
    let mut scene = Scene::new();
    scene.start(ticker("before"));
    scene.start(then(next_tick(), |cx| cx.pause_all()));
    scene.start(ticker("after"));
    scene.start_with(MENU, ticker("menu"));
    scene.start(after(seconds(0.1), "timer"));
    assert_eq!(scene.run(1), "before@1 menu@1");
    scene.scheduler.unpause_all();
    assert_eq!(scene.drain(ResumePoint::Update), "after@1 timer@1");
}

#[test]
fn a_sleeper_is_not_late_when_its_owner_speeds_up_past_all_earlier_scales() {
    let mut scene = Scene::new();
    scene.start_with(OWNED, after(seconds(10.0), "over"));
    for scale in [0.5, 0.25, 1.0] {
        scene.scheduler.set_owner_time_scale(HERO, scale);
        scene.run(4);
    }
    scene.scheduler.set_owner_time_scale(HERO, 31.0);
    assert_eq!(scene.run(5), "over@15");
}

#[test]
fn a_handle_that_is_paused_under_a_paused_owner_stays_so_when_the_owner_goes_on() {
    let mut scene = Scene::new();
    let handle = scene.start_with(OWNED, after(seconds(0.2), "over"));
    scene.scheduler.set_owner_time_scale(HERO, 2.0);
    scene.scheduler.pause_owner(HERO);
    scene.scheduler.pause(handle);
    scene.scheduler.unpause_owner(HERO);
    assert_eq!(scene.run(3), "");
    scene.scheduler.unpause(handle);
    assert_eq!(scene.run(3), "over@4");
}
