use coroutine_core::prelude::*;

use crate::scene::*;

#[co::coroutine]
fn fade(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, length: Wait) {
    yield_!(tween!(length, |t| log.note(cx, t)));
}

#[co::coroutine]
fn drum(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, period: Wait) {
    let mut beat = every(period);
    for _ in 0..3 {
        let beats = yield_!(&mut beat);
        log.note(cx, format_args!("{beats}:{:?}", cx.point()));
        yield_!(ticks(4));
    }
}

#[co::coroutine]
fn listen(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, limit: Wait) {
    let heard = yield_!(timeout(limit, BELL));
    log.note(cx, format_args!("{heard:?}:{:?}", cx.point()));
}

/// Plays a script for an owner at half speed.
fn slowed(script: impl Coroutine<Log, Output = ()> + Send + 'static) -> String {
    let mut scene = Scene::new();
    scene.scheduler.set_owner_time_scale(HERO, 0.5);
    scene.start_with(OWNED, script);
    scene.run(20)
}

#[test]
fn a_tween_counts_on_the_clock_of_its_length() {
    assert_eq!(slowed(fade(ticks(4))), "0.25@1 0.5@2 0.75@3 1@4");
    assert_eq!(slowed(fade(seconds(0.2))), "0.25@1 0.5@2 0.75@3 1@4");
    assert_eq!(slowed(fade(unscaled_seconds(0.2))), "0.5@1 1@2");
    assert_eq!(slowed(fade(ticks(0))), "1@1");
    assert_eq!(slowed(fade(next_tick())), "1@1");
}

#[test]
fn a_beat_counts_on_the_clock_of_its_period() {
    let beats = "1:Update@2 2:Update@7 3:Update@12";
    assert_eq!(slowed(drum(ticks(2))), beats);
    assert_eq!(slowed(drum(seconds(0.1))), beats);
    assert_eq!(slowed(drum(unscaled_seconds(0.2))), beats);
    let late = ticks(2).at(ResumePoint::LateUpdate);
    assert_eq!(slowed(drum(late)), beats.replace("Update", "LateUpdate"));
}

#[test]
fn a_timeout_counts_on_the_clock_of_its_limit() {
    assert_eq!(slowed(listen(ticks(3))), "None:Update@3");
    assert_eq!(slowed(listen(seconds(0.3))), "None:Update@6");
    assert_eq!(slowed(listen(unscaled_seconds(0.3))), "None:Update@3");
    assert_eq!(
        slowed(listen(ticks(3).at(ResumePoint::FixedStep))),
        "None:FixedStep@3"
    );
}

#[test]
fn elapsed_is_what_a_scaled_wait_would_have_counted() {
    #[co::coroutine]
    fn stopwatch(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        let start = cx.elapsed();
        loop {
            yield_!();
            log.note(cx, (cx.elapsed() - start).as_millis());
        }
    }
    let mut scene = Scene::new();
    scene.run(3);
    let handle = scene.start_with(OWNED, stopwatch());
    assert_eq!(scene.run(1), "100@4");
    scene.scheduler.set_owner_time_scale(HERO, 0.5);
    assert_eq!(scene.run(1), "150@5");
    scene.scheduler.pause(handle);
    scene.run(5);
    scene.scheduler.unpause(handle);
    scene.scheduler.set_time_scale(4.0);
    assert_eq!(scene.run(1), "350@11");
}
