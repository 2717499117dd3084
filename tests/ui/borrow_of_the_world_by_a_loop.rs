use coroutine_core::prelude::*;

struct Game {
    health: Vec<i32>,
}

#[co::coroutine]
fn heal_all(#[world] game: &mut Game) {
    for health in &mut game.health {
        *health += 1;
        yield_!(0.5);
    }
}

fn main() {}
