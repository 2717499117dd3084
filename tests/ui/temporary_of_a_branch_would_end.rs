use coroutine_core::prelude::*;

struct Lock;

impl Drop for Lock {
    fn drop(&mut self) {}
}

macro_rules! show {
    ($name:ident) => { println!("{}", $name) };
}

#[co::generator(yields = ())]
fn after_a_yield(waits: bool) {
    let _ = if waits { yield_!(); &Lock } else { return };
}

#[co::generator(yields = ())]
fn under_a_defer(name: String, shows: bool) {
    defer! { show!(name); }
    let _ = if shows { show!(name); &Lock } else { return };
    yield_!();
}

fn main() {}
