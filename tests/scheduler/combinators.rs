use ResumePoint::{FixedStep, LateUpdate, Update};
use coroutine_core::prelude::*;

use crate::scene::*;

/// Starts a coroutine that yields the expression and logs what it evaluates to.
macro_rules! start_yielding {
    ($scene:ident, $operand:expr) => {{
        #[co::coroutine]
        fn script(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
            let output = yield_!($operand);
            log.note(cx, format_args!("{output:?}"));
        }
        $scene.start(script())
    }};
}

#[test]
fn parts_due_in_one_drain_run_in_argument_order_at_the_place_of_the_yield() {
    let mut scene = Scene::new();
    scene.start(after(ticks(2), "ahead"));
    start_yielding!(
        scene,
        race((after(ticks(9), "never"), ticker("a"), ticker("b")))
    );
    scene.start(after(ticks(2), "behind"));
    assert_eq!(scene.run(2), "a@1 b@1 ahead@2 a@2 b@2 behind@2");
}

#[test]
fn a_second_combinator_goes_to_the_back() {
    #[co::coroutine]
    fn twice(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        for _ in 0..2 {
            yield_!(join((next_tick(), 0.1)));
            log.note(cx, "joined");
        }
    }
    let mut scene = Scene::new();
    scene.start(twice());
    scene.start(after(ticks(2), "sleeper"));
    assert_eq!(scene.run(2), "joined@1 sleeper@2 joined@2");
}

#[test]
fn nested_losers_clean_up_in_argument_order_before_the_coroutine_goes_on() {
    let mut scene = Scene::new();
    start_yielding!(
        scene,
        race((
            join((
                guarded(bell(), "a"),
                guarded(next_tick(), "b"),
                guarded(bell(), "c")
            )),
            guarded(ticks(2), "winner"),
            timeout(9.0, guarded(ticks(2), "tied")),
        ))
    );
    assert_eq!(
        scene.run(3),
        "b@1 ~b@1 winner@2 ~winner@2 ~a@2 ~c@2 ~tied@2 Second(())@2"
    );
}

#[test]
fn a_loser_stops_waiting_before_the_coroutine_goes_on() {
    #[co::coroutine]
    fn racer(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        yield_!(race((BELL, next_tick(), BELL)));
        let woken = cx.notify(BELL);
        log.note(cx, woken);
        yield_!(ticks(3));
        log.note(cx, "rested");
    }
    let mut scene = Scene::new();
    scene.start(racer());
    assert_eq!(scene.run(5), "0@1 rested@4");
}

#[test]
fn a_part_can_wake_its_siblings_but_only_for_a_later_drain() {
    let mut scene = Scene::new();
    start_yielding!(
        scene,
        join((
            after(bell(), "before"),
            then(next_tick(), |cx| assert_eq!(cx.notify(BELL), 1)),
            after(bell(), "behind"),
        ))
    );
    assert_eq!(scene.run(3), "before@2 behind@2 ((), (), ())@2");
}

#[test]
fn each_handle_in_a_join_hears_its_own_news() {
    #[co::coroutine]
    fn boss(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
        let quick = cx.spawn(after(next_tick(), "quick"));
        let doomed = cx.spawn(after(bell(), "never"));
        cx.spawn(then(ticks(3), move |cx| assert!(cx.cancel(doomed))));
        let news = yield_!(join((doomed.at(LateUpdate), TaskHandle::default(), quick)));
        log.note(cx, format_args!("{news:?}"));
    }
    let mut scene = Scene::new();
    scene.start(boss());
    assert_eq!(scene.run(5), "quick@2 (Cancelled, Unknown, Completed)@4");
}

#[test]
fn a_combinator_whose_parts_all_sleep_is_not_visited() {
    struct Counted<C>(C);
    impl<C: Coroutine<Log, Output = ()>> Coroutine<Log> for Counted<C> {
        type Output = ();
        fn resume(&mut self, log: &mut Log, cx: &mut Cx<Log>) -> Step<Wait, ()> {
            log.note(cx, "visit");
            self.0.resume(log, cx)
        }
    }
    #[co::coroutine]
    fn sleepy(#[world] _: &mut Log) {
        yield_!(join((0.5, race((BELL, ticks(8).at(FixedStep))))));
    }
    let mut scene = Scene::new();
    start_yielding!(scene, race((Counted(sleepy()), until!(false))));
    scene.start(Counted(sleepy()));
    let waiting = [Update, FixedStep, LateUpdate].map(|at| scene.scheduler.waiting_count(at));
    assert_eq!(waiting, [2, 2, 0]);
    assert_eq!(
        scene.run(9),
        "visit@0 visit@0 visit@5 visit@5 visit@8 First(())@8 visit@8"
    );
}

