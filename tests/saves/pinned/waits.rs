//! Scripts that hold each of the runtime's types, both before it is yielded and under way.

use std::task::Poll;
use std::time::Duration;

use coroutine_core::prelude::*;
use serde::{Deserialize, Serialize};

use super::script::{World, scripts};

use ResumePoint::{EndOfFrame, FixedStep, LateUpdate, Update};

/// The scenes ring it in every fourth frame.
pub const BELL: Signal = Signal::named("bell");

scripts! {
    plain_values(),
    held_waits(),
    beats(),
    lent_beats(),
    tweens(3),
    conditions(2),
    instructions(),
    joins(),
    races(),
    lists(),
    timeouts(),
    not_begun(2),
    by_hand(),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Countdown(pub u8);

impl Instruction<World> for Countdown {
    type Output = u64;

    fn start(&mut self, world: &mut World, cx: &mut Cx<World>) {
        world.note_at(cx, ("countdown starts", self.0));
    }

    fn poll(&mut self, world: &mut World, _: &mut Cx<World>) -> Poll<u64> {
        self.0 -= 1;
        match self.0 {
            0 => Poll::Ready(world.tick),
            _ => Poll::Pending,
        }
    }

    fn cancel(&mut self, world: &mut World, cx: &mut Cx<World>) {
        world.note_at(cx, ("countdown cancelled", self.0));
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn nap(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, length: u32) -> u32 {
    defer! { world.note_at(cx, ("up", length)); }
    for _ in 0..length {
        yield_!();
    }
    length
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn plain_values(#[world] world: &mut World) {
    let points = [Update, LateUpdate, FixedStep, EndOfFrame];
    let endings = [
        Ended::Completed,
        Ended::Cancelled,
        Ended::Failed,
        Ended::Unknown,
    ];
    let of_two = [Either::First(1), Either::Second(2)];
    let of_three = [Either3::First(1), Either3::Second(2), Either3::Third(3)];
    let of_four = [
        Either4::First(1),
        Either4::Second(2),
        Either4::Third(3),
        Either4::Fourth(4),
    ];
    let (owner, signal) = (Owner::new(7), BELL);
    yield_!();
    world.note((points, endings, of_two, of_three, of_four));
    world.note((owner.id(), signal.id()));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn held_waits(#[world] world: &mut World, #[cx] cx: &mut Cx<World>) {
    let (nobody, nobody_late) = (TaskHandle::default(), TaskHandle::default().at(LateUpdate));
    let (first, second) = (yield_!(nobody), yield_!(nobody_late));
    world.note_at(cx, (first, second));
    let waits = [
        next_tick(),
        ticks(2).at(EndOfFrame),
        seconds(0.15).at(FixedStep),
        unscaled_seconds(0.15),
        BELL.at(Update),
    ];
    for wait in waits {
        yield_!(wait);
        world.note_at(cx, "held wait");
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn beats(#[world] world: &mut World, #[cx] cx: &mut Cx<World>) {
    let (mut beat, mut stepped) = (every(0.07), every(0.0).at(FixedStep));
    let owned = yield_!(every(0.15).at(LateUpdate));
    let lent = (
        yield_!(&mut beat),
        yield_!(&mut stepped),
        yield_!((&mut beat).at(EndOfFrame)),
    );
    let last = yield_!(&mut beat);
    world.note_at(cx, ("beats", owned, lent, last));
}

/// The part that has ended keeps its beat, to give it back.
#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn lent_beats(#[world] world: &mut World, #[cx] cx: &mut Cx<World>) {
    let (mut quick, mut slow) = (every(0.04), every(0.45));
    let joined = yield_!(race((
        join((&mut quick, nap(3))),
        join((&mut slow, nap(4)))
    )));
    let after = (yield_!(&mut quick), yield_!(&mut slow));
    world.note_at(cx, ("lent beats", joined, after));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn tweens(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, to: u8) {
    let label = String::from("tween");
    yield_!(tween!(0.25, |t| world.note((&label, f32::from(to) * t))));
    yield_!(tween!(0.1, |t| world.note_at(cx, t)).at(FixedStep));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn conditions(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, gap: u64) {
    let began = world.tick;
    yield_!(until!(world.tick >= gap + began));
    yield_!(until!(world.tick > 1).at(LateUpdate));
    wait_while!('waiting_out: world.tick < began + 3 * gap);
    world.note_at(cx, ("conditions", began));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn instructions(#[world] world: &mut World, #[cx] cx: &mut Cx<World>) {
    let bare = yield_!(Countdown(2));
    let placed = yield_!(Countdown(1).at(LateUpdate));
    let parts = yield_!(race((Box::new(Countdown(2)), Countdown(4).at(EndOfFrame))));
    world.note_at(cx, ("instructions", bare, placed, parts));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn joins(#[world] world: &mut World, #[cx] cx: &mut Cx<World>) {
    let (nobody, length) = (TaskHandle::default(), Duration::from_millis(250));
    let (late, step) = (nobody.at(LateUpdate), ticks(5).at(FixedStep));
    let all = yield_!(join((
        nap(1),
        0.15_f32,
        0.35,
        length,
        step,
        BELL,
        nobody,
        late
    )));
    world.note_at(cx, ("joins", all));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn races(#[world] world: &mut World, #[cx] cx: &mut Cx<World>) {
    let inner = race((9.0, nap(2), Countdown(9)));
    let won = yield_!(race((
        nap(9),
        join((inner, ticks(3))),
        until!(world.tick > 99),
        Signal::new(5)
    )));
    world.note_at(cx, ("races", won));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn lists(#[world] world: &mut World, #[cx] cx: &mut Cx<World>) {
    let all = yield_!(join_all([1, 2, 0].map(nap)));
    let won = yield_!(race_all([3, 2].map(nap)));
    world.note_at(cx, ("lists", all, won));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn timeouts(#[world] world: &mut World, #[cx] cx: &mut Cx<World>) {
    let met = yield_!(timeout(5.0, nap(1)));
    let missed = yield_!(timeout(0.25, tween!(1.0, |t| world.note(("cut short", t)))));
    world.note_at(cx, ("timeouts", met, missed));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn not_begun(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, gap: u64) {
    let fade = tween!(0.1, |t| world.note((gap, t))).at(LateUpdate);
    let polled = race((until!(world.tick > gap), Countdown(3).at(LateUpdate)));
    let listed = join((join_all([nap(1)]), race_all([ticks(1)])));
    let limited = timeout(0.5, every(0.1));
    yield_!();
    let all = yield_!(join((fade, polled, listed, limited)));
    world.note_at(cx, ("not begun", all));
}

#[derive(Clone, Serialize, Deserialize)]
struct Blinker {
    left: u8,
}

impl Coroutine<World> for Blinker {
    type Output = ();

    fn resume(&mut self, world: &mut World, _: &mut Cx<World>) -> Step<Wait, ()> {
        world.note(("blink", self.left));
        self.left -= 1;
        match self.left {
            0 => Step::Complete(()),
            _ => Step::Yielded(next_tick()),
        }
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn by_hand(#[world] _: &mut World) {
    yield_!(Blinker { left: 3 });
}
