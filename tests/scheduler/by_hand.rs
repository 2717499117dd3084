//! Coroutines written by hand, which drive machines in ways that the macro never would.

use std::panic::{AssertUnwindSafe, catch_unwind};

use coroutine_core::__private::testing::check_invariants;
use coroutine_core::prelude::*;

use crate::scene::*;

struct ByHand<F>(F);

impl<F: FnMut(&mut Log, &mut Cx<Log>) -> Option<Wait>> Coroutine<Log> for ByHand<F> {
    type Output = ();

    fn resume(&mut self, log: &mut Log, cx: &mut Cx<Log>) -> Step<Wait, ()> {
        self.0(log, cx).map_or(Step::Complete(()), Step::Yielded)
    }
}

/// A machine that may be resumed after its end.
struct Driven(Option<BoxedCoroutine<'static, Log>>);

impl Driven {
    fn new(script: impl Coroutine<Log, Output = ()> + Send + 'static) -> Self {
        Self(Some(script.boxed()))
    }

    fn resume(&mut self, log: &mut Log, cx: &mut Cx<Log>) -> Option<Wait> {
        let wait = self.0.as_mut()?.resume(log, cx).yielded();
        self.0.take_if(|_| wait.is_none());
        wait
    }
}

/// The log, which is the same for a spawned coroutine and for a part of a combinator.
fn log_of<F>(make: impl Fn() -> F) -> String
where
    F: FnMut(&mut Log, &mut Cx<Log>) -> Option<Wait> + Send + 'static,
{
    #[co::coroutine]
    fn in_a_join(#[world] _: &mut Log, part: BoxedCoroutine<'static, Log>) {
        yield_!(join((next_tick(), part)));
    }
    let play = |script: BoxedCoroutine<'static, Log>| {
        let mut scene = Scene::new();
        scene.start(script);
        for _ in 0..8 {
            scene.scheduler.run_frame(FRAME, &mut scene.log);
            check_invariants(&scene.scheduler);
        }
        assert_eq!(scene.scheduler.running_count(), 0);
        scene.take()
    };
    let alone = play(ByHand(make()).boxed());
    assert_eq!(alone, play(in_a_join(ByHand(make()).boxed()).boxed()));
    alone
}

#[co::coroutine]
fn steps(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, name: char) {
    for _ in 0..2 {
        yield_!();
        log.note(cx, name);
    }
}

#[co::coroutine]
fn pair(#[world] _: &mut Log, first: char, second: char) {
    yield_!(join((steps(first), steps(second))));
}

#[co::coroutine]
fn slow(#[world] _: &mut Log) {
    yield_!(join((after(ticks(2), "two"), after(ticks(4), "four"))));
}

/// The message of the fault that ends the script.
fn fault_of(script: impl FnMut(&mut Log, &mut Cx<Log>) -> Option<Wait> + Send + 'static) -> String {
    let mut scene = Scene::new();
    scene.scheduler.spawn(ByHand(script));
    let payload = catch_unwind(AssertUnwindSafe(|| scene.run(4))).unwrap_err();
    check_invariants(&scene.scheduler);
    assert_eq!(scene.scheduler.running_count(), 0);
    *payload.downcast().unwrap()
}

#[test]
fn two_combinators_in_one_turn_are_told_to_use_a_join() {
    let (mut one, mut other) = (Driven::new(pair('a', 'b')), Driven::new(pair('c', 'd')));
    let fault = fault_of(move |log, cx| one.resume(log, cx).or(other.resume(log, cx)));
    assert!(
        fault.contains("two combinators in one turn: nest a `join`"),
        "{fault}"
    );
}

#[test]
fn an_old_wait_of_a_combinator_is_refused() {
    let (mut join, mut last) = (Driven::new(slow()), None);
    let fault = fault_of(move |log, cx| {
        if cx.frame() != 3 {
            last = join.resume(log, cx);
        }
        last
    });
    assert!(fault.contains("did not resume in this turn"), "{fault}");
}

#[test]
fn a_combinator_that_is_cancelled_makes_way_for_another_in_the_same_turn() {
    let log = log_of(|| {
        let mut script = Driven::new(pair('a', 'b'));
        move |log, cx| {
            let wait = script.resume(log, cx);
            if cx.frame() != 1 {
                return wait;
            }
            script.0.as_mut()?.cancel(log, cx);
            script = Driven::new(slow());
            script.resume(log, cx)
        }
    });
    assert_eq!(log, "a@1 b@1 two@3 four@5");
}

#[test]
fn a_fallback_runs_after_a_panic_in_a_race_has_been_caught() {
    #[co::coroutine]
    fn doomed(#[world] _: &mut Log) {
        yield_!(race((then(next_tick(), |_| panic!("caught")), 100.0)));
    }
    let log = log_of(|| {
        let mut script = Driven::new(doomed());
        move |log, cx| {
            catch_unwind(AssertUnwindSafe(|| script.resume(log, cx))).unwrap_or_else(|_| {
                script = Driven::new(slow());
                script.resume(log, cx)
            })
        }
    });
    assert_eq!(log, "two@3 four@5");
}

#[co::coroutine]
fn in_vain(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
    yield_!(timeout(ticks(5), until!(cx.frame() > 99)));
    log.note(cx, "late");
}

#[test]
fn a_timeout_keeps_its_deadline_when_another_machine_is_resumed_before_it() {
    let log = log_of(|| {
        let (mut script, mut aside) = (Driven::new(in_vain()), Driven::new(steps('a')));
        move |log, cx| {
            if cx.frame() >= 2 {
                aside.resume(log, cx);
            }
            script.resume(log, cx)
        }
    });
    assert_eq!(log, "a@3 a@4 late@5");
}

#[test]
fn a_timeout_that_is_cancelled_leaves_no_timer_behind() {
    #[co::coroutine]
    fn idle(#[world] _: &mut Log, #[cx] cx: &mut Cx<Log>) {
        wait_until!(cx.frame() > 99);
    }
    let (mut script, mut other) = (Driven::new(in_vain()), Driven::new(idle()));
    let mut scene = Scene::new();
    scene.start(ByHand(move |log: &mut Log, cx: &mut Cx<Log>| {
        if cx.frame() == 2 {
            script.0.take()?.cancel(log, cx);
        }
        script.resume(log, cx).or(other.resume(log, cx))
    }));
    scene.run(2);
    let waits = scene.scheduler.tasks().next().unwrap().waits;
    assert_eq!(waits.len(), 1, "{waits:?}");
}
