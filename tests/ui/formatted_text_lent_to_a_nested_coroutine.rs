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

fn main() {}
