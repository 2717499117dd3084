use coroutine_core::prelude::*;

struct Game {
    health: Vec<i32>,
}

#[co::coroutine]
fn heal(#[world] game: &mut Game, who: usize) {
    let health = &mut game.health[who];
    yield_!(0.5);
    *health += 1;
}

fn main() {}
