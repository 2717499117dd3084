use coroutine_core::prelude::*;

#[co::generator(yields = u8)]
fn forget(name: String) -> usize {
    drop(name);
    yield_!(1);
    name.len()
}

fn main() {}
