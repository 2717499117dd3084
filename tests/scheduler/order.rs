use ResumePoint::{FixedStep, LateUpdate, Update};
use coroutine_core::prelude::*;

use crate::scene::*;

#[co::coroutine]
fn conditions(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, frames: [u64; 2]) {
    for frame in frames {
        wait_until!(cx.frame() >= frame);
        log.note(cx, "polled");
    }
}

#[test]
fn waits_of_every_kind_resume_in_the_order_they_were_made() {
    let mut scene = Scene::new();
    scene.start(after(unscaled_seconds(0.3), "real"));
    scene.start(after(bell(), "bell"));
    scene.start(conditions([3, 99]));
    scene.start(after(ticks(3), "ticks"));
    scene.start(after(seconds(0.25), "scaled"));
    scene.run(2);
    scene.start(after(next_tick(), "tick"));
    scene.start(after(seconds(0.01), "short"));
    scene.scheduler.notify(BELL);
    assert_eq!(
        scene.run(1),
        "real@3 bell@3 polled@3 ticks@3 scaled@3 tick@3 short@3"
    );
}

#[test]
fn a_second_condition_does_not_keep_the_place_of_the_first() {
    let mut scene = Scene::new();
    scene.start(conditions([2, 4]));
    scene.start(after(ticks(2), "two"));
    scene.start(after(ticks(4), "four"));
    assert_eq!(scene.run(4), "polled@2 two@2 four@4 polled@4");
}

#[test]
fn a_spawn_in_the_middle_of_a_run_takes_its_place_there() {
    #[co::coroutine]
    fn member(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, id: u32) {
        loop {
            log.note(cx, id);
            if id == 2 && cx.frame() == 1 {
                cx.spawn(member(9));
            }
            yield_!();
        }
    }
    let mut scene = Scene::new();
    for id in 1..=3 {
        scene.scheduler.spawn(member(id));
    }
    assert_eq!(scene.run(3), "1@1 2@1 3@1 1@2 9@2 2@2 3@2 1@3 9@3 2@3 3@3");
}

#[test]
fn a_second_drain_in_one_tick_runs_only_spawns() {
    let mut scene = Scene::new();
    scene.start(ticker("a"));
    scene.scheduler.begin_frame(FRAME);
    assert_eq!(scene.drain(Update), "a@1");
    scene.scheduler.spawn(ticker("b"));
    scene.start(after(bell(), "bell"));
    scene.scheduler.notify(BELL);
    assert_eq!(scene.drain(Update), "");
    assert_eq!(scene.run(1), "a@2 bell@2 b@2");
}

#[test]
fn a_signal_reaches_a_later_point_in_the_same_frame_but_not_its_own() {
    let mut scene = Scene::new();
    scene.start(then(next_tick(), |cx| assert_eq!(cx.notify(BELL), 2)));
    scene.start(after(bell(), "same"));
    scene.start(after(BELL.at(LateUpdate), "late"));
    assert_eq!(scene.run(2), "late@1 same@2");
}

#[test]
fn a_frame_of_three_steps_resumes_a_step_waiter_three_times() {
    let mut scene = Scene::new();
    scene.scheduler.set_fixed_step(FRAME / 3);
    scene.start_with(SpawnOptions::new().at(FixedStep), ticker("s"));
    scene.start(ticker("f"));
    assert_eq!(scene.run(1), "s@1 s@1 s@1 f@1");
}

#[test]
fn order_survives_many_cancels_at_a_point_that_is_not_drained() {
    let mut scene = Scene::new();
    let late = SpawnOptions::new().at(LateUpdate);
    for name in ["a", "b", "c"] {
        scene.start_with(late, ticker(name));
        for _ in 0..500 {
            let doomed = scene.start_with(late, ticker("doomed"));
            scene.scheduler.cancel(doomed);
        }
    }
    assert_eq!(scene.run(2), "a@1 b@1 c@1 a@2 b@2 c@2");
}

#[test]
fn near_and_far_timers_keep_their_order_through_cancels() {
    #[co::coroutine]
    fn sleeper(
        #[world] woken: &mut Vec<(u64, usize)>,
        #[cx] cx: &mut Cx<Vec<(u64, usize)>>,
        wait: Wait,
        id: usize,
    ) {
        yield_!(wait);
        woken.push((cx.frame(), id));
    }
    let mut random = fastrand::Rng::with_seed(7);
    let (mut scheduler, mut woken) = (Scheduler::new(), Vec::new());
    let mut expected = Vec::new();
    for id in 0..20_000 {
        let frames = random.u32(1..400);
        let wait = match random.u8(0..3) {
            0 => ticks(frames),
            1 => seconds(FRAME * frames - FRAME.mul_f64(random.f64() * 0.9)),
            _ => unscaled_seconds(FRAME * frames),
        };
        let handle = scheduler.start(sleeper(wait, id), &mut woken);
        expected.push((scheduler.frame() + u64::from(frames), id, handle));
        if random.u8(0..4) == 0 {
            let victim = random.usize(..expected.len());
            if scheduler.cancel(expected[victim].2) {
                expected.swap_remove(victim);
            }
        }
        if id % 50 == 0 {
            scheduler.run_frame(FRAME, &mut woken);
        }
    }
    for _ in 0..400 {
        scheduler.run_frame(FRAME, &mut woken);
    }
    expected.sort();
    assert!(
        woken
            .into_iter()
            .eq(expected.iter().map(|&(frame, id, _)| (frame, id)))
    );
}
