//! Clean-up is not lost to a panic, does not undo its replacement, and can spawn what outlives it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::task::Poll;

use coroutine_core::prelude::*;

use crate::scene::*;

/// Logs its start and its cancellation, and is never ready.
struct Chore {
    name: &'static str,
    panics_in_cancel: bool,
}

fn chore(name: &'static str) -> Chore {
    let panics_in_cancel = false;
    Chore {
        name,
        panics_in_cancel,
    }
}

impl Instruction<Log> for Chore {
    type Output = ();

    fn start(&mut self, log: &mut Log, cx: &mut Cx<Log>) {
        log.note(cx, format_args!("+{}", self.name));
    }

    fn poll(&mut self, log: &mut Log, cx: &mut Cx<Log>) -> Poll<()> {
        log.note(cx, format_args!("{:?}", cx.point()));
        Poll::Pending
    }

    fn cancel(&mut self, log: &mut Log, cx: &mut Cx<Log>) {
        log.note(cx, format_args!("~{}", self.name));
        assert!(!self.panics_in_cancel, "{}", self.name);
    }
}

fn broken_chore(name: &'static str) -> Chore {
    let panics_in_cancel = true;
    Chore {
        name,
        panics_in_cancel,
    }
}

#[co::coroutine]
fn around(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, inner: BoxedCoroutine<'static, Log>) {
    defer! { log.note(cx, "~parent"); }
    yield_!(inner);
}

/// The log of two frames of `script` in a parent, and the faults.
fn play(
    script: impl Coroutine<Log, Output = ()> + Send + 'static,
    cancel: bool,
) -> (String, Vec<String>) {
    let (mut scene, (sender, faults)) = (Scene::new(), mpsc::channel());
    scene
        .scheduler
        .on_fault(move |fault| sender.send(fault.to_string()).unwrap());
    let handle = scene.start(around(script.boxed()));
    if cancel {
        scene.scheduler.cancel(handle);
    }
    let log = scene.run(2);
    assert_eq!(scene.scheduler.running_count(), 0);
    (log, faults.try_iter().collect())
}

#[test]
fn a_panic_in_one_part_cancels_the_others_and_the_parents() {
    #[co::coroutine]
    fn team(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        defer! { log.note(cx, "~team"); }
        let doomed = then(next_tick(), |_| panic!("first"));
        yield_!(join((
            guarded(bell(), "a"),
            doomed,
            broken_chore("b"),
            guarded(bell(), "c")
        )));
    }
    let (log, faults) = play(team(), false);
    assert_eq!(log, "+b@0 ~a@1 ~b@1 ~c@1 ~team@1 ~parent@1");
    assert_eq!(faults, ["coroutine `around` #1 panicked: first"]);
}

#[test]
fn each_piece_of_a_cancellation_runs_once_whichever_panic() {
    #[co::coroutine]
    fn team(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        defer! {
            log.note(cx, "~team");
            assert!(std::hint::black_box(false), "team");
        }
        yield_!(join((broken_chore("a"), broken_chore("b"))));
    }
    let (log, faults) = play(team(), true);
    assert_eq!(log, "+a@0 +b@0 ~a@1 ~b@1 ~team@1 ~parent@1");
    assert_eq!(faults, ["coroutine `around` #1 panicked: a"]);
}

#[test]
fn a_loser_that_panics_spares_the_other_losers_and_ends_the_script() {
    #[co::coroutine]
    fn contest(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        yield_!(race((next_tick(), broken_chore("a"), guarded(bell(), "b"))));
        log.note(cx, "never");
    }
    let (log, faults) = play(contest(), false);
    assert_eq!(log, "+a@0 ~a@1 ~b@1 ~parent@1");
    assert_eq!(faults, ["coroutine `around` #1 panicked: a"]);
}

