use coroutine_core::prelude::*;

fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or("")
}

#[co::coroutine]
fn greet(#[world] log: &mut Vec<String>, name: String) {
    let short = first_word(&name);
    yield_!(0.5);
    log.push(short.into());
}

fn main() {}
