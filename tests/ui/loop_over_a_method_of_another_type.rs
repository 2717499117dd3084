use coroutine_core::prelude::*;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Deck(u8);

impl Deck {
    fn chunks(&self, count: u8) -> std::ops::Range<u8> {
        self.0..self.0 + count
    }
}

#[co::generator(yields = u8)]
#[derive(Clone, Serialize, Deserialize)]
fn deal(deck: Deck) {
    for card in deck.chunks(2) {
        yield_!(card);
    }
}

fn main() {}