#[test]
fn a_panic_in_the_owner_check_costs_no_script_its_turn() {
    let mut scene = Scene::new();
    scene.scheduler.on_fault(|fault| panic!("{fault}"));
    // Enough of one type for their pool's own loop to take over.
    (0..20).for_each(|_| _ = scene.start_with(OWNED, ticker("t")));
    scene.scheduler.set_owner_check(|_, _| panic!("the check"));
    let payload = catch_unwind(AssertUnwindSafe(|| scene.run(1))).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"the check"));
    assert_eq!(scene.take(), ["t@1"; 20].join(" "));
    scene.scheduler.set_owner_check(|_, _| true);
    assert_eq!(scene.run(1), ["t@2"; 20].join(" "));
}

#[co::coroutine]
fn shield(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, name: &'static str) {
    log.note(cx, format_args!("+{name}"));
    yield_!(guarded(bell(), name));
}

#[co::coroutine]
fn replace(#[world] _: &mut Log, #[cx] cx: &mut Cx<Log>, old: TaskHandle, name: &'static str) {
    cx.cancel(old);
    yield_!(shield(name));
}

#[test]
fn the_cancelled_clean_up_before_a_nested_coroutine_starts() {
    let mut scene = Scene::new();
    let old = scene.start(shield("old"));
    scene.start(replace(old, "new"));
    assert_eq!(scene.take(), "+old@0 ~old@0 +new@0");
}

#[test]
fn the_cancelled_clean_up_before_an_instruction_starts() {
    #[co::coroutine]
    fn swap(#[world] _: &mut Log, #[cx] cx: &mut Cx<Log>, old: TaskHandle) {
        cx.cancel(old);
        yield_!(chore("new").at(ResumePoint::LateUpdate));
    }
    let mut scene = Scene::new();
    let old = scene.start(shield("old"));
    scene.start(swap(old));
    assert_eq!(scene.run(1), "+old@0 ~old@0 +new@0 LateUpdate@1");
}

#[test]
fn each_part_of_a_list_can_replace_another_coroutine() {
    #[co::coroutine]
    fn replace_all(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, olds: [TaskHandle; 3]) {
        let parts = olds
            .into_iter()
            .zip(["x", "y", "z"])
            .map(|(old, name)| replace(old, name));
        yield_!(join_all(parts));
        log.note(cx, "done");
    }
    let mut scene = Scene::new();
    let olds = ["a", "b", "c"].map(|name| scene.start(guarded(seconds(60.0), name)));
    scene.start(replace_all(olds));
    assert_eq!(scene.take(), "~a@0 +x@0 ~b@0 +y@0 ~c@0 +z@0");
    scene.scheduler.notify(BELL);
    assert_eq!(scene.run(1), "x@1 ~x@1 y@1 ~y@1 z@1 ~z@1 done@1");
}

#[test]
fn a_wait_for_a_signal_hears_the_clean_up_of_one_that_it_has_cancelled() {
    #[co::coroutine]
    fn ringer(#[world] _: &mut Log, #[cx] cx: &mut Cx<Log>) {
        defer! { cx.notify(BELL); }
        yield_!(60.0);
    }
    #[co::coroutine]
    fn stopper(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, old: TaskHandle) {
        cx.cancel(old);
        let heard = yield_!(timeout(1.0, BELL));
        log.note(cx, heard.is_some());
    }
    let mut scene = Scene::new();
    let old = scene.start(ringer());
    scene.start(stopper(old));
    assert_eq!(scene.run(1), "true@1");
}

#[co::coroutine]
#[derive(Clone)]
fn outro(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
    yield_!();
    log.note(
        cx,
        format_args!("{:?} of {:?}", cx.point(), cx.owner().map(Owner::id)),
    );
}

#[co::coroutine]
#[derive(Clone)]
fn intro(#[world] _: &mut Log, #[cx] cx: &mut Cx<Log>, wait: Wait) {
    defer! { cx.spawn(outro()); }
    yield_!(wait);
}

