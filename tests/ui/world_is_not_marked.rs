use coroutine_core::prelude::*;

struct Game(u8);

#[co::coroutine]
fn heal(game: &mut Game) {
    yield_!();
    game.0 += 1;
}

fn main() {
    Scheduler::<Game>::new().spawn(heal());
}
