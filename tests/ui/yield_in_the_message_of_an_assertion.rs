use coroutine_core::prelude::*;

#[co::generator(yields = u8, resume = String)]
fn check(lives: u8) {
    assert!(lives > 0, "{}", yield_!(lives));
}

fn main() {}
