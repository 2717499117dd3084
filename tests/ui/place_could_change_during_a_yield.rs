use coroutine_core::prelude::*;

struct Game {
    speaker: usize,
}

#[co::coroutine]
fn ask() -> &'static str {
    yield_!();
    "yes"
}

#[co::coroutine]
fn minutes(#[world] game: &mut Game, mut notes: Vec<String>) {
    notes[game.speaker] += yield_!(ask());
}

fn main() {}
