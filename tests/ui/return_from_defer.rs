use coroutine_core::prelude::*;

#[co::coroutine]
fn tidy(done: bool) {
    defer! {
        if done {
            return;
        }
    }
    yield_!();
}

fn main() {}
