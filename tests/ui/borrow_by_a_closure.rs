use coroutine_core::prelude::*;

#[co::generator(yields = u32)]
fn spawn_all(width: u32) {
    let column = |kind: u32| kind * width;
    yield_!(column(1));
    yield_!(column(2));
}

#[co::generator(yields = usize)]
fn count_all(names: Vec<String>) {
    let count = || names.len();
    for _ in 0..2 {
        yield_!(count());
    }
}

fn main() {}
