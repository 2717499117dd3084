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

#[co::coroutine(save)]
fn count_down(#[world] game: &mut Game) {
    #[again]
    let front = &game.health[..2];
    for health in front.iter() {
        yield_!(*health as f32);
    }
}

fn main() {}
