use coroutine_core::prelude::*;

#[co::generator(yields = char)]
fn letters(text: String) {
    for letter in text.chars() {
        yield_!(letter);
    }
}

fn main() {}
