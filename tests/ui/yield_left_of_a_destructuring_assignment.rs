use coroutine_core::prelude::*;

#[co::generator(yields = (), resume = usize)]
fn deal(mut hand: Vec<u8>) -> Vec<u8> {
    (hand[0], hand[yield_!()]) = (7, 8);
    hand
}

fn main() {}
