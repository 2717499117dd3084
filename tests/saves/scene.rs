//! A scene with every kind of wait, combinator and loop, each of them under way at [`busy`].
//!
//! The golden saves hold these scripts' states, so their yields and locals must stay as they are.

use std::collections::VecDeque;
use std::task::Poll;
use std::time::Duration;

use coroutine_core::prelude::*;
use serde::{Deserialize, Serialize};

pub type Log = Vec<String>;

pub const FRAME: Duration = Duration::from_millis(100);

const BELL: Signal = Signal::named("bell");
const EARLY: Signal = Signal::new(1);
const SLOW: Owner = Owner::new(1);
const FROZEN: Owner = Owner::new(2);

fn note(log: &mut Log, cx: &Cx<Log>, text: impl std::fmt::Debug) {
    let (frame, step, point) = (cx.frame(), cx.step(), cx.point());
    log.push(format!("{frame}/{step} {point:?} {} {text:?}", cx.handle()));
}

#[derive(Clone, Serialize, Deserialize)]
struct Countdown(u8);

impl Instruction<Log> for Countdown {
    type Output = u8;

    fn poll(&mut self, _: &mut Log, _: &mut Cx<Log>) -> Poll<u8> {
        self.0 = self.0.saturating_sub(1);
        if self.0 == 0 {
            Poll::Ready(7)
        } else {
            Poll::Pending
        }
    }
}

