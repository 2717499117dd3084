use coroutine_core::prelude::*;

#[co::coroutine]
fn share() -> u8 {
    let shared = std::rc::Rc::new(1);
    yield_!();
    *shared
}

fn main() {}
