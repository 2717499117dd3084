use coroutine_core::prelude::*;

struct Game {
    health: Vec<i32>,
}

#[co::coroutine]
fn roll() -> i32 {
    4
}

#[co::coroutine]
fn recruit(#[world] game: &mut Game) {
    game.health.push(yield_!(roll()));
}

fn main() {}
