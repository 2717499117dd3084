//! The interpreter's futures, behind a type that fails to be saved only while it holds one.

use std::sync::Mutex;

use coroutine_core::FutureWait;
use coroutine_core::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::game::Game;
use super::script::{timed, wait};
use crate::scene::{At, Await, Length, Promise};
use crate::world::Outcome;

pub const UNSAVABLE: &str = "a future cannot be saved";

/// The lock is never contended: it makes the machine `Sync`, as a snapshot needs.
pub struct Futures(Mutex<BoxedCoroutine<'static, Game, Outcome>>);

impl Futures {
    /// For a future, or a combinator whose parts are all futures, which are then yielded bare.
    pub fn of(awaited: &Await) -> Option<Self> {
        let machine = match awaited {
            Await::Future(promise, at) => one((*promise, *at)).boxed(),
            Await::Join(parts) => all(promises(parts)?).boxed(),
            Await::Race(parts) => first(promises(parts)?).boxed(),
            Await::Timeout(limit, work) => in_time(*limit, promise(work)?).boxed(),
            _ => return None,
        };
        Some(Self(Mutex::new(machine)))
    }
}

type Part = (Promise, At);

fn promise(awaited: &Await) -> Option<Part> {
    match awaited {
        Await::Future(promise, at) => Some((*promise, *at)),
        _ => None,
    }
}

fn promises(parts: &[Await]) -> Option<Vec<Part>> {
    parts.first()?;
    parts.iter().map(promise).collect()
}

fn wait_on(game: &Game, (promise, at): Part) -> FutureWait<impl Future<Output = u32> + use<>> {
    let wait = future(game.world.post.future(promise));
    match at {
        Some(point) => wait.at(point),
        None => wait,
    }
}

#[co::coroutine]
fn one(#[world] game: &mut Game, part: Part) -> Outcome {
    Outcome::Received(yield_!(wait_on(game, part)))
}

#[co::coroutine]
fn all(#[world] game: &mut Game, parts: Vec<Part>) -> Outcome {
    let outputs = yield_!(join_all(parts.into_iter().map(|part| wait_on(game, part))));
    Outcome::All(outputs.into_iter().map(Outcome::Received).collect())
}

#[co::coroutine]
fn first(#[world] game: &mut Game, parts: Vec<Part>) -> Outcome {
    let (index, output) = yield_!(race_all(parts.into_iter().map(|part| wait_on(game, part))));
    Outcome::won(index, Outcome::Received(output))
}

#[co::coroutine]
fn in_time(#[world] game: &mut Game, limit: Length, part: Part) -> Outcome {
    let output = yield_!(timeout(wait(limit.timer()), wait_on(game, part)));
    timed(output.map(Outcome::Received))
}

impl Coroutine<Game> for Futures {
    type Output = Outcome;

    fn resume(&mut self, game: &mut Game, cx: &mut Cx<Game>) -> Step<Wait, Outcome> {
        self.0.get_mut().unwrap().resume(game, cx)
    }

    fn cancel(&mut self, game: &mut Game, cx: &mut Cx<Game>) {
        self.0.get_mut().unwrap().cancel(game, cx);
    }
}

/// A snapshot may clone a transient coroutine along with others of its type, but must then drop it.
impl Clone for Futures {
    fn clone(&self) -> Self {
        Self(Mutex::new(never_resumed().boxed()))
    }
}

#[co::coroutine]
fn never_resumed(#[world] _: &mut Game) -> Outcome {
    panic!("a future has come back from a snapshot")
}

impl Serialize for Futures {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(ser::Error::custom(UNSAVABLE))
    }
}

impl<'de> Deserialize<'de> for Futures {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(de::Error::custom(UNSAVABLE))
    }
}
