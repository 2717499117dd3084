use coroutine_core::prelude::*;

#[co::coroutine]
fn later() {
    let _task = async { yield_!() };
}

fn main() {}
