use coroutine_core::prelude::*;

#[co::coroutine]
fn unwrap(slot: Option<u8>) -> u8 {
    let Some(n) = slot else { yield_!() };
    n
}

fn main() {}
