use coroutine_core::prelude::*;

struct Game {
    health: Vec<i32>,
}

impl Game {
    fn health_mut(&mut self, who: usize) -> &mut i32 {
        &mut self.health[who]
    }
}

#[co::coroutine]
fn heal(#[world] game: &mut Game, who: usize) {
    let health = game.health_mut(who);
    yield_!();
    *health += 1;
}

fn main() {}
