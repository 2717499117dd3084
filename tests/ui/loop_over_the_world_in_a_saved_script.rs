use coroutine_core::prelude::*;

struct Unit(u32);

struct Game {
    units: Vec<Unit>,
}

#[co::coroutine(save)]
fn roll_call(#[world] game: &mut Game) {
    for unit in game.units.iter() {
        yield_!(0.5);
        println!("{}", unit.0);
    }
}

fn main() {}
