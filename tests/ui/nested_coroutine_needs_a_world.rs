use coroutine_core::prelude::*;

struct Game {
    health: Vec<i32>,
}

#[co::coroutine]
fn heal(#[world] game: &mut Game) {
    game.health.push(1);
}

#[co::coroutine]
fn rest() {
    yield_!(heal());
}

fn main() {}
