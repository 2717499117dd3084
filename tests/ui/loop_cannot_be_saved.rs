use coroutine_core::prelude::*;

#[co::generator(yields = u8)]
#[derive(Serialize)]
fn evens() {
    for n in (0..9).skip_while(|n| *n < 2) {
        yield_!(n);
    }
}

fn main() {}
