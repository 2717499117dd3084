use coroutine_core::prelude::*;

fn speed() -> u8 {
    1
}

#[co::generator(yields = u8)]
fn speeds() {
    {
        fn speed() -> u8 {
            2
        }
        yield_!(speed());
    }
    yield_!(speed());
}

fn main() {}
