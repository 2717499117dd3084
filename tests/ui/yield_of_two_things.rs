use coroutine_core::prelude::*;

#[co::coroutine]
fn pause() {
    yield_!(1.0, ticks(2));
}

fn main() {}
