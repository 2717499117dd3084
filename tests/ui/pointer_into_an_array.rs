use coroutine_core::prelude::*;

#[co::generator(yields = u8)]
fn peek() {
    let bytes = [1_u8, 2];
    let first = bytes.as_ptr();
    yield_!(0);
    yield_!(unsafe { *first });
}

fn main() {}
