use coroutine_core::prelude::*;

#[co::coroutine]
fn by_value(#[world] score: u32) {}

#[co::coroutine]
fn twice(#[world] a: &mut u32, #[world] b: &mut u32) {}

#[co::generator(yields = u8)]
fn no_scheduler(#[world] score: &mut u32) {}

fn main() {}
