use coroutine_core::prelude::*;

#[co::coroutine]
fn promote(#[world] gold: &mut u32, mut title: String) {
    defer! { println!("{title}"); }
    yield_!();
    *gold += if *gold > 9 { title = title + "!"; 100 / *gold } else { 0 };
}

#[co::coroutine]
fn mended(#[world] gold: &mut u32, mut title: String) {
    defer! { println!("{title}"); }
    yield_!();
    let more = if *gold > 9 { title = title + "!"; 100 / *gold } else { 0 };
    *gold += more;
}

fn main() {}
