use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver};

use coroutine_core::prelude::*;

use crate::scene::*;

fn faults_of(scene: &mut Scene) -> Receiver<Fault> {
    let (sender, faults) = mpsc::channel();
    scene
        .scheduler
        .on_fault(move |fault| sender.send(fault).unwrap());
    faults
}

fn texts(faults: &Receiver<Fault>) -> Vec<String> {
    faults.try_iter().map(|fault| fault.to_string()).collect()
}

#[co::coroutine]
fn fragile(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, id: u32) {
    defer! { log.note(cx, "tidy"); }
    loop {
        yield_!();
        assert!(id % 2 == 1, "even {id}");
        log.note(cx, id);
    }
}

#[test]
fn panics_in_the_middle_of_a_run_spare_the_neighbours() {
    let mut scene = Scene::new();
    let faults = faults_of(&mut scene);
    let handles = [1, 2, 3, 4].map(|id| scene.start_with(OWNED, fragile(id)));
    scene.start(watch(handles[1]));
    assert_eq!(scene.run(2), "1@1 tidy@1 3@1 tidy@1 Failed@2 1@2 3@2");
    assert_eq!(
        texts(&faults),
        [
            "coroutine `fragile` #2 of owner 1 panicked: even 2",
            "coroutine `fragile` #4 of owner 1 panicked: even 4"
        ]
    );
}

#[test]
fn a_returned_error_can_be_downcast_and_none_is_no_fault() {
    #[co::coroutine]
    fn parse() -> Result<u8, std::num::ParseIntError> {
        yield_!();
        "x".parse()
    }
    #[co::coroutine]
    fn give_up() -> Option<()> {
        yield_!();
        None
    }
    let mut scene = Scene::new();
    let faults = faults_of(&mut scene);
    let handles = [
        scene.scheduler.spawn(parse()),
        scene.scheduler.spawn(give_up()),
    ];
    for handle in handles {
        scene.start(watch(handle));
    }
    assert_eq!(scene.run(3), "Failed@3 Completed@3");
    let [fault] = faults.try_iter().collect::<Vec<_>>().try_into().unwrap();
    assert_eq!(
        (fault.name, fault.handle, fault.is_panic()),
        ("parse", handles[0], false)
    );
    assert!(fault.payload().is::<std::num::ParseIntError>());
}

#[test]
fn a_panic_in_a_clean_up_or_a_drop_does_not_stop_the_next() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("drop");
        }
    }
    #[co::coroutine]
    fn bad_defer() {
        defer! { assert!(std::hint::black_box(false), "defer"); }
        yield_!(60.0);
    }
    #[co::coroutine]
    fn bad_drop(_bomb: Bomb) {
        yield_!(60.0);
    }
    let mut scene = Scene::new();
    let faults = faults_of(&mut scene);
    scene.start(bad_defer());
    scene.start(bad_drop(Bomb));
    scene.start(guarded(bell(), "next"));
    scene.scheduler.clear(&mut scene.log);
    assert_eq!(scene.take(), "~next@0");
    assert_eq!(
        texts(&faults),
        [
            "coroutine `bad_defer` #1 panicked: defer",
            "coroutine `bad_drop` #2 panicked: drop"
        ]
    );
}

#[test]
fn a_panic_in_a_part_leaves_no_wait_of_the_others_behind() {
    #[co::coroutine]
    fn team(#[world] _: &mut Log) {
        yield_!(join((BELL, ticker("part"), fragile(2), 0.3)));
    }
    let mut scene = Scene::new();
    let faults = faults_of(&mut scene);
    scene.start(team());
    assert_eq!(scene.run(1), "part@1 tidy@1");
    scene.start(after(seconds(60.0), "next tenant"));
    assert_eq!(scene.scheduler.notify(BELL), 0);
    assert_eq!(scene.run(5), "");
    assert_eq!(texts(&faults), ["coroutine `team` #1 panicked: even 2"]);
}

#[test]
fn with_no_handler_the_frame_finishes_and_only_the_first_fault_is_raised() {
    let mut scene = Scene::new();
    scene.start(fragile(2));
    scene.start(fragile(4));
    scene.start_with(
        SpawnOptions::new().at(ResumePoint::EndOfFrame),
        ticker("end"),
    );
    let payload = catch_unwind(AssertUnwindSafe(|| scene.run(1))).unwrap_err();
    assert_eq!(
        payload.downcast_ref::<String>().unwrap(),
        "coroutine `fragile` #1 panicked: even 2"
    );
    assert_eq!(scene.run(1), "tidy@1 tidy@1 end@1 end@2");
}

#[test]
fn a_handler_that_panics_leaves_the_scheduler_whole() {
    let mut scene = Scene::new();
    scene.scheduler.on_fault(|fault| panic!("{fault}"));
    scene.start(fragile(2));
    scene.start(fragile(3));
    assert!(catch_unwind(AssertUnwindSafe(|| scene.run(1))).is_err());
    assert_eq!(scene.run(1), "tidy@1 3@1 3@2");
}

#[test]
fn a_handler_that_panics_costs_no_part_of_the_frame_and_no_fault() {
    let (mut scene, (sender, heard)) = (Scene::new(), mpsc::channel());
    scene.scheduler.on_fault(move |fault| {
        sender.send(fault.handle).unwrap();
        panic!("{fault}");
    });
    let at = |point| SpawnOptions::new().at(point);
    let failing = [
        (ResumePoint::FixedStep, 2),
        (ResumePoint::FixedStep, 4),
        (ResumePoint::Update, 6),
    ];
    let handles = failing.map(|(point, id)| scene.start_with(at(point), fragile(id)));
    scene.start_with(at(ResumePoint::FixedStep), ticker("step"));
    scene.start_with(at(ResumePoint::EndOfFrame), ticker("end"));
    let frame = || scene.scheduler.run_frame(FRAME * 3, &mut scene.log);
    let payload = catch_unwind(AssertUnwindSafe(frame)).unwrap_err();
    assert!(
        payload
            .downcast_ref::<String>()
            .unwrap()
            .ends_with("even 2")
    );
    assert_eq!(
        scene.take(),
        "tidy@1 tidy@1 step@1 step@1 step@1 tidy@1 end@1"
    );
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), handles);
    assert_eq!(scene.run(1), "step@2 end@2");
}

#[test]
fn a_hook_that_panics_after_a_remote_call_loses_none_of_the_others() {
    #[co::coroutine]
    fn count(#[world] world: &mut (bool, u32)) {
        world.1 += 1;
    }

    enum Fragile {}

    impl coroutine_core::engine::Hooks<(bool, u32)> for Fragile {
        fn after_resume((armed, _): &mut (bool, u32), _: &mut Cx<(bool, u32)>) {
            assert!(!std::mem::take(armed), "the hook");
        }
    }

    let (mut scheduler, mut world) = (Scheduler::new(), (true, 0));
    coroutine_core::engine::set_hooks::<Fragile, _>(&mut scheduler);
    scheduler.remote().spawn(count());
    scheduler.remote().spawn(count());
    let frame = AssertUnwindSafe(|| scheduler.run_frame(std::time::Duration::ZERO, &mut world));
    assert_eq!(
        catch_unwind(frame).unwrap_err().downcast_ref(),
        Some(&"the hook")
    );
    assert_eq!(world, (false, 2));
}
