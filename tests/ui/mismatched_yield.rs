use coroutine_core::prelude::*;

#[co::generator(yields = u32)]
fn numbers() {
    yield_!("one");
}

fn main() {}
