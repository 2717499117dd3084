//! A timeout around a bare condition or signal, which the scheduler holds as one wait where it can.

use std::cell::{Cell, RefCell};

use coroutine_core::__private::testing::check_invariants;
use coroutine_core::engine::{self, Hooks, PartEdge};
use coroutine_core::prelude::*;

use crate::scene::*;

/// A condition, which may also act on the scheduler.
type Test = fn(&mut Cx<Log>) -> bool;

fn poll(log: &mut Log, cx: &mut Cx<Log>, test: Test) -> bool {
    log.note(cx, "?");
    test(cx)
}

#[co::coroutine]
#[derive(Clone)]
fn condition(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, test: Test) {
    wait_until!(poll(log, cx, test));
}

/// Unless it `is_bare`, the condition is nested, and so has a wait of its own.
#[co::coroutine]
#[derive(Clone)]
fn within(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, is_bare: bool, limit: Wait, test: Test) {
    let outcome = match is_bare {
        true => yield_!(timeout(limit, until!(poll(log, cx, test)))),
        false => yield_!(timeout(limit, condition(test))),
    };
    log.note(cx, if outcome.is_some() { "met" } else { "late" });
    // A deadline that was left behind would show here.
    wait_until!(cx.frame() > 99);
}

/// The log of eight frames, with `between` before each. It is the same for a nested condition, and
/// so are the waits that the inspector shows.
fn log_of(limit: Wait, test: Test, between: fn(&mut Scheduler<Log>, TaskHandle, u32)) -> String {
    let play = |is_bare| {
        let (mut scene, mut waits) = (Scene::new(), Vec::new());
        scene.scheduler.on_fault(drop);
        let handle = scene.start_with(OWNED, within(is_bare, limit, test));
        for frame in 1..=8 {
            between(&mut scene.scheduler, handle, frame);
            scene.scheduler.run_frame(FRAME, &mut scene.log);
            check_invariants(&scene.scheduler);
            let shown = scene.scheduler.tasks().flat_map(|task| task.waits);
            waits.extend(shown.map(|wait| (frame, wait.until, wait.point)));
        }
        (scene.take(), waits)
    };
    let bare = play(true);
    assert_eq!(bare, play(false));
    bare.0
}

fn undisturbed(limit: Wait, test: Test) -> String {
    log_of(limit, test, |_, _, _| {})
}

#[test]
fn it_ends_in_the_tick_of_its_timer_after_a_last_poll() {
    for limit in [ticks(3), seconds(0.3), seconds(0.21), unscaled_seconds(0.3)] {
        assert_eq!(undisturbed(limit, |_| false), "?@1 ?@2 ?@3 late@3");
        assert_eq!(
            undisturbed(limit, |cx| cx.frame() == 3),
            "?@1 ?@2 ?@3 met@3"
        );
    }
}

#[test]
fn the_shortest_limits_allow_one_poll_and_the_longest_never_ends() {
    for limit in [ticks(0), ticks(1), seconds(0.0), seconds(1e-9)] {
        assert_eq!(undisturbed(limit, |_| false), "?@1 late@1");
    }
    let log = undisturbed(seconds(f32::INFINITY), |_| false);
    assert!(log.ends_with("?@7 ?@8"), "{log}");
}

#[test]
fn pauses_scales_and_rollbacks_reach_its_deadline() {
    let log = |between| log_of(seconds(0.4), |_| false, between);
    let paused = "?@1 ?@4 ?@5 ?@6 late@6";
    assert_eq!(
        log(|scheduler, handle, frame| match frame {
            2 => scheduler.pause(handle),
            4 => scheduler.unpause(handle),
            _ => {}
        }),
        paused
    );
    assert_eq!(
        log(|scheduler, _, frame| match frame {
            2 => scheduler.pause_all(),
            4 => scheduler.unpause_all(),
            _ => {}
        }),
        paused
    );
    assert_eq!(
        log(|scheduler, _, frame| if frame == 2 {
            scheduler.set_owner_time_scale(HERO, 3.0);
        }),
        "?@1 ?@2 late@2"
    );
    assert_eq!(
        log(|scheduler, _, _| scheduler.restore(&scheduler.snapshot().unwrap())),
        "?@1 ?@2 ?@3 ?@4 late@4"
    );
}