#[test]
fn what_clean_up_spawns_gets_the_point_of_its_script_and_an_owner_that_is_still_there() {
    let late = seconds(60.0).at(ResumePoint::LateUpdate);
    let (cancel, remove) = (Scheduler::cancel_owner, Scheduler::remove_owner);
    type End = fn(&mut Scheduler<Log>, Owner) -> usize;
    let ends: [(End, _); 2] = [(cancel, "Some(1)"), (remove, "None")];
    for (end, owner) in ends {
        let mut scene = Scene::new();
        scene.start_with(OWNED, intro(late));
        end(&mut scene.scheduler, HERO);
        scene
            .scheduler
            .restore(&scene.scheduler.snapshot().unwrap());
        assert_eq!(scene.run(3), format!("LateUpdate of {owner}@2"));
    }
}

#[test]
fn what_clean_up_spawns_outlives_an_owner_that_the_check_finds_dead() {
    for wait in [next_tick(), seconds(60.0)] {
        let mut scene = Scene::new();
        let handle = scene.start_with(OWNED, intro(wait));
        scene.scheduler.set_owner_check(|_, _| false);
        if wait != next_tick() {
            scene.scheduler.cancel(handle);
        }
        assert!(scene.run(4).starts_with("Update of None"));
    }
}

#[test]
fn a_spawn_can_ask_for_no_owner() {
    let mut scene = Scene::new();
    let spawn = |cx: &mut Cx<Log>| _ = cx.spawn_with(SpawnOptions::new().unowned(), outro());
    scene.start_with(OWNED, then(next_tick(), spawn));
    assert_eq!(scene.run(3), "Update of None@3");
}

/// Resumes a machine in each tick, whatever that waits for.
struct Crank<C>(C);

impl<C: Coroutine<Log>> Instruction<Log> for Crank<C> {
    type Output = ();

    fn start(&mut self, log: &mut Log, cx: &mut Cx<Log>) {
        log.note(cx, "+crank");
    }

    fn poll(&mut self, log: &mut Log, cx: &mut Cx<Log>) -> Poll<()> {
        _ = self.0.resume(log, cx);
        Poll::Pending
    }
}

#[co::coroutine]
fn swap_for_chore(#[world] _: &mut Log, #[cx] cx: &mut Cx<Log>, old: TaskHandle) {
    cx.cancel(old);
    yield_!(chore("new"));
}

#[test]
fn a_machine_that_an_instruction_resumes_is_not_interrupted() {
    #[co::coroutine]
    fn operator(#[world] _: &mut Log, old: TaskHandle) {
        yield_!(Crank(swap_for_chore(old)));
    }
    let mut scene = Scene::new();
    let old = scene.start(shield("old"));
    scene.start(operator(old));
    assert_eq!(scene.run(2), "+old@0 +crank@0 +new@1 ~old@1 Update@2");
}

#[test]
fn a_machine_that_a_script_resumes_leaves_that_its_own_wait() {
    #[co::coroutine]
    fn operator(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, old: TaskHandle) {
        _ = replace(old, "new").resume(log, cx);
        yield_!(ticks(3));
        log.note(cx, "on");
    }
    let mut scene = Scene::new();
    let old = scene.start(shield("old"));
    scene.start(operator(old));
    assert_eq!(scene.run(3), "+old@0 +new@0 ~old@0 on@3");
}

#[test]
fn the_cancelled_clean_up_first_inside_a_wrapper_that_passes_waits_on() {
    struct Wrapper<C>(C);

    impl<C: Coroutine<Log>> Coroutine<Log> for Wrapper<C> {
        type Output = C::Output;

        fn resume(&mut self, log: &mut Log, cx: &mut Cx<Log>) -> Step<Wait, C::Output> {
            self.0.resume(log, cx)
        }
    }
    let mut scene = Scene::new();
    let old = scene.start(shield("old"));
    scene.start(Wrapper(swap_for_chore(old).boxed()));
    assert_eq!(scene.take(), "+old@0 ~old@0 +new@0");
}
