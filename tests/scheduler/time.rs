use std::time::Duration;

use ResumePoint::{FixedStep, Update};
use coroutine_core::prelude::*;

use crate::scene::*;

fn steps_taken(wait: Wait, step: Duration) -> u64 {
    let (mut scheduler, mut log) = (Scheduler::fixed_step(), Log::default());
    let handle = scheduler.start(after(wait, ""), &mut log);
    while scheduler.is_running(handle) {
        scheduler.run_step(step, &mut log);
    }
    scheduler.step()
}

#[test]
fn rounding_never_costs_or_saves_a_step() {
    for step in [
        Duration::from_secs(1) / 60,
        Duration::from_secs_f32(1.0 / 60.0),
    ] {
        assert_eq!(steps_taken(seconds(0.5), step), 30);
        assert_eq!(steps_taken(seconds(300.0), step), 18_000);
        assert_eq!(steps_taken(unscaled_seconds(0.5), step), 30);
    }
    assert_eq!(steps_taken(seconds(0.1_f32), FRAME), 1);
    assert_eq!(steps_taken(seconds(0.25), FRAME), 3);
    assert_eq!(steps_taken(seconds(0.100_001), FRAME), 2);
    assert_eq!(steps_taken(seconds(5000.002), FRAME * 10_000), 6);
}

#[test]
fn lengths_that_are_no_lengths_take_one_tick() {
    for wait in [seconds(0.0), seconds(-1.0), seconds(f32::NAN), ticks(0)] {
        assert_eq!(steps_taken(wait, Duration::ZERO), 1);
    }
}

#[test]
fn an_endless_wait_outlasts_the_longest_frames() {
    let mut scene = Scene::new();
    scene.start(after(seconds(f64::INFINITY), "never"));
    scene.start_with(OWNED, after(seconds(Duration::MAX), "never"));
    scene.scheduler.set_owner_time_scale(HERO, 1e30);
    scene.start(after(seconds(1e9), "decades"));
    for _ in 0..1000 {
        scene.scheduler.run_frame(Duration::MAX, &mut scene.log);
    }
    assert_eq!(scene.take(), "decades@32");
}

#[test]
fn steps_past_the_limit_are_dropped_and_the_fraction_is_kept() {
    let mut scene = Scene::new();
    scene.scheduler.set_max_steps_per_frame(3);
    let steps = [1050, 40, 10, 0].map(|millis| {
        scene
            .scheduler
            .run_frame(Duration::from_millis(millis), &mut scene.log);
        scene.scheduler.step()
    });
    assert_eq!(steps, [3, 3, 4, 4]);
}

#[test]
fn a_stopped_scale_holds_only_scaled_waits() {
    let mut scene = Scene::new();
    scene.start(after(seconds(0.2), "scaled"));
    scene.start(after(next_tick().at(FixedStep), "step"));
    scene.start(after(unscaled_seconds(0.2), "real"));
    scene.scheduler.set_time_scale(0.0);
    scene.start(then(ticks(5), |cx| cx.set_time_scale(2.0)));
    assert_eq!(scene.run(9), "real@2 step@6 scaled@6");
    assert_eq!(scene.scheduler.time_scale(), 2.0);
}

#[test]
fn real_time_alone_does_not_end_a_wait_for_a_step() {
    let mut scene = Scene::new();
    scene.start(after(unscaled_seconds(0.05).at(FixedStep), "real"));
    scene.scheduler.begin_frame(FRAME);
    assert_eq!(scene.drain(FixedStep), "");
    scene.scheduler.begin_step(FRAME);
    assert_eq!(scene.drain(FixedStep), "real@1");
}

#[test]
fn an_engine_may_own_the_scale() {
    let mut scene = Scene::new();
    scene.scheduler.set_time_scale(0.0);
    scene.start(after(seconds(0.3), "scaled"));
    scene.scheduler.begin_frame_scaled(FRAME, FRAME * 3);
    assert_eq!(scene.drain(Update), "scaled@1");
    let time = scene.scheduler.time();
    assert_eq!((time.unscaled_elapsed, time.elapsed), (FRAME, FRAME * 3));
}

#[test]
#[should_panic(expected = "-2.5")]
fn a_negative_owner_scale_panics_with_its_value() {
    Scene::new().scheduler.set_owner_time_scale(HERO, -2.5);
}

#[test]
fn no_run_of_huge_frames_or_time_scales_stops_the_clocks() {
    let ways: [fn(&mut Scheduler<Log>, f32); 2] = [
        |scheduler, scale| scheduler.set_time_scale(scale),
        |scheduler, scale| scheduler.set_owner_time_scale(HERO, scale),
    ];
    #[co::coroutine]
    fn twice(#[world] log: &mut Log) {
        yield_!(BELL);
        yield_!(0.2);
        log.0.push("over".into());
    }
    for (set_scale, frame) in ways
        .into_iter()
        .flat_map(|way| [(way, FRAME), (way, Duration::MAX)])
    {
        let mut scene = Scene::new();
        scene.scheduler.set_max_steps_per_frame(1);
        scene.start_with(OWNED, twice());
        set_scale(&mut scene.scheduler, f32::MAX);
        // At a day each, these would be more than a clock holds.
        (0..250_000).for_each(|_| scene.scheduler.begin_frame(frame));
        set_scale(&mut scene.scheduler, 1.0);
        scene.scheduler.notify(BELL);
        assert_eq!(scene.run(2), "");
        assert_eq!(scene.run(1), "over");
    }
}

#[test]
fn a_frame_counts_for_up_to_a_year() {
    const YEAR: Duration = Duration::from_secs(365 * 86_400);
    let mut scheduler = Scheduler::<()>::new();
    for length in [YEAR, YEAR * 2] {
        scheduler.begin_frame(length);
        assert_eq!(scheduler.time().delta, YEAR);
    }
}

#[test]
fn the_longest_frames_spare_an_owner_that_is_scaled_before_it_has_scripts() {
    let mut scene = Scene::new();
    scene.scheduler.set_owner_time_scale(HERO, 50.0);
    (0..12).for_each(|_| scene.scheduler.run_frame(Duration::MAX, &mut scene.log));
    scene.start_with(OWNED, after(seconds(0.2), "late"));
    scene.scheduler.set_owner_time_scale(HERO, 1.0);
    assert_eq!(scene.run(3), "late@14");
}
