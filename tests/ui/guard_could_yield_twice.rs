use coroutine_core::prelude::*;

#[co::generator(yields = u8, resume = bool)]
fn ask(dice: (u8, u8)) -> bool {
    match dice {
        (6, _) | (_, 6) if yield_!(6) => true,
        _ => false,
    }
}

fn main() {}
