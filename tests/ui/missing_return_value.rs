use coroutine_core::prelude::*;

#[co::coroutine]
fn score() -> u32 {
    yield_!();
}

fn main() {}
