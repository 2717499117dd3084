use coroutine_core::prelude::*;

macro_rules! panic {
    ($crowd:expr) => {
        $crowd += 1
    };
}

#[co::generator(yields = u32)]
fn alarm(mut crowd: u32) {
    for _ in 0..2 {
        yield_!(crowd);
        panic!(crowd);
    }
}

fn main() {}