#[test]
fn its_condition_may_pause_its_own_coroutine() {
    let pauses: [Test; 3] = [
        |cx| {
            cx.pause(cx.handle());
            false
        },
        |cx| {
            cx.pause_owner(HERO);
            false
        },
        |cx| {
            cx.pause_all();
            false
        },
    ];
    for pause in pauses {
        let log = log_of(ticks(3), pause, |scheduler, handle, frame| {
            if frame % 2 == 1 {
                scheduler.unpause(handle);
                scheduler.unpause_owner(HERO);
                scheduler.unpause_all();
            }
        });
        assert_eq!(log, "?@1 ?@3 ?@5 late@5");
    }
}

#[test]
fn its_condition_may_cancel_fast_forward_or_panic() {
    let cancel: Test = |cx| {
        cx.cancel(cx.handle());
        false
    };
    assert_eq!(undisturbed(ticks(3), cancel), "?@1");
    assert_eq!(undisturbed(seconds(0.1), cancel), "?@1 late@1");
    let skip: Test = |cx| {
        cx.set_fast_forward(cx.handle(), cx.frame() == 2 && !cx.is_fast_forwarding());
        false
    };
    assert_eq!(undisturbed(ticks(4), skip), "?@1 ?@2 ?@2 ?@3 late@3");
    let trip: Test = |_| std::panic::resume_unwind(Box::new("tripped"));
    assert_eq!(undisturbed(ticks(3), trip), "?@1");
}

#[test]
fn a_plugin_is_told_of_its_parts() {
    thread_local!(static EDGES: RefCell<Vec<PartEdge>> = const { RefCell::new(Vec::new()) });
    enum Idle {}
    impl Hooks<Log> for Idle {}

    let edges = |is_bare| {
        let mut scene = Scene::new();
        engine::set_hooks::<Idle, _>(&mut scene.scheduler);
        engine::set_part_hook(&mut scene.scheduler, |edge| {
            EDGES.with_borrow_mut(|edges| edges.push(edge));
        });
        scene.start(within(is_bare, ticks(2), |_| false));
        assert_eq!(scene.run(3), "?@1 ?@2 late@2");
        EDGES.take()
    };
    assert_eq!(edges(true), edges(false));
}

#[co::coroutine]
#[derive(Clone)]
fn bell() {
    yield_!(BELL);
}

/// Unless it `is_bare`, the wait for the bell is nested, and so is a node.
#[co::coroutine]
#[derive(Clone)]
fn listen(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, is_bare: bool) {
    let outcome = match is_bare {
        true => yield_!(timeout(seconds(0.3), BELL)),
        false => yield_!(timeout(seconds(0.3), bell())),
    };
    // A wait that was left behind would be counted here, or wake the next.
    let left = cx.notify(BELL);
    log.note(cx, format_args!("{}/{left}", outcome.is_some()));
    yield_!(Signal::new(1));
    log.note(cx, "woken");
}

type Meddling = fn(&mut Cx<Log>, Option<TaskHandle>, u64);

/// Runs ahead of the listener in each frame, and is told its handle.
#[co::coroutine]
#[derive(Clone)]
fn meddler(#[world] _: &mut Log, #[cx] cx: &mut Cx<Log>, meddle: Meddling, is_bare: bool) {
    let mut listener = None;
    wait_until!({
        let frame = cx.frame();
        if frame == 1 {
            listener = Some(cx.spawn_with(OWNED, listen(is_bare)));
        }
        meddle(cx, listener, frame);
        false
    });
}

