use coroutine_core::prelude::*;

struct Game {
    health: Vec<i32>,
}

#[co::coroutine]
fn watch(#[world] game: &Game) {
    if let Some(health) = game.health.first() {
        yield_!(0.5);
        println!("{health}");
    }
}

fn main() {}
