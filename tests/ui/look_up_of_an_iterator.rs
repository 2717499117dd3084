use coroutine_core::prelude::*;

#[co::coroutine]
fn recite(#[world] said: &mut Vec<String>, line: String) {
    #[again]
    let mut words = line.split(' ');
    while let Some(word) = words.next() {
        said.push(word.into());
        yield_!(0.2);
    }
}

fn main() {}
