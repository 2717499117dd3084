use coroutine_core::prelude::*;

#[co::generator(yields = char)]
fn letters(text: String) {
    for letter in text.chars().filter(|it| !it.is_whitespace()) {
        yield_!(letter);
    }
}

fn main() {}
