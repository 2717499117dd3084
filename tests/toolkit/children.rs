use std::sync::mpsc;

use coroutine_core::prelude::*;

use crate::scene::*;

fn for_ever() -> Wait {
    seconds(f32::INFINITY)
}

#[co::coroutine]
#[derive(Clone)]
fn elder(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
    defer! { log.note(cx, "~elder"); }
    cx.spawn_child(guarded(for_ever(), "grandchild"));
    yield_!(for_ever());
}

/// A child spawned by a nested coroutine belongs to the spawned one.
#[co::coroutine]
#[derive(Clone)]
fn nurse(#[cx] cx: &mut Cx<Log>) {
    cx.spawn_child(guarded(for_ever(), "younger"));
}

#[co::coroutine]
#[derive(Clone)]
fn parent(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, life: Wait) {
    defer! { log.note(cx, "~parent"); }
    cx.spawn_child(elder());
    yield_!(nurse());
    yield_!(life);
}

fn family(life: Wait) -> (Scene, TaskHandle) {
    let mut scene = Scene::new();
    let handle = scene.start_with(OWNED, parent(life));
    assert_eq!(scene.run(2), "");
    assert_eq!(scene.scheduler.running_count(), 4);
    (scene, handle)
}

const CANCELLED: &str = "~grandchild@2 ~elder@2 ~younger@2 ~parent@2";

#[test]
fn they_clean_up_before_a_cancelled_parent() {
    let (mut scene, handle) = family(for_ever());
    assert!(scene.scheduler.cancel(handle));
    assert_eq!(scene.scheduler.running_count(), 0);
    assert_eq!(scene.drain(ResumePoint::Update), CANCELLED);

    let (mut scene, _) = family(for_ever());
    assert_eq!(scene.scheduler.cancel_owner(HERO), 4);
    assert_eq!(scene.drain(ResumePoint::Update), CANCELLED);

    let (mut scene, _) = family(for_ever());
    scene.scheduler.clear(&mut scene.log);
    assert_eq!(scene.take(), CANCELLED);
}

#[test]
fn they_clean_up_after_a_parent_that_returns() {
    let (mut scene, _) = family(ticks(3));
    scene.start(after(ticks(1), "stranger"));
    assert_eq!(
        scene.run(1),
        "~parent@3 ~grandchild@3 ~elder@3 ~younger@3 stranger@3"
    );
}

#[test]
fn they_clean_up_after_a_parent_that_panics() {
    #[co::coroutine]
    fn reckless(#[cx] cx: &mut Cx<Log>) {
        let child = cx.spawn_child(guarded(for_ever(), "child"));
        cx.spawn(watch(child));
        yield_!(ticks(2));
        panic!("oops");
    }
    let (mut scene, (sender, faults)) = (Scene::new(), mpsc::channel());
    scene
        .scheduler
        .on_fault(move |fault| sender.send(fault.name).unwrap());
    scene.start(reckless());
    assert_eq!(scene.run(3), "~child@2 Cancelled@3");
    assert_eq!(faults.try_iter().collect::<Vec<_>>(), ["reckless"]);
}

#[test]
fn one_spawned_by_a_cancelled_parent_never_runs() {
    #[co::coroutine]
    fn late(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        defer! {
            let child = cx.spawn_child(guarded(ticks(1), "child"));
            log.note(cx, cx.is_running(child));
            cx.spawn(guarded(ticks(1), "heir"));
        }
        yield_!(for_ever());
    }
    let mut scene = Scene::new();
    let handle = scene.start(late());
    scene.scheduler.cancel(handle);
    assert_eq!(scene.run(3), "false@1 heir@2 ~heir@2");
}

#[test]
fn a_parents_pause_holds_them_and_their_own_is_separate() {
    #[co::coroutine]
    fn pair(#[cx] cx: &mut Cx<Log>) {
        cx.spawn_child(ticker("a"));
        cx.spawn_child(ticker("b"));
        yield_!(for_ever());
    }
    let mut scene = Scene::new();
    let handle = scene.start(pair());
    assert_eq!(scene.run(2), "a@2 b@2");
    let b = scene.scheduler.tasks().last().unwrap().handle;
    scene.scheduler.pause(b);
    scene.scheduler.pause(handle);
    assert_eq!(scene.run(1), "");
    scene.scheduler.unpause(handle);
    assert_eq!(scene.run(1), "a@4");
    scene.scheduler.unpause(b);
    assert_eq!(scene.run(1), "b@5 a@5");
}

#[test]
fn a_restore_brings_back_the_family_but_for_a_transients() {
    let (mut scene, handle) = family(for_ever());
    scene.start_with(SpawnOptions::new().transient(), parent(for_ever()));
    assert_eq!(scene.scheduler.running_count(), 7);
    let snapshot = scene.scheduler.snapshot().unwrap();
    scene.scheduler.clear(&mut Log::default());

    scene.scheduler.restore(&snapshot);
    assert_eq!(scene.scheduler.running_count(), 4);
    scene.scheduler.cancel(handle);
    assert_eq!(scene.drain(ResumePoint::Update), CANCELLED);
}

#[test]
fn a_long_line_of_descendants_does_not_overflow_the_stack() {
    #[co::coroutine]
    fn ancestor(#[world] ended: &mut Vec<u32>, #[cx] cx: &mut Cx<Vec<u32>>, left: u32) {
        defer! { ended.push(left); }
        if left > 0 {
            beget(cx, left - 1);
        }
        yield_!(BELL);
    }
    fn beget(cx: &mut Cx<Vec<u32>>, left: u32) {
        cx.spawn_child(ancestor(left).boxed());
    }
    let (mut scheduler, mut ended) = (Scheduler::new(), Vec::new());
    let root = scheduler.spawn(ancestor(30_000));
    for _ in 0..=30_000 {
        scheduler.drain(ResumePoint::Update, &mut ended);
    }
    scheduler.pause(root);
    scheduler.cancel(root);
    scheduler.drain(ResumePoint::Update, &mut ended);
    assert!(ended.into_iter().eq(0..=30_000));
}
