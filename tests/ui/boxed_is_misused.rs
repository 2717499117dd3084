use coroutine_core::prelude::*;

#[co::coroutine(boxed, name = Door)]
fn door() {}

#[co::coroutine(boxed)]
#[derive(Clone, Copy)]
fn copied() {}

#[co::generator(local, yields = u8)]
fn unboxed() {}

fn main() {}
