use coroutine_core::prelude::*;

#[co::coroutine(yields = u8)]
fn first() {}

#[co::generator(yields = u8, resumes = u8)]
fn second() {}

#[co::generator]
fn third() {}

fn main() {}
