use coroutine_core::prelude::*;

#[co::coroutine]
fn pause(#[world] _: &mut ()) {
    yield_!("soon");
}

fn main() {}
