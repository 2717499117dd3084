use ResumePoint::{EndOfFrame, Update};
use coroutine_core::prelude::*;

use crate::scene::*;

#[test]
fn one_due_later_in_the_drain_never_resumes_and_cleans_up_at_once() {
    for wait in [next_tick(), seconds(0.1), bell()] {
        let mut scene = Scene::new();
        scene.start(then(next_tick(), |cx| assert_eq!(cx.cancel_owner(HERO), 1)));
        scene.start(after(next_tick(), "between"));
        scene.start_with(OWNED, guarded(wait, "victim"));
        scene.start(after(next_tick(), "last"));
        scene.scheduler.notify(BELL);
        assert_eq!(scene.run(3), "~victim@1 between@1 last@1");
    }
}

#[test]
fn one_that_cancels_itself_runs_on_to_its_wait_or_its_end() {
    #[co::coroutine]
    fn quitter(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, waits_again: bool) {
        defer! { log.note(cx, "~"); }
        yield_!();
        assert!(cx.cancel(cx.handle()) && !cx.cancel(cx.handle()));
        log.note(cx, "on");
        if waits_again {
            yield_!();
            log.note(cx, "never");
        }
    }
    for waits_again in [false, true] {
        let mut scene = Scene::new();
        let handle = scene.start(quitter(waits_again));
        scene.start(watch(handle));
        assert_eq!(scene.run(3), "on@1 ~@1 Cancelled@2");
        assert_eq!(scene.scheduler.running_count(), 0);
    }
}

#[test]
fn an_old_handle_does_not_reach_the_next_tenant_of_its_row() {
    let mut scene = Scene::new();
    let old = scene.start(after(next_tick(), "old"));
    scene.run(1);
    scene.start(after(ticks(2), "new"));
    for stale in [old, TaskHandle::default()] {
        scene.scheduler.pause(stale);
        assert!(!scene.scheduler.cancel(stale) && !scene.scheduler.is_running(stale));
    }
    scene.start(watch(old));
    assert_eq!(scene.run(3), "Unknown@2 new@3");
}

#[test]
fn an_owner_cleans_up_in_spawn_order_though_rows_are_reused() {
    let mut scene = Scene::new();
    for _ in 0..3 {
        scene.start(after(next_tick(), ""));
    }
    scene.run(1);
    let [_, middle, ..] =
        ["a", "b", "c", "d"].map(|name| scene.start_with(OWNED, guarded(bell(), name)));
    scene.scheduler.cancel(middle);
    assert_eq!(scene.scheduler.cancel_owner(HERO), 3);
    scene
        .scheduler
        .spawn_with(OWNED, after(next_tick(), "later"));
    assert_eq!(scene.scheduler.notify(BELL), 0);
    assert_eq!(scene.drain(EndOfFrame), "~b@1 ~a@1 ~c@1 ~d@1");
    assert_eq!(scene.run(2), "later@3");
}

#[co::coroutine]
fn haunted(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
    defer! {
        log.note(cx, "~haunted");
        cx.notify(BELL);
        cx.spawn(guarded(next_tick(), "ghost"));
    }
    yield_!(60.0);
}

#[test]
fn what_a_clean_up_spawns_or_wakes_waits_for_a_later_drain() {
    let mut scene = Scene::new();
    let handle = scene.start(haunted());
    scene.start(after(bell(), "woken"));
    scene.scheduler.cancel(handle);
    scene.scheduler.begin_frame(FRAME);
    assert_eq!(scene.drain(Update), "~haunted@1");
    assert_eq!(scene.run(2), "woken@2 ghost@3 ~ghost@3");
}

#[test]
fn clear_cancels_what_its_clean_ups_spawn() {
    let mut scene = Scene::new();
    scene.start(haunted());
    let paused = scene.start(guarded(next_tick(), "paused"));
    scene.scheduler.pause(paused);
    scene.scheduler.clear(&mut scene.log);
    assert_eq!(scene.take(), "~haunted@0 ~paused@0");
    assert_eq!(scene.scheduler.running_count(), 0);
    assert_eq!(scene.run(3), "");
}

#[test]
fn the_owner_check_is_asked_between_neighbours_of_one_type() {
    let mut scene = Scene::new();
    scene
        .scheduler
        .set_owner_check(|log: &Log, _| log.0.len() < 2);
    scene.start(ticker("free"));
    scene.start_with(OWNED, ticker("a"));
    scene.start_with(OWNED, ticker("b"));
    scene.start_with(OWNED, guarded(seconds(60.0), "sleeper"));
    scene.start(ticker("last"));
    scene.scheduler.set_owner_time_scale(HERO, 0.5);
    assert_eq!(scene.run(2), "free@1 a@1 ~sleeper@1 last@1 free@2 last@2");
    assert_eq!(scene.scheduler.owner_time_scale(HERO), 1.0);
}
