use std::rc::Rc;

use coroutine_core::prelude::*;

#[co::generator(yields = bool)]
fn watcher() {
    let token = Rc::new(7);
    let weak = Rc::downgrade(&token);
    yield_!(false);
    yield_!(weak.upgrade().is_some());
}

fn main() {}