#[test]
fn lists_keep_argument_order_and_an_empty_join_costs_nothing() {
    #[co::coroutine]
    fn count(#[world] _: &mut Log, frames: u32) -> u32 {
        yield_!(ticks(frames));
        frames
    }
    let mut scene = Scene::new();
    start_yielding!(scene, join_all((0..0).map(count)));
    start_yielding!(scene, join_all([3, 1, 4, 2].map(count)));
    start_yielding!(scene, race_all([5, 2, 2, 3].map(count)));
    assert_eq!(scene.run(5), "[]@0 (1, 2)@2 [3, 1, 4, 2]@4");
}

#[test]
#[should_panic(expected = "an empty race")]
fn an_empty_race_panics() {
    let mut scene = Scene::new();
    start_yielding!(scene, race_all(Vec::<Wait>::new()));
}

#[test]
fn an_instruction_that_never_began_is_not_cancelled() {
    struct Noisy(&'static str);
    impl Instruction<Log> for Noisy {
        type Output = ();
        fn poll(&mut self, _: &mut Log, _: &mut Cx<Log>) -> std::task::Poll<()> {
            std::task::Poll::Pending
        }
        fn cancel(&mut self, log: &mut Log, cx: &mut Cx<Log>) {
            log.note(cx, self.0);
        }
    }
    let mut scene = Scene::new();
    start_yielding!(
        scene,
        race((
            Noisy("begun").at(LateUpdate),
            join_all([0.0; 0]),
            Noisy("never")
        ))
    );
    assert_eq!(scene.take(), "begun@0 Second([])@0");
}

#[test]
fn recursion_goes_through_a_box() {
    #[co::coroutine]
    #[derive(Clone)]
    fn leaves(#[world] _: &mut Log, depth: u32) -> u32 {
        if depth == 0 {
            return 1;
        }
        yield_!();
        let halves = (
            leaves(depth - 1).boxed_clone(),
            leaves(depth - 1).boxed_clone(),
        );
        let (left, right) = yield_!(join(halves));
        left + right
    }
    let mut scene = Scene::new();
    start_yielding!(scene, leaves(5).boxed());
    assert_eq!(scene.run(6), "32@5");
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn errands(#[world] _: &mut ()) -> u32 {
    let (_, (index, ())) = yield_!(join((next_tick(), race_all([ticks(3), ticks(2)]))));
    index as u32
}

fn reread<T: serde::de::DeserializeOwned>(_like: &T, json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json)
}

#[test]
fn a_saved_combinator_that_makes_no_sense_is_refused_or_harmless() {
    let (mut machine, mut cx) = (errands(), Cx::detached());
    assert!(!machine.resume(&mut (), &mut cx).is_complete());
    let json = serde_json::to_string(&machine).unwrap();
    for stage in [r#""Over""#, r#"{"Waiting":0}"#] {
        assert!(reread(&machine, &json.replacen(r#"{"Waiting":1}"#, stage, 1)).is_err());
    }
    for stage in [r#""Fresh""#, r#"{"Waiting":4294967295}"#] {
        let edited = reread(&machine, &json.replace(r#"{"Waiting":1}"#, stage)).unwrap();
        #[co::coroutine]
        fn finish(#[world] _: &mut (), script: impl Coroutine<(), Output = u32> + Send) {
            assert!(yield_!(script) < 2);
        }
        let mut scheduler = Scheduler::new();
        scheduler.spawn(finish(edited));
        for _ in 0..5 {
            scheduler.run_frame(FRAME, &mut ());
        }
        assert_eq!(scheduler.running_count(), 0);
    }
}

#[test]
fn a_boxed_instruction_hears_all_that_a_plain_one_does() {
    struct Endless;
    impl Instruction<Log> for Endless {
        type Output = ();

        fn poll(&mut self, log: &mut Log, cx: &mut Cx<Log>) -> std::task::Poll<()> {
            log.note(cx, "poll");
            std::task::Poll::Pending
        }

        fn start(&mut self, log: &mut Log, cx: &mut Cx<Log>) {
            log.note(cx, "start");
        }

        fn cancel(&mut self, log: &mut Log, cx: &mut Cx<Log>) {
            log.note(cx, "cancel");
        }
    }
    #[co::coroutine]
    fn obey(#[world] _: &mut Log, order: Box<dyn Instruction<Log, Output = ()> + Send>) {
        yield_!(race((order.at(ResumePoint::Update), next_tick())));
    }
    let mut scene = Scene::new();
    scene.scheduler.spawn(obey(Box::new(Endless)));
    assert_eq!(scene.run(3), "start@1 poll@2 cancel@2");
}
