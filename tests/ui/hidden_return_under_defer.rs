use coroutine_core::prelude::*;

macro_rules! leave {
    () => {
        return
    };
}

#[co::coroutine]
fn risky() {
    defer! { println!("tidy"); }
    yield_!();
    leave!();
}

fn main() {}
