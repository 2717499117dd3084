use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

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

/// Panics once, in the hook that the test has named.
#[derive(Default)]
struct Bomb(Arc<Mutex<&'static str>>);

impl Bomb {
    fn go_off_in(&self, hook: &'static str) {
        let is_armed = *self.0.lock().unwrap() == hook;
        if is_armed {
            *self.0.lock().unwrap() = "";
            panic!("{hook}");
        }
    }
}

impl Clone for Bomb {
    fn clone(&self) -> Self {
        self.go_off_in("clone");
        Self(self.0.clone())
    }
}

impl Drop for Bomb {
    fn drop(&mut self) {
        self.go_off_in("drop");
    }
}

/// A bomb between two types of script that count frames, with a snapshot at frame 1 of 3.
fn mined_scene(hook: &'static str) -> (Scene, Snapshot<Log>) {
    #[co::coroutine]
    #[derive(Clone)]
    fn counter<const KIND: u8>(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        for count in 1.. {
            yield_!();
            log.note(cx, count);
        }
    }
    #[co::coroutine]
    #[derive(Clone)]
    fn holder(_bomb: Bomb) {
        yield_!(60.0);
    }
    let (mut scene, bomb) = (Scene::new(), Bomb::default());
    let trigger = bomb.0.clone();
    scene.start(counter::<0>());
    scene.start(holder(bomb));
    scene.start(counter::<1>());
    scene.run(1);
    let snapshot = scene.scheduler.snapshot().unwrap();
    scene.run(2);
    *trigger.lock().unwrap() = hook;
    (scene, snapshot)
}

#[test]
fn a_panic_in_a_restore_leaves_one_whole_timeline() {
    for (hook, sequel) in [("clone", "4@4 4@4"), ("drop", "2@2 2@2")] {
        let (mut scene, snapshot) = mined_scene(hook);
        assert!(catch_unwind(AssertUnwindSafe(|| scene.scheduler.restore(&snapshot))).is_err());
        assert_eq!(
            (scene.run(1).as_str(), scene.scheduler.running_count()),
            (sequel, 3)
        );
        scene.scheduler.restore(&snapshot);
        assert_eq!(scene.run(1), "2@2 2@2");
    }
}

#[test]
fn a_snapshot_that_a_panic_left_half_taken_is_refused_until_it_is_taken_again() {
    for hook in ["clone", "drop"] {
        let (mut scene, mut snapshot) = mined_scene(hook);
        assert!(
            catch_unwind(AssertUnwindSafe(|| scene
                .scheduler
                .snapshot_into(&mut snapshot)))
            .is_err()
        );
        let refusal = catch_unwind(AssertUnwindSafe(|| scene.scheduler.restore(&snapshot)));
        assert!(
            refusal
                .unwrap_err()
                .downcast_ref::<&str>()
                .unwrap()
                .contains("half taken")
        );
        scene.scheduler.snapshot_into(&mut snapshot).unwrap();
        assert_eq!(scene.run(1), "4@4 4@4");
        scene.scheduler.restore(&snapshot);
        assert_eq!(scene.run(1), "4@4 4@4");
    }
}

#[test]
fn the_survivors_of_a_crowd_are_restored_as_they_were() {
    let mut scene = Scene::new();
    scene.scheduler.set_fixed_step(FRAME * 2 / 3);
    let crowd: Vec<_> = (0..5000)
        .map(|_| scene.start(after(bell(), "crowd")))
        .collect();
    scene.scheduler.spawn(director());
    let passing = scene.start_with(OWNED.transient(), then(ticks(100), |_| {}));
    for handle in crowd {
        scene.scheduler.cancel(handle);
    }
    let mut snapshots = Vec::new();
    let expected = play(&mut scene, |scene| {
        snapshots.push(scene.scheduler.snapshot().unwrap())
    });
    for (frame, snapshot) in snapshots.iter().enumerate() {
        scene.scheduler.restore(snapshot);
        assert!(!scene.scheduler.is_running(passing));
        assert_eq!(play(&mut scene, |_| {}), expected[frame..]);
    }
}

#[test]
fn a_transient_handle_is_never_issued_again_and_changes_no_other() {
    let transient = SpawnOptions::new().transient();
    let (mut scene, mut plain) = (Scene::new(), Scene::new());
    let snapshot = scene.scheduler.snapshot().unwrap();
    let old = scene.start_with(transient, ticker("old"));
    scene.scheduler.restore(&snapshot);
    let first = scene.start(ticker("first"));
    let new = scene.start_with(transient, ticker("new"));
    let last = scene.start(ticker("last"));
    assert!(!scene.scheduler.cancel(old) && first < new && new < last);
    assert_eq!(
        [first, last],
        ["", ""].map(|name| plain.start(ticker(name)))
    );
    assert_eq!(
        serde_json::json!(new),
        serde_json::json!(TaskHandle::default())
    );
}

#[test]
fn a_panic_in_one_drop_does_not_spare_the_other_machines() {
    #[co::coroutine]
    fn holder<const KIND: u8>(_bomb: Bomb) {
        yield_!(60.0);
    }
    for restores in [false, true] {
        let (mut scene, trigger) = (Scene::new(), Arc::new(Mutex::new("drop")));
        scene.start(holder::<0, _>(Bomb(trigger.clone())));
        scene.start(holder::<0, _>(Bomb(trigger.clone())));
        scene.start(holder::<1, _>(Bomb(trigger.clone())));
        let mut scheduler = Some(scene.scheduler);
        let drop_all = || match restores {
            true => scheduler.as_mut().unwrap().restore(&Snapshot::default()),
            false => scheduler = None,
        };
        assert!(catch_unwind(AssertUnwindSafe(drop_all)).is_err());
        assert_eq!(Arc::strong_count(&trigger), 1);
    }
}

#[test]
fn many_panics_in_drops_come_out_of_a_restore_as_one() {
    #[co::coroutine]
    fn holder<const KIND: u8>(_bomb: Bomb) {
        yield_!(60.0);
    }
    let (mut scene, armed) = (Scene::new(), || Bomb(Arc::new(Mutex::new("drop"))));
    for _ in 0..3 {
        scene.start(holder::<0, _>(armed()));
        scene.start(holder::<1, _>(armed()));
    }
    let restore = || scene.scheduler.restore(&Snapshot::default());
    assert!(catch_unwind(AssertUnwindSafe(restore)).is_err());
    assert_eq!(scene.scheduler.running_count(), 0);
}

#[test]
fn queued_calls_are_part_of_a_snapshot_and_later_ones_are_dropped() {
    let mut scene = Scene::new();
    let (remote, listener) = (scene.scheduler.remote(), scene.start(after(bell(), "bell")));
    remote.notify(BELL);
    remote.spawn(after(ticks(1), "queued"));
    remote.spawn_with(
        SpawnOptions::new().transient(),
        then(ticks(1), |_| panic!()),
    );
    let snapshot = scene.scheduler.snapshot().unwrap().clone();
    for _ in 0..2 {
        remote.cancel(listener);
        scene.scheduler.restore(&snapshot);
        assert_eq!(scene.run(2), "bell@1 queued@2");
    }
}

#[test]
fn a_queued_spawn_that_cannot_be_copied_is_named_and_not_lost() {
    let mut scene = Scene::new();
    scene
        .scheduler
        .remote()
        .spawn(then(ticks(1), |cx| _ = cx.notify(BELL)));
    scene.start(after(bell(), "bell"));
    let error = scene.scheduler.snapshot().unwrap_err();
    assert_eq!(error.not_clone, [("then", TaskHandle::default())]);
    assert_eq!(scene.run(3), "bell@3");
}

#[test]
fn a_restore_that_a_clone_has_stopped_leaves_nothing_to_stop_the_next() {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    static IS_ARMED: AtomicBool = AtomicBool::new(false);
    /// While armed, one kind refuses to be cloned, and the copies of the other to be dropped.
    enum Cargo {
        Unique,
        Plain,
        Fragile,
    }
    impl Clone for Cargo {
        fn clone(&self) -> Self {
            match (self, IS_ARMED.load(Relaxed)) {
                (Self::Unique, true) => panic!("clone"),
                (Self::Unique, false) => Self::Unique,
                (_, true) => Self::Fragile,
                (_, false) => Self::Plain,
            }
        }
    }
    impl Drop for Cargo {
        fn drop(&mut self) {
            assert!(!matches!(self, Self::Fragile), "drop");
        }
    }
    #[co::coroutine]
    #[derive(Clone)]
    fn carry(cargo: Cargo) {
        yield_!(100.0);
        drop(cargo);
    }
    let mut scheduler = Scheduler::<()>::new();
    let handles = [Cargo::Plain, Cargo::Unique].map(|cargo| scheduler.start(carry(cargo), &mut ()));
    let snapshot = scheduler.snapshot().unwrap();
    IS_ARMED.store(true, Relaxed);
    let restore = std::panic::AssertUnwindSafe(|| scheduler.restore(&snapshot));
    let payload = std::panic::catch_unwind(restore).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"clone"));
    IS_ARMED.store(false, Relaxed);
    scheduler.cancel(handles[0]);
    scheduler.restore(&snapshot);
    assert!(scheduler.is_running(handles[0]));
}
