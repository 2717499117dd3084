use coroutine_core::prelude::*;

struct Game(Vec<i32>);

impl Game {
    fn health(&self, who: usize) -> &i32 {
        &self.0[who]
    }
}

#[co::coroutine]
fn report(#[world] game: &Game, who: usize) {
    let health = game.health(who);
    yield_!();
    println!("{health}");
}

fn main() {}
