use coroutine_core::prelude::*;

#[co::coroutine]
fn pause(#[world] _: &mut (), frames: u32) {
    yield_!(frames);
}

fn main() {}
