use coroutine_core::prelude::*;

#[co::coroutine]
fn watch(#[world] health: &mut Vec<u32>) {
    #[again]
    let mine = health[0];
    yield_!(timeout(5.0, until!(mine == 0)));
}

fn main() {}
