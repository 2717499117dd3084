use coroutine_core::prelude::*;

#[co::generator(yields = u8)]
fn numbers() {
    yield 1;
}

fn main() {}
