use coroutine_core::prelude::*;

#[co::coroutine]
fn pause() {
    yield_!(2);
}

fn main() {}
