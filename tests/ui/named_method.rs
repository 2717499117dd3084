use coroutine_core::prelude::*;

struct Door;

impl Door {
    #[co::coroutine(name = Swing)]
    fn swing(#[world] &mut self) {}
}

fn main() {}
