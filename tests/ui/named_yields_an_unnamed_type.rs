use coroutine_core::prelude::*;

#[co::coroutine]
fn inner(#[world] _: &mut ()) {}

#[co::coroutine(name = Door)]
fn door(#[world] _: &mut ()) {
    yield_!(inner());
}

fn main() {}
