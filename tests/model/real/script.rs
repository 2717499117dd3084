//! The coroutines that interpret a script on the real scheduler.

use std::task::Poll;

use coroutine_core::prelude::*;

use super::erased::{Nested, NestedScript};
use super::futures::Futures;
use super::game::{Game, blame};
use crate::scene::{At, Await, Chore, Flag, Length, Line, Timer};
use crate::world::{Outcome, Progress, What};

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn script(#[world] game: &mut Game, #[cx] cx: &mut Cx<Game>, id: usize) -> Result<(), String> {
    game.note(cx, What::Enter(id));
    defer! {
        let on_exit = game.world.scripts[id].on_exit;
        game.perform(cx, What::Exit(id), on_exit);
    }
    let (period, at) = game.world.scripts[id].beat;
    let mut beat = match period {
        Length::Plain(span) => every(span.seconds()),
        Length::Of(timer) => every(wait(timer)),
    };
    if let Some(point) = at {
        beat = beat.at(point);
    }
    for _ in 0..game.world.scripts[id].rounds {
        for line in 0..game.world.scripts[id].lines.len() {
            let awaited = match game.world.scripts[id].lines[line].clone() {
                Line::Do(action) => {
                    game.act(cx, action);
                    continue;
                }
                Line::Fail => return Err(blame(game.world.name(cx.handle()))),
                Line::Yield(awaited) => awaited,
            };
            let outcome = match Lending::of(awaited) {
                Lending::No(Await::Timer(timer)) => {
                    yield_!(wait(timer));
                    Outcome::Done
                }
                Lending::No(other) => yield_!(wait_for(other)),
                Lending::Alone => Outcome::Beats(yield_!(&mut beat)),
                Lending::Join(other) => {
                    let (beats, other) = yield_!(join((&mut beat, Nested::new(other))));
                    Outcome::All(vec![Outcome::Beats(beats), other])
                }
                Lending::Race(other) => match yield_!(race((&mut beat, Nested::new(other)))) {
                    Either::First(beats) => Outcome::won(0, Outcome::Beats(beats)),
                    Either::Second(other) => Outcome::won(1, other),
                },
            };
            game.note(cx, What::Resumed(outcome));
        }
    }
    Ok(())
}

/// How a line uses the script's beat.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
enum Lending {
    No(Await),
    Alone,
    Join(Await),
    Race(Await),
}

