use coroutine_core::prelude::*;

#[co::generator(yields = u8)]
fn numbers(ready: bool) {
    wait_until!(ready);
}

fn main() {}
