use coroutine_core::prelude::*;

macro_rules! twice {
    ($work:expr) => {
        $work + $work
    };
}

#[co::generator(yields = u8, resume = u8)]
fn sum() -> u8 {
    twice!(yield_!(1))
}

fn main() {}
