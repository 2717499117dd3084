use ResumePoint::{FixedStep, LateUpdate};
use coroutine_core::prelude::*;

use crate::scene::*;

#[co::coroutine]
fn drummer(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, period: f64, rest: u32) {
    let mut beat = every(period);
    loop {
        let beats = yield_!(&mut beat);
        log.note(cx, beats);
        if rest > 0 {
            yield_!(ticks(rest));
        }
    }
}

fn drumming(period: f64, rest: u32, frames: u32) -> String {
    let mut scene = Scene::new();
    scene.start(drummer(period, rest));
    scene.run(frames)
}

#[test]
fn overshoot_does_not_add_up() {
    assert_eq!(drumming(0.25, 0, 10), "1@3 1@5 1@8 1@10");
}

#[test]
fn beats_that_were_missed_are_reported_together_a_tick_later() {
    assert_eq!(drumming(0.04, 0, 3), "2@1 3@2 2@3");
    assert_eq!(drumming(0.2, 5, 14), "1@2 3@8 3@14");
}

#[test]
fn a_period_of_zero_is_a_beat_a_tick_and_an_endless_one_has_none() {
    assert_eq!(drumming(0.0, 0, 3), "1@1 1@2 1@3");
    assert_eq!(drumming(f64::INFINITY, 0, 3), "");
}

#[test]
fn a_beat_follows_its_coroutines_pause_and_scale() {
    let mut scene = Scene::new();
    let handle = scene.start_with(OWNED, drummer(0.4, 1));
    assert_eq!(scene.run(4), "1@4");
    scene.scheduler.pause(handle);
    scene.run(10);
    scene.scheduler.unpause(handle);
    scene.scheduler.set_owner_time_scale(HERO, 2.0);
    assert_eq!(scene.run(4), "1@16 1@18");
}

#[test]
fn a_beat_that_loses_a_race_keeps_its_phase() {
    #[co::coroutine]
    fn two_beats(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        let (mut slow, mut fast) = (every(0.5), every(0.2));
        loop {
            let winner = yield_!(race((&mut slow, timeout(9.0, &mut fast))));
            log.note(
                cx,
                if let Either::First(_) = winner {
                    "slow"
                } else {
                    "fast"
                },
            );
        }
    }
    let mut scene = Scene::new();
    scene.start(two_beats());
    assert_eq!(
        scene.run(11),
        "fast@2 fast@4 slow@5 fast@6 fast@8 slow@10 fast@11"
    );
}

#[test]
fn a_beat_that_ends_first_in_a_join_is_still_given_back() {
    #[co::coroutine]
    fn joined(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        let mut beat = every(0.2);
        loop {
            let (beats, ()) = yield_!(join(((&mut beat).at(LateUpdate), ticks(3))));
            log.note(cx, beats);
        }
    }
    let mut scene = Scene::new();
    scene.start(joined());
    assert_eq!(scene.run(12), "1@3 1@6 1@9 2@12");
}

#[co::coroutine]
fn fade(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, length: f32, point: ResumePoint) {
    yield_!(tween!(length, |t| log.note(cx, format_args!("{t:.2}"))).at(point));
}

#[test]
fn a_tween_does_not_jump_over_a_pause() {
    let mut scene = Scene::new();
    let handle = scene.start(fade(0.4, LateUpdate));
    assert_eq!(scene.run(1), "0.25@1");
    scene.scheduler.pause(handle);
    scene.run(5);
    scene.scheduler.unpause(handle);
    assert_eq!(scene.run(5), "0.50@7 0.75@8 1.00@9");
}

#[test]
fn a_tween_at_the_fixed_step_reads_the_step_clock() {
    let mut scene = Scene::new();
    scene.scheduler.set_fixed_step(FRAME / 2);
    scene.run(3);
    scene.start(fade(0.2, FixedStep));
    assert_eq!(scene.run(3), "0.25@4 0.50@4 0.75@5 1.00@5");
}
