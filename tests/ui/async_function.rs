use coroutine_core::prelude::*;

#[co::coroutine]
async fn load() {
    yield_!();
}

fn main() {}
