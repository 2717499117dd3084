use coroutine_core::prelude::*;

#[co::coroutine]
fn count() {
    let hits;
    hits = 1;
    println!("{hits}");
    yield_!();
    hits = 2;
    println!("{hits}");
}

fn main() {}
