use coroutine_core::prelude::*;

#[co::coroutine]
fn count() {
    let hits = 1;
    yield_!();
    hits += 1;
    println!("{hits}");
}

fn main() {}
