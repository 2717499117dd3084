use coroutine_core::prelude::*;

#[co::coroutine]
fn land(#[world] landed: &bool) {
    wait_until!(|| *landed);
    yield_!(until!(|| *landed));
}

fn main() {}
