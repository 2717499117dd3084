use coroutine_core::prelude::*;

#[co::coroutine]
fn load() {
    std::future::ready(1).await;
}

fn main() {}
