use coroutine_core::prelude::*;

struct Game {
    health: Vec<i32>,
}

#[co::coroutine]
fn drain(health: &mut i32) {
    yield_!();
    *health -= 1;
}

#[co::coroutine]
fn poison(#[world] game: &mut Game) {
    yield_!(drain(&mut game.health[0]));
}

fn main() {}
