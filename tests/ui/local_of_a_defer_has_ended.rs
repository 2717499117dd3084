use coroutine_core::prelude::*;

#[co::coroutine(save)]
fn overwritten(#[world] gold: &mut u32, mut share: u32) {
    yield_!();
    defer! { println!("{share}"); }
    share = 100 / *gold;
}

#[co::coroutine(save)]
fn only_left_by_a_panic(#[world] _: &mut u32, share: u32) {
    yield_!();
    defer! { println!("{share}"); }
    panic!();
}

#[co::coroutine(save)]
fn mended(#[world] gold: &mut u32, mut share: u32) {
    yield_!(share as f32);
    share = 100 / *gold;
    defer! { println!("{share}"); }
}

#[co::coroutine(save)]
fn overwritten_by_a_later_block(#[world] gold: &mut u32, mut share: u32) {
    defer! { println!("{share}"); }
    defer! { share = 100 / *gold; }
    yield_!(0.5);
}

#[co::coroutine]
fn taken_apart(#[world] names: &mut Vec<String>, mut guest: Option<String>) {
    defer! { println!("{guest:?}"); }
    if let Some(name) = guest {
        names.push(name);
    }
    guest = None;
}

fn main() {}
