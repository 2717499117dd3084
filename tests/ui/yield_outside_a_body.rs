use coroutine_core::prelude::*;

fn plain() {
    yield_!(0.5);
}

fn main() {}
