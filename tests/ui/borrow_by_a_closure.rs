use coroutine_core::prelude::*;

#[co::generator(yields = u32)]
fn spawn_all(width: u32) {
    let column = |kind: u32| kind * width;
    yield_!(column(1));
    yield_!(column(2));
}

fn main() {}
