use coroutine_core::prelude::*;

#[co::coroutine]
fn outer() {
    fn inner() {
        yield_!();
    }
    inner();
}

fn main() {}
