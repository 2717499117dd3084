use coroutine_core::prelude::*;

#[co::coroutine]
fn score() -> u32 {
    let label: u32 = "ten";
    yield_!();
    if label > 1 { "many" } else { 1 }
}

fn main() {}