#[co::generator(yields = u8)]
#[derive(Clone, Serialize, Deserialize)]
fn digits() {
    for digit in 0..4 {
        yield_!(digit);
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn nap(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, length: f32) -> u64 {
    defer! { note(log, cx, ("up", cx.owner(), cx.delta())); }
    yield_!('asleep: length);
    cx.frame()
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn sleeper(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, length: f32) {
    let woke = yield_!(nap(length));
    note(log, cx, woke);
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn watcher(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, other: TaskHandle) {
    let ended = yield_!(other);
    note(log, cx, ended);
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn waits(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, kind: u8) {
    let late = ResumePoint::LateUpdate;
    match kind {
        0 => yield_!(ticks(5)),
        1 => yield_!(0.55),
        2 => yield_!(unscaled_seconds(0.7).at(ResumePoint::FixedStep)),
        3 => yield_!(seconds(0.5).at(ResumePoint::FixedStep)),
        4 => yield_!(ticks(4).at(ResumePoint::EndOfFrame)),
        5 => yield_!(f32::INFINITY),
        6 => yield_!(BELL),
        7 => yield_!(EARLY.at(late)),
        8 => wait_until!(cx.frame() > kind.into()),
        9 => yield_!(until!(cx.frame() > kind.into()).at(late)),
        10 => yield_!(tween!(0.6, |t| note(log, cx, (kind, t)))),
        11 => _ = yield_!(Countdown(6)),
        12 => _ = yield_!(Countdown(6).at(late)),
        _ => {
            let mut beat = every(0.13);
            for _ in 0..4 {
                let beats = yield_!(&mut beat);
                note(log, cx, beats);
            }
        }
    }
    note(log, cx, ("waited", kind));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn combinators(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, kind: u8, other: TaskHandle) {
    let step = ticks(20).at(ResumePoint::FixedStep);
    let outcome = match kind {
        0 => format!("{:?}", yield_!(join((nap(0.1), nap(0.6), step, BELL)))),
        1 => format!("{:?}", yield_!(race((nap(2.0), Countdown(5), other)))),
        2 => format!("{:?}", yield_!(join_all([0.1, 0.7, 0.4].map(nap)))),
        3 => format!("{:?}", yield_!(race_all([0.9, 0.5, 0.7].map(nap)))),
        4 => format!("{:?}", yield_!(timeout(0.5, nap(1.0)))),
        5 => {
            let either = race((0.2, other.at(ResumePoint::EndOfFrame)));
            let both = join((Duration::from_millis(450), until!(cx.frame() > 5)));
            format!("{:?}", yield_!(join((either, timeout(2.0, both)))))
        }
        _ => {
            let mut beat = every(0.15);
            let first = yield_!(join((&mut beat, 0.5)));
            format!("{first:?} {}", yield_!(&mut beat))
        }
    };
    note(log, cx, outcome);
}

/// One coroutine for each form of `for`, with a yield in the loop.
macro_rules! loops {
    ($($name:ident: $list:pat_param = $start:expr => $items:expr;)*) => {
        $(
            #[co::coroutine]
            #[derive(Clone, Serialize, Deserialize)]
            fn $name(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
                let $list = $start;
                for item in $items {
                    note(log, cx, item);
                    yield_!(ticks(2));
                }
            }
        )*

        fn with_loops(registry: Registry<Log>) -> Registry<Log> {
            registry$(.with($name))*
        }

        fn spawn_loops(scheduler: &mut Scheduler<Log>) {
            $(scheduler.spawn($name());)*
        }
    };
}

loops! {
    range: end = 4 => 0..end;
    on_the_last_item: end = u8::MAX => 254..=end;
    inclusive: end = 'd' => 'a'..=end;
    reversed: end = 2 => (-2..end).rev();
    stepped: end = 9 => (0..=end).step_by(3);
    reversed_and_stepped: end = 9 => (0..=end).rev().step_by(3);
    owned_list: list = vec![1, 2, 3, 4] => list;
    owned_array: list = [1, 2, 3, 4] => list.into_iter().enumerate();
    borrowed: list = vec![1, 2, 3, 4] => &list;
    borrowed_mutably: mut list = [1, 2, 3, 4] => list.iter_mut().enumerate();
    borrowed_backwards: list = VecDeque::from([1, 2, 3, 4]) => list.iter().rev().copied();
    generated: source = digits() => source;
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn director(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>, paused: TaskHandle) {
    for _ in 0..5 {
        yield_!();
    }
    cx.unpause(paused);
    cx.unpause_owner(FROZEN);
    cx.set_owner_time_scale(SLOW, 1.7);
    let woken = cx.notify(BELL);
    let spawned = [0.1, 0.2, 0.3].map(|length| cx.spawn(sleeper(length)));
    note(log, cx, (woken, spawned));
    yield_!(0.2);
    let cancelled = cx.cancel_owner(FROZEN);
    note(log, cx, cancelled);
}

/// Holds each kind of value that the format has.
#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn hoarder(#[world] log: &mut Log, #[cx] cx: &mut Cx<Log>) {
    let numbers = (
        u128::MAX,
        i64::MIN,
        -1_i8,
        0.1_f32,
        1e-30_f32,
        0.1 + 0.2,
        f64::NAN,
    );
    let text = (
        'x',
        String::from("é\n"),
        std::ffi::CString::from(c"imp"),
        true,
    );
    let by_name = std::collections::BTreeMap::from([(String::from("$5"), Some(None::<u8>))]);
    let by_number = std::collections::BTreeMap::from([(1, ())]);
    let deep = (0..60).fold(serde_json::json!(1), |inner, _| serde_json::json!([inner]));
    yield_!('hoarding: 0.5);
    note(
        log,
        cx,
        (numbers, text, by_name, by_number, deep.to_string()),
    );
}

pub fn registry() -> Registry<Log> {
    let registry = Registry::new().with(sleeper).with(watcher).with(waits);
    with_loops(registry.with(combinators).with(director).with(hoarder))
}

/// Runs some frames, and returns what was logged in them.
pub fn play(scheduler: &mut Scheduler<Log>, frames: usize) -> Log {
    let mut log = Log::new();
    for _ in 0..frames {
        scheduler.run_frame(FRAME, &mut log);
    }
    log
}

/// The scene a few frames in, with news, spawns and clean-ups pending.
pub fn busy() -> Scheduler<Log> {
    let mut scheduler = Scheduler::new();
    scheduler.set_fixed_step(Duration::from_millis(35));
    scheduler.set_max_steps_per_frame(5);
    let owned_by = |owner| SpawnOptions::new().owner(owner);
    let [_, _, paused, doomed] =
        [0.0, 0.1, 0.4, 9.0].map(|length| scheduler.spawn(sleeper(length)));
    let slow = scheduler.spawn_with(owned_by(SLOW), sleeper(0.6));
    let slow_and_doomed = scheduler.spawn_with(owned_by(SLOW), sleeper(9.0));
    for length in [8.0, 0.3, 7.0] {
        scheduler.spawn_with(owned_by(FROZEN), sleeper(length));
    }
    scheduler.spawn(watcher(slow));
    scheduler.spawn(watcher(doomed));
    for kind in 0..14 {
        scheduler.spawn(waits(kind));
    }
    for kind in 0..7 {
        scheduler.spawn(combinators(kind, slow));
    }
    scheduler.spawn_with(owned_by(SLOW), combinators(0, slow));
    scheduler.spawn(director(paused));
    scheduler.spawn(hoarder());
    spawn_loops(&mut scheduler);

    play(&mut scheduler, 2);
    scheduler.pause(paused);
    scheduler.pause_owner(FROZEN);
    scheduler.set_owner_time_scale(SLOW, 0.3);
    scheduler.set_owner_time_scale(Owner::new(u64::MAX), 2.0);
    play(&mut scheduler, 1);
    scheduler.set_time_scale(0.9);
    scheduler.notify(EARLY);
    scheduler.cancel(slow_and_doomed);
    scheduler.cancel(doomed);
    scheduler.spawn_with(SpawnOptions::new().at(ResumePoint::FixedStep), sleeper(0.2));
    scheduler
}
