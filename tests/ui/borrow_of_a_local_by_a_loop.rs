use coroutine_core::prelude::*;

#[co::generator(yields = usize)]
fn lengths(text: String) {
    for word in text.split(',') {
        yield_!(word.len());
    }
}

fn main() {}
