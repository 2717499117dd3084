use coroutine_core::prelude::*;

#[co::coroutine]
fn fade() {
    yield_!('fading: 0.5);
    yield_!('fading: 1.0);
    yield_!('fading 2.0);
}

fn main() {}
