use coroutine_core::prelude::*;

#[co::coroutine]
fn overwritten(#[world] gold: &mut u32, mut share: u32) {
    yield_!();
    defer! { println!("{share}"); }
    share = 100 / *gold;
}

#[co::coroutine]
fn only_left_by_a_panic(#[world] _: &mut u32, share: u32) {
    yield_!();
    defer! { println!("{share}"); }
    panic!();
}

#[co::coroutine]
fn mended(#[world] gold: &mut u32, mut share: u32) {
    yield_!(share as f32);
    share = 100 / *gold;
    defer! { println!("{share}"); }
}

fn main() {}
