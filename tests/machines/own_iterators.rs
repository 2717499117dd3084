//! A method of the user's with the name of a standard one is held as its iterator. The saves here are
//! what the first release wrote, for loops that did not bind that iterator first.

use coroutine_core::prelude::*;

use crate::support::run_saved;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Deck(u8);

impl Deck {
    fn chunks(&self, count: u8) -> std::ops::Range<u8> {
        self.0..self.0 + count
    }

    fn lines(self) -> std::ops::Range<u8> {
        0..self.0
    }
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Hand {
    deck: Deck,
}

impl Hand {
    fn iter(&self) -> Dealt {
        Dealt(self.deck.0)
    }
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Dealt(u8);

impl Iterator for Dealt {
    type Item = Deck;

    fn next(&mut self) -> Option<Deck> {
        self.0 = self.0.checked_sub(1)?;
        Some(Deck(self.0))
    }
}

/// Each has what it yields, and the locals of its save after the first yield.
macro_rules! cases {
    ($($name:ident($parameter:ident: $ty:ty = $argument:expr) $body:block => $items:expr, $saved:literal;)*) => {$(
        #[test]
        fn $name() {
            #[co::generator(yields = u8)]
            #[derive(Clone, Serialize, Deserialize)]
            fn deal($parameter: $ty) $body

            assert_eq!(run_saved(deal($argument)).0, $items);
            let mut machine = deal($argument);
            machine.next();
            let json = serde_json::to_string(&machine).unwrap();
            assert!(json.ends_with(concat!(":", $saved, "}}")), "{json}");
        }
    )*};
}

cases! {
    of_what_is_held_anyway(deck: Deck = Deck(4)) {
        for card in deck.chunks(2) {
            yield_!(card);
        }
        yield_!(deck.0);
    } => [4, 5, 4], r#"{"card_loop":{"start":5,"end":6},"deck":4}"#;

    of_a_parameter(deck: Deck = Deck(4)) {
        let cards = deck.chunks(2);
        for card in cards {
            yield_!(card);
        }
    } => [4, 5], r#"{"card_loop":{"start":5,"end":6}}"#;

    of_a_borrowed_field(hand: Hand = Hand { deck: Deck(4) }) {
        let deck = &hand.deck;
        let cards = deck.chunks(2);
        for card in cards {
            yield_!(card);
        }
    } => [4, 5], r#"{"card_loop":{"start":5,"end":6}}"#;

    of_a_borrowed_element(decks: Vec<Deck> = vec![Deck(1), Deck(4)]) {
        let deck = &decks[decks.len() - 1];
        let cards = deck.chunks(2);
        for card in cards {
            yield_!(card);
        }
    } => [4, 5], r#"{"card_loop":{"start":5,"end":6}}"#;

    of_a_borrowed_temporary(top: u8 = 4) {
        let deck = &Deck(top);
        let cards = deck.chunks(2);
        for card in cards {
            yield_!(card);
        }
    } => [4, 5], r#"{"card_loop":{"start":5,"end":6}}"#;

    of_an_item(decks: Vec<Deck> = vec![Deck(1), Deck(4)]) {
        for (index, deck) in decks.iter().enumerate() {
            let cards = deck.chunks(2);
            for card in cards {
                yield_!(card + index as u8);
            }
        }
    } => [1, 2, 5, 6],
    r#"{"card_loop":{"start":2,"end":3},"index":null,"index_loop":1,"decks":[1,4]}"#;

    of_an_item_that_it_uses_up(hand: Hand = Hand { deck: Deck(3) }) {
        for deck in hand.iter() {
            let cards = deck.lines();
            for card in cards {
                yield_!(card);
            }
        }
    } => [0, 1, 0], r#"{"card_loop":{"start":1,"end":2},"deck_loop":2,"hand":{"deck":3}}"#;

    under_a_branch_that_borrows(sizes: Vec<u8> = vec![2]) {
        if let Some(size) = sizes.first().copied() {
            let deck = Deck(size);
            let cards = deck.lines();
            for card in cards {
                yield_!(card);
            }
        }
        drop(sizes);
    } => [0, 1], r#"{"card_loop":{"start":1,"end":2},"sizes":[2]}"#;
}
