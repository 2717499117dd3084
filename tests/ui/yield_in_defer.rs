use coroutine_core::prelude::*;

#[co::coroutine]
fn fade() {
    defer! { yield_!(0.5); }
    yield_!();
}

fn main() {}
