use coroutine_core::prelude::*;

#[co::coroutine]
fn inner() {}

#[co::coroutine(name = Door)]
fn door() -> usize {
    let label = String::new();
    for _pass in 0..3 {
        yield_!(0.5);
    }
    label.len()
}

struct Room(Door);

fn main() {}
