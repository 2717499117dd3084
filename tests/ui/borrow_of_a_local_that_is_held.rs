use coroutine_core::prelude::*;

#[co::coroutine]
fn greet(#[world] log: &mut Vec<String>, name: String) {
    let trimmed = name.trim();
    yield_!(0.5);
    log.push(format!("{trimmed} was {name}"));
}

fn main() {}
