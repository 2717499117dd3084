use coroutine_core::prelude::*;

#[co::coroutine]
fn greet(#[world] log: &mut Vec<String>) {
    yield_!(2);
    log.push(7);
}

fn main() {}
