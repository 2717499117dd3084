use coroutine_core::prelude::*;

use crate::scene::*;

#[co::coroutine]
#[derive(Clone)]
fn director(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
    let mut beat = every(0.35);
    loop {
        let extra = cx.spawn_with(OWNED, guarded(seconds(0.4), "extra"));
        cx.spawn(watch(extra));
        log.note(cx, format!("{extra:?}"));
        yield_!(race((&mut beat, after(bell(), "bell").boxed_clone())));
        cx.set_owner_time_scale(HERO, (cx.frame() % 3) as f32);
        cx.pause(extra);
        yield_!(join((
            tween!(0.2, |t| log.note(cx, t)),
            ticks(2).at(ResumePoint::FixedStep)
        )));
        cx.unpause(extra);
    }
}

/// Plays on to frame 40, with calls from outside that leave a clean-up pending between frames.
fn play(scene: &mut Scene, mut each_frame: impl FnMut(&Scene)) -> Vec<String> {
    let frames = scene.scheduler.frame()..40;
    let play_frame = |frame| {
        each_frame(scene);
        let log = scene.run(1);
        match frame % 7 {
            2 => _ = scene.scheduler.notify(BELL),
            5 => _ = scene.scheduler.cancel_owner(HERO),
            _ => {}
        }
        log
    };
    frames.map(play_frame).collect()
}

#[test]
fn every_frame_can_be_restored_here_or_in_another_scheduler() {
    let mut scene = Scene::new();
    scene.scheduler.set_fixed_step(FRAME * 2 / 3);
    scene.scheduler.spawn(director());
    let mut snapshots = Vec::new();
    let expected = play(&mut scene, |scene| {
        snapshots.push(scene.scheduler.snapshot().unwrap())
    });
    for (frame, snapshot) in snapshots.iter().enumerate() {
        scene.scheduler.restore(snapshot);
        assert_eq!(play(&mut scene, |_| {}), expected[frame..]);

        // It has met the types in another order, and has one of its own.
        let mut other = Scene::new();
        other.start(ticker("stranger"));
        other.start(guarded(bell(), "stranger"));
        other.scheduler.restore(&snapshot.clone());
        assert_eq!(play(&mut other, |_| {}), expected[frame..]);
    }
}

#[test]
fn an_error_names_what_cannot_be_cloned_and_keeps_the_old_snapshot() {
    let mut scene = Scene::new();
    scene.start(ticker("t"));
    let mut snapshot = scene.scheduler.snapshot().unwrap();
    let handle = scene.start(then(ticks(2), |_| {}));
    scene.run(1);
    let error = scene.scheduler.snapshot_into(&mut snapshot).unwrap_err();
    assert_eq!(error.not_clone, [("then", handle)]);
    assert!(error.to_string().contains("`then`"));
    scene.run(1);
    assert!(scene.scheduler.snapshot().is_ok());
    scene.scheduler.restore(&snapshot);
    assert_eq!(scene.run(1), "t@1");
}

#[test]
fn a_transient_one_is_left_out_as_if_cancelled_but_does_not_clean_up() {
    let mut scene = Scene::new();
    let transient = OWNED.transient();
    let handle = scene.start_with(transient, then(ticks(3), |_| {}));
    scene.start_with(transient, guarded(ticks(2), "local"));
    scene.start(watch(handle));
    let snapshot = scene.scheduler.snapshot().unwrap();
    assert_eq!(scene.run(4), "local@2 ~local@2 Completed@4");
    scene.scheduler.restore(&snapshot);
    assert_eq!(scene.scheduler.cancel_owner(HERO), 0);
    assert_eq!(scene.run(4), "Cancelled@1");
}

#[test]
fn queued_remote_calls_outlive_a_restore() {
    let mut scene = Scene::new();
    scene.start(after(bell(), "bell"));
    let snapshot = scene.scheduler.snapshot().unwrap();
    scene.scheduler.remote().notify(BELL);
    scene.scheduler.restore(&snapshot);
    assert_eq!(scene.run(1), "bell@1");
}
