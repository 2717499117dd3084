use coroutine_core::prelude::*;

#[co::coroutine]
fn say(#[world] log: &mut Vec<String>, line: &str) {
    yield_!(1.0);
    log.push(line.into());
}

#[co::coroutine]
fn pay(#[world] _: &mut Vec<String>, gold: u32) {
    yield_!(say(&format!("{gold} gold")));
}

#[co::coroutine]
fn recap(#[world] log: &mut Vec<String>) {
    yield_!(say(&log.concat()));
}

#[co::coroutine]
fn greet(#[world] _: &mut Vec<String>, names: Vec<String>) {
    for name in names {
        yield_!(say(&name));
    }
}

#[co::coroutine]
fn repeat(#[world] log: &mut Vec<String>, nth: usize) {
    yield_!(say(&log[nth]));
}

fn main() {}
