use coroutine_core::prelude::*;

#[co::coroutine]
fn tavern(#[world] _: &mut u32) {
    yield_!(street());
}

#[co::coroutine]
fn street(#[world] _: &mut u32) {
    yield_!(tavern());
}

#[co::coroutine]
fn echo(#[world] _: &mut u32) {
    yield_!(Box::new(echo()));
}

fn main() {}
