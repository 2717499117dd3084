use coroutine_core::prelude::*;

#[co::coroutine]
#[derive(Default, Copy)]
fn idle() {}

fn main() {}
