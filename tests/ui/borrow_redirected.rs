use coroutine_core::prelude::*;

#[co::generator(yields = u8)]
fn swap(mut side: &'static (u8, u8), other: &'static (u8, u8)) {
    let first = &side.0;
    side = other;
    yield_!(side.1);
    yield_!(*first);
}

fn main() {}
