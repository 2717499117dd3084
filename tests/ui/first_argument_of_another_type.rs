use coroutine_core::prelude::*;

#[co::generator(yields = u8)]
fn echo(#[resume] _first: u8) {
    yield_!(0);
}

fn main() {}
