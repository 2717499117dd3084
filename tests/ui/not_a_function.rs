use coroutine_core::prelude::*;

#[co::coroutine]
struct Door;

#[coroutines]
fn swing() {}

fn main() {}
