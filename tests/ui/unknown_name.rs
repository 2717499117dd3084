use coroutine_core::prelude::*;

#[co::coroutine]
fn score() -> u32 {
    let hits = 1;
    yield_!();
    hitz
}

fn main() {}