impl Lending {
    fn of(awaited: Await) -> Self {
        match &awaited {
            Await::Beat => Self::Alone,
            Await::Join(parts) if matches!(parts[..], [Await::Beat, _]) => {
                Self::Join(parts[1].clone())
            }
            Await::Race(parts) if matches!(parts[..], [Await::Beat, _]) => {
                Self::Race(parts[1].clone())
            }
            _ => Self::No(awaited),
        }
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
pub fn wait_for(#[world] game: &mut Game, #[cx] cx: &mut Cx<Game>, awaited: Await) -> Outcome {
    if let Some(futures) = Futures::of(&awaited) {
        return yield_!(futures);
    }
    match awaited {
        Await::Future(..) => unreachable!("it was yielded above"),
        Await::Timer(timer) => yield_!(wait(timer)),
        Await::Beat => unreachable!("only a script has a beat"),
        Await::Flag(flag, None) => wait_until!(game.test(cx, flag)),
        Await::Flag(flag, Some(point)) => yield_!(until!(game.test(cx, flag)).at(point)),
        Await::Tween(Length::Plain(span), None) => {
            yield_!(tween!(span.seconds(), |t| tweened(game, cx, t)))
        }
        Await::Tween(Length::Plain(span), Some(point)) => {
            yield_!(tween!(span.seconds(), |t| tweened(game, cx, t)).at(point));
        }
        Await::Tween(Length::Of(timer), None) => {
            yield_!(tween!(wait(timer), |t| tweened(game, cx, t)))
        }
        Await::Tween(Length::Of(timer), Some(point)) => {
            yield_!(tween!(wait(timer), |t| tweened(game, cx, t)).at(point));
        }
        Await::Instruction(chore, None) => yield_!(chore),
        Await::Instruction(chore, Some(point)) => yield_!(chore.at(point)),
        Await::Signal(signal, None) => yield_!(Signal::new(signal)),
        Await::Signal(signal, Some(point)) => yield_!(Signal::new(signal).at(point)),
        Await::Task(target, at) => {
            let handle = game.world.find(target, cx.handle());
            return Outcome::Ended(match at {
                None => yield_!(handle),
                Some(point) => yield_!(handle.at(point)),
            });
        }
        Await::Script(id, depth) => {
            return match yield_!(relay(NestedScript::new(id), depth)) {
                Ok(()) => Outcome::Done,
                Err(_) => Outcome::ReturnedErr,
            };
        }
        Await::Join(parts) => return Outcome::All(yield_!(join_of(parts))),
        Await::Race(parts) => {
            let (index, outcome) = yield_!(race_of(parts));
            return Outcome::won(index, outcome);
        }
        Await::Timeout(limit, work)
            if matches!(
                *work,
                Await::Flag(..) | Await::Tween(..) | Await::Signal(_, None)
            ) =>
        {
            return timed(yield_!(bare_within(limit, *work)).map(|()| Outcome::Done));
        }
        Await::Timeout(Length::Plain(span), work) => {
            return timed(yield_!(timeout(span.seconds(), Nested::new(*work))));
        }
        Await::Timeout(Length::Of(timer), work) => {
            return timed(yield_!(timeout(wait(timer), Nested::new(*work))));
        }
    }
    Outcome::Done
}

/// The scheduler holds a bare poll or signal and its timer as one wait, where it can.
#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn bare_within(
    #[world] game: &mut Game,
    #[cx] cx: &mut Cx<Game>,
    limit: Length,
    work: Await,
) -> Option<()> {
    let limit = wait(limit.timer());
    match work {
        Await::Flag(flag, None) => yield_!(timeout(limit, until!(game.test(cx, flag)))),
        Await::Flag(flag, Some(point)) => {
            yield_!(timeout(limit, until!(game.test(cx, flag)).at(point)))
        }
        Await::Tween(length, at) => {
            let length = wait(length.timer());
            match at {
                None => yield_!(timeout(limit, tween!(length, |t| tweened(game, cx, t)))),
                Some(point) => {
                    yield_!(timeout(
                        limit,
                        tween!(length, |t| tweened(game, cx, t)).at(point)
                    ))
                }
            }
        }
        Await::Signal(signal, None) => yield_!(timeout(limit, Signal::new(signal))),
        _ => unreachable!("it is no poll and no signal"),
    }
}

#[co::coroutine(name = Relay)]
#[derive(Clone, Serialize, Deserialize)]
fn relay(#[world] _: &mut Game, inner: NestedScript, depth: u8) -> Result<(), String> {
    if depth == 0 {
        return yield_!(inner);
    }
    let deeper: Box<Relay> = Box::new(relay(inner, depth - 1));
    yield_!(deeper)
}

// A part is usually wrapped in a coroutine, which gives all parts one type. The shapes matched
// below are yielded bare, since the combinators start and abandon those by other routes.

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn join_of(#[world] game: &mut Game, #[cx] cx: &mut Cx<Game>, parts: Vec<Await>) -> Vec<Outcome> {
    if let Some(bare) = Bare::of(&parts, game, cx) {
        let Bare {
            handle,
            timer,
            signal,
            chore,
            flag,
        } = bare;
        let last = race((chore, until!(game.test(cx, flag))));
        let (ended, (), (), last) = yield_!(join((handle, timer, signal, last)));
        vec![
            Outcome::Ended(ended),
            Outcome::Done,
            Outcome::Done,
            winner_of(last),
        ]
    } else if let Some(timers) = timers(&parts) {
        vec![Outcome::Done; yield_!(join_all(timers)).len()]
    } else if let Some([a, b, c]) = nest(&parts) {
        let (a, (b, c)) = yield_!(join((a, join((b, c)))));
        vec![a, b, c]
    } else if let Some([a, b]) = nest(&parts) {
        let (a, b) = yield_!(join((a, b)));
        vec![a, b]
    } else {
        yield_!(join_all(parts.into_iter().map(Nested::new)))
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn race_of(
    #[world] game: &mut Game,
    #[cx] cx: &mut Cx<Game>,
    parts: Vec<Await>,
) -> (usize, Outcome) {
    if let Some(bare) = Bare::of(&parts, game, cx) {
        let Bare {
            handle,
            timer,
            signal,
            chore,
            flag,
        } = bare;
        let winner = yield_!(race((
            handle,
            timer,
            signal,
            race((chore, until!(game.test(cx, flag))))
        )));
        match winner {
            Either4::First(ended) => (0, Outcome::Ended(ended)),
            Either4::Second(()) => (1, Outcome::Done),
            Either4::Third(()) => (2, Outcome::Done),
            Either4::Fourth(last) => (3, winner_of(last)),
        }
    } else if let Some(timers) = timers(&parts) {
        (yield_!(race_all(timers)).0, Outcome::Done)
    } else if let Some([a, b, c]) = nest(&parts) {
        match yield_!(race((a, b, c))) {
            Either3::First(outcome) => (0, outcome),
            Either3::Second(outcome) => (1, outcome),
            Either3::Third(outcome) => (2, outcome),
        }
    } else {
        yield_!(race_all(parts.into_iter().map(Nested::new)))
    }
}

/// One part of each kind that is not a coroutine.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Bare {
    handle: TaskHandle,
    timer: Wait,
    signal: Signal,
    chore: Chore,
    flag: Flag,
}

impl Bare {
    fn of(parts: &[Await], game: &Game, cx: &Cx<Game>) -> Option<Self> {
        let (target, timer, signal, chore, flag) = Await::bare_parts(parts)?;
        Some(Self {
            handle: game.world.find(target, cx.handle()),
            timer: wait(timer),
            signal: Signal::new(signal),
            chore,
            flag,
        })
    }
}

/// A timeout is a race, with the timer second.
pub fn timed(outcome: Option<Outcome>) -> Outcome {
    match outcome {
        Some(outcome) => Outcome::won(0, outcome),
        None => Outcome::won(1, Outcome::Done),
    }
}

fn winner_of(race: Either<(), ()>) -> Outcome {
    Outcome::won(matches!(race, Either::Second(())).into(), Outcome::Done)
}

fn timers(parts: &[Await]) -> Option<Vec<Wait>> {
    let as_timer = |part: &Await| match part {
        Await::Timer(timer) => Some(wait(*timer)),
        _ => None,
    };
    parts.iter().map(as_timer).collect()
}

fn nest<const N: usize>(parts: &[Await]) -> Option<[Nested; N]> {
    Some(
        <&[Await; N]>::try_from(parts)
            .ok()?
            .clone()
            .map(Nested::new),
    )
}

pub fn wait(timer: Timer) -> Wait {
    let (wait, at): (Wait, At) = match timer {
        Timer::Ticks(1, at) => (next_tick(), at),
        Timer::Ticks(count, at) => (ticks(count), at),
        Timer::Scaled(span, at) => (seconds(span.seconds()), at),
        Timer::Unscaled(span, at) => (unscaled_seconds(span.seconds()), at),
    };
    at.map_or(wait, |point| wait.at(point))
}

fn tweened(game: &mut Game, cx: &Cx<Game>, t: f32) {
    game.note(cx, What::Tweened(Progress(t)));
}

impl Instruction<Game> for Chore {
    type Output = ();

    fn start(&mut self, game: &mut Game, cx: &mut Cx<Game>) {
        game.perform(cx, What::ChoreStarted, self.on_start);
    }

    fn poll(&mut self, game: &mut Game, cx: &mut Cx<Game>) -> Poll<()> {
        game.perform(cx, What::ChorePolled, self.on_poll);
        self.polls -= 1;
        if self.polls == 0 {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }

    fn cancel(&mut self, game: &mut Game, cx: &mut Cx<Game>) {
        game.perform(cx, What::ChoreCancelled, self.on_cancel);
    }
}