/// The listener begins in the second frame, so its time is up in the fifth.
fn heard(meddle: Meddling) -> String {
    let play = |is_bare| {
        let (mut scene, mut waits) = (Scene::new(), Vec::new());
        scene.start(meddler(meddle, is_bare));
        for _ in 0..9 {
            scene.scheduler.run_frame(FRAME, &mut scene.log);
            check_invariants(&scene.scheduler);
            let shown = scene.scheduler.tasks().flat_map(|task| task.waits);
            waits.extend(shown.map(|wait| (wait.until, wait.point)));
        }
        (scene.take(), waits)
    };
    let bare = play(true);
    assert_eq!(bare, play(false));
    bare.0
}

#[test]
fn a_signal_wins_unless_it_comes_in_the_drain_of_the_deadline() {
    assert_eq!(heard(|_, _, _| {}), "false/0@5");
    assert_eq!(
        heard(|cx, _, frame| _ = (frame == 3).then(|| cx.notify(BELL))),
        "true/0@4"
    );
    assert_eq!(
        heard(|cx, _, frame| _ = (frame == 4).then(|| cx.notify(BELL))),
        "true/0@5"
    );
    assert_eq!(
        heard(|cx, _, frame| _ = (frame == 5).then(|| cx.notify(BELL))),
        "false/0@5"
    );
}

#[test]
fn a_listener_that_is_due_can_be_paused_scaled_or_cancelled() {
    let late_pause = heard(|cx, listener, frame| match frame {
        5 => cx.pause(listener.unwrap()),
        6 => cx.unpause(listener.unwrap()),
        _ => {}
    });
    assert_eq!(late_pause, "false/0@7");
    let woken_pause = heard(|cx, listener, frame| match frame {
        3 => _ = cx.notify(BELL),
        4 => cx.pause(listener.unwrap()),
        6 => cx.unpause(listener.unwrap()),
        _ => {}
    });
    assert_eq!(woken_pause, "true/0@7");
    assert_eq!(
        heard(|cx, _, frame| _ = (frame == 3).then(|| cx.set_owner_time_scale(HERO, 0.5))),
        "false/0@7"
    );
    assert_eq!(
        heard(|cx, _, frame| _ = (frame == 5).then(|| cx.set_owner_time_scale(HERO, 0.5))),
        "false/0@5"
    );
    assert_eq!(
        heard(|cx, listener, frame| _ = (frame == 5).then(|| cx.cancel(listener.unwrap()))),
        ""
    );
}

#[test]
fn a_hook_may_cancel_or_pause_the_script_that_it_is_about_to_resume() {
    thread_local!(static MEDDLE: Cell<Option<Meddle>> = const { Cell::new(None) });
    type Meddle = fn(&mut Cx<Log>);
    enum Meddler {}
    impl Hooks<Log> for Meddler {
        fn around_resume<R>(
            log: &mut Log,
            cx: &mut Cx<Log>,
            resume: impl FnOnce(&mut Log, &mut Cx<Log>) -> R,
        ) -> R {
            MEDDLE.take().inspect(|meddle| meddle(cx));
            resume(log, cx)
        }
    }

    let cancel: Meddle = |cx| _ = cx.cancel(cx.handle());
    let pause: Meddle = |cx| {
        cx.pause(cx.handle());
        cx.unpause(cx.handle());
    };
    for (meddle, polled) in [(cancel, "?@1"), (pause, "?@1 ?@2 ?@3 late@3")] {
        for is_bare in [true, false] {
            let play = |script: BoxedCoroutine<'static, Log>, rings: bool| {
                let mut scene = Scene::new();
                engine::set_hooks::<Meddler, _>(&mut scene.scheduler);
                scene.start(script);
                rings.then(|| scene.scheduler.notify(BELL));
                MEDDLE.set(Some(meddle));
                let log = scene.run(5);
                check_invariants(&scene.scheduler);
                log
            };
            assert_eq!(play(listen(is_bare).boxed(), false), "false/0@3");
            assert_eq!(play(listen(is_bare).boxed(), true), "true/0@1");
            assert_eq!(
                play(within(is_bare, ticks(3), |_| false).boxed(), false),
                polled
            );
        }
    }
}
