use coroutine_core::prelude::*;

#[co::generator(yields = String)]
fn both(pair: (String, String)) {
    yield_!(pair.0);
    yield_!(pair.1);
}

fn main() {}
