use coroutine_core::prelude::*;

#[co::coroutine]
fn parse(text: String) -> u32 {
    yield_!();
    text.parse::<u32>()?
}

fn main() {}
