use coroutine_core::prelude::*;

#[co::generator(yields = u8)]
fn grow(mut list: Vec<u8>) {
    for item in &list {
        yield_!(*item);
        list.push(1);
    }
}

fn main() {}
