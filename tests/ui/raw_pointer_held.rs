use coroutine_core::prelude::*;

#[co::generator(yields = u8)]
fn count() {
    let total = 1;
    let pointer = &raw const total;
    yield_!(0);
    yield_!(unsafe { *pointer });
}

fn main() {}
