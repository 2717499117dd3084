#![deny(unused_must_use)]

use coroutine_core::prelude::*;

#[co::coroutine]
fn open(#[world] _: &mut bool) -> Result<(), String> {
    Ok(())
}

#[co::coroutine]
fn enter(#[world] is_open: &mut bool) {
    open();
    until!(*is_open);
    yield_!(open());
}

fn main() {
    Scheduler::new().spawn(enter());
}
