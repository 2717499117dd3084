use coroutine_core::Lend;
use coroutine_core::prelude::*;

struct Frame<'a>(&'a mut u8);

#[co::coroutine]
fn not_lent(#[world] frame: &mut Frame<'_>) {
    yield_!();
    *frame.0 += 1;
}

#[derive(Lend)]
struct Owned(u8);

#[derive(Lend)]
struct Two<'a, 'b>(&'a u8, &'b u8);

fn main() {}
