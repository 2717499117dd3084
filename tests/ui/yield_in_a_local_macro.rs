use coroutine_core::prelude::*;

#[co::coroutine]
fn pause() {
    macro_rules! beat {
        () => {
            yield_!(0.5)
        };
    }
    beat!();
}

fn main() {}
