use coroutine_core::prelude::*;

#[co::coroutine]
fn inner() {}

#[co::coroutine]
fn outer() {
    yield_from!(inner());
}

fn main() {}
