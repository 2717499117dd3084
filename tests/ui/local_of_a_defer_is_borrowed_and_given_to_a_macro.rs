use coroutine_core::prelude::*;

macro_rules! trace {
    ($value:expr) => { println!("{} = {:?}", stringify!($value), $value) };
}

#[co::generator(yields = char)]
fn by_a_loop(line: String) {
    defer! { println!("{line}"); }
    for letter in line.chars() {
        trace!(line.len());
        yield_!(letter);
    }
}

#[co::generator(yields = usize)]
fn by_a_method(line: String) {
    defer! { println!("{line}"); }
    let word = line.trim();
    trace!(line.len());
    yield_!(word.len());
}

#[co::generator(yields = char)]
fn mended(line: String) {
    defer! { println!("{line}"); }
    for letter in line.chars() {
        let length = line.len();
        trace!(length);
        yield_!(letter);
    }
}

fn main() {}
