use coroutine_core::prelude::*;

use crate::scene::*;

#[test]
fn the_family_skips_and_nobody_else_does() {
    #[co::coroutine]
    fn film(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        cx.spawn_child(after(seconds(30.0), "child"));
        cx.spawn(after(ticks(2), "stranger"));
        let start = cx.elapsed();
        yield_!(60.0);
        let (took, delta, time) = (cx.elapsed() - start, cx.delta(), cx.time().elapsed);
        log.note(cx, format_args!("{took:?},{delta:?},{time:?}"));
    }
    let mut scene = Scene::new();
    scene.scheduler.set_owner_time_scale(HERO, 0.0);
    let handle = scene.start_with(OWNED, film());
    scene.scheduler.set_fast_forward(handle, true);
    assert_eq!(scene.run(3), "child@1 60s,100ms,100ms@1 stranger@3");
}

#[test]
fn it_stops_at_a_signal_and_goes_on_after_it() {
    #[co::coroutine]
    fn film(#[world] _: &mut Log) {
        yield_!(after(seconds(9.0), "asks"));
        yield_!(after(bell(), "hears"));
        yield_!(after(seconds(9.0), "ends"));
    }
    let mut scene = Scene::new();
    let handle = scene.start(film());
    scene.scheduler.remote().set_fast_forward(handle, true);
    assert_eq!(scene.run(3), "asks@1");
    scene.scheduler.notify(BELL);
    assert_eq!(scene.run(1), "hears@4 ends@4");
}

#[test]
fn a_script_may_see_it_and_switch_it_off() {
    #[co::coroutine]
    fn film(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        wait_until!(cx.is_fast_forwarding());
        yield_!(after(seconds(9.0), "choice"));
        cx.set_fast_forward(cx.handle(), false);
        yield_!(0.2);
        log.note(cx, cx.is_fast_forwarding());
    }
    let mut scene = Scene::new();
    let handle = scene.start(film());
    assert_eq!(scene.run(2), "");
    scene.scheduler.set_fast_forward(handle, true);
    assert_eq!(scene.run(4), "choice@3 false@5");
}

#[test]
fn a_drain_gives_ten_thousand_frames_at_most_and_none_in_a_pause() {
    let mut scene = Scene::new();
    let handle = scene.start(ticker("tick"));
    let ticks_in_a_frame = |scene: &mut Scene| scene.run(1).matches("tick").count();
    scene.scheduler.set_fast_forward(handle, true);
    assert_eq!(ticks_in_a_frame(&mut scene), 10_001);
    scene.scheduler.pause(handle);
    assert_eq!(ticks_in_a_frame(&mut scene), 0);
    scene.scheduler.unpause(handle);
    scene.scheduler.set_fast_forward(handle, false);
    assert_eq!(ticks_in_a_frame(&mut scene), 1);
}

/// The one way in which a skip differs from watching.
#[test]
fn a_wait_that_is_due_later_in_the_real_frame_ends_in_the_first_extra_one() {
    #[co::coroutine]
    fn film(#[world] _: &mut Log) {
        let late = next_tick().at(ResumePoint::LateUpdate);
        yield_!(join((after(late, "late"), after(ticks(2), "early"))));
    }
    for (skips, expected) in [(false, "late@1 early@2"), (true, "early@1 late@1")] {
        let mut scene = Scene::new();
        let handle = scene.start(film());
        scene.scheduler.set_fast_forward(handle, skips);
        assert_eq!(scene.run(2), expected);
    }
}
