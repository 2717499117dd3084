use coroutine_core::prelude::*;

#[co::coroutine]
fn inner(#[world] _: &mut ()) {}

#[co::coroutine]
#[derive(Clone)]
fn outer(#[world] _: &mut ()) {
    yield_!(inner());
}

fn main() {}
