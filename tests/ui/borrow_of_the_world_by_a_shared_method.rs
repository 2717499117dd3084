use coroutine_core::prelude::*;

struct Hero(String);

impl Hero {
    fn name(&self) -> &str {
        &self.0
    }

    fn class(&self) -> &'static str {
        "knight"
    }
}

struct Game {
    hero: Hero,
}

#[co::coroutine]
fn report(#[world] game: &Game) {
    let class = game.hero.class();
    let name = game.hero.name();
    yield_!();
    println!("{name} the {class}");
}

fn main() {}
