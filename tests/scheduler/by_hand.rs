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

#[test]
fn two_joins_side_by_side_both_go_on() {
    for passes_a_wait_on in [false, true] {
        let log = log_of(|| {
            let (mut one, mut other) = (Driven::new(pair('a', 'b')), Driven::new(pair('c', 'd')));
            move |log, cx| {
                let wait = one.resume(log, cx).or(other.resume(log, cx))?;
                Some(if passes_a_wait_on { wait } else { next_tick() })
            }
        });
        assert_eq!(log, "a@1 b@1 c@1 d@1 a@2 b@2 c@2 d@2");
    }
}

#[test]
fn the_wait_that_is_passed_on_keeps_its_timers() {
    let log = log_of(|| {
        let (mut one, mut other) = (Driven::new(slow()), Driven::new(pair('a', 'b')));
        move |log, cx| one.resume(log, cx).or(other.resume(log, cx))
    });
    assert_eq!(log, "two@2 a@2 b@2 four@4 a@4 b@4");
}

#[test]
fn a_join_that_is_resumed_twice_in_a_turn_goes_on_twice() {
    let log = log_of(|| {
        let mut join = Driven::new(pair('a', 'b'));
        move |log, cx| join.resume(log, cx).and(join.resume(log, cx))
    });
    assert_eq!(log, "a@0 b@0 a@1 b@1");
}

#[test]
fn repeating_an_old_wait_of_a_join_gives_one_turn_a_frame() {
    let log = log_of(|| {
        let (mut join, mut last) = (Driven::new(pair('a', 'b')), None);
        move |log, cx| {
            match cx.frame() {
                2 | 3 => log.note(cx, "stunned"),
                _ => last = join.resume(log, cx),
            }
            last
        }
    });
    assert_eq!(log, "a@1 b@1 stunned@2 stunned@3 a@4 b@4");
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
