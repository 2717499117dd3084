use coroutine_core::prelude::*;

#[co::generator(yields = u8, resume = u8)]
fn inner() {}

#[co::generator(yields = u8, resume = u8)]
fn outer() {
    yield_from!(inner());
}

fn main() {}
