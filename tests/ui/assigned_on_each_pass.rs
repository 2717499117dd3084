use coroutine_core::prelude::*;

#[co::generator(yields = u8)]
fn count() {
    let item;
    loop {
        item = 1;
        yield_!(item);
    }
}

fn main() {}
