use coroutine_core::prelude::*;

macro_rules! stop {
    () => {
        break
    };
}

#[co::coroutine]
fn spin(done: bool) {
    loop {
        yield_!();
        if done {
            stop!();
        }
    }
}

fn main() {}
