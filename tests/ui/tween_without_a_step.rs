use coroutine_core::prelude::*;

#[co::coroutine]
fn fade() {
    yield_!(tween!(0.5));
}

fn main() {}
