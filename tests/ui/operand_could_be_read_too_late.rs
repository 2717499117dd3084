use coroutine_core::prelude::*;

#[derive(Clone, Copy)]
struct Dice(u8);

impl Dice {
    fn roll(&mut self) -> u8 {
        self.0 += 1;
        self.0
    }

    fn plus(self, more: u8) -> u8 {
        self.0 + more
    }
}

macro_rules! count {
    ($number:ident) => {{ $number += 1; $number }};
}

#[co::generator(yields = u8, resume = u8)]
fn by_a_method(mut dice: Dice) -> u8 {
    dice.plus(yield_!(dice.roll()))
}

#[co::generator(yields = u8, resume = u8)]
fn by_a_macro(mut number: u8) -> bool {
    number == yield_!(count!(number))
}

#[co::generator(yields = u8, resume = u8)]
fn through_an_item(mut all: Vec<Dice>) {
    for dice in &mut all {
        dice.plus({ dice.0 = 6; yield_!(0) });
    }
}

#[co::generator(yields = u8, resume = u8)]
fn after_a_capture(mut dice: Dice) -> u8 {
    let (before, _) = (move || dice.0, yield_!(dice.roll()));
    before()
}

#[co::generator(yields = u8, resume = u8)]
fn behind_a_reference(mut line: &'static str) -> String {
    format!("{}{}", &line[..1], { line = &line[1..]; yield_!(0) })
}

#[co::generator(yields = u8, resume = usize)]
fn under_an_index(mut line: &'static str) -> String {
    line[..{ line = &line[1..]; yield_!(0) }].into()
}

fn main() {}
