use coroutine_core::prelude::*;

#[co::coroutine]
fn maybe(loud: bool) {
    let _music;
    if loud {
        _music = String::from("drums");
    }
    yield_!();
}

fn main() {}
