use coroutine_core::prelude::*;

#[derive(Clone, Copy)]
struct Spot(i8);

impl Spot {
    fn step(&mut self, by: i8) {
        self.0 += by;
    }
}

struct Unit {
    spot: Spot,
    
    target: Option<u8>,
}

macro_rules! field {
    ($unit:ident.$name:ident) => { $unit.$name };
}

#[co::generator(yields = (), resume = i8)]
fn written_on_a_way_out(mut spot: Spot) -> Spot {
    spot.step(match yield_!() { 0 => { spot.0 = 0; return spot } by => by });
    spot
}

#[co::generator(yields = (), resume = i8)]
fn named_by_a_macro(mut unit: Unit) -> Unit {
    field!(unit.spot).step(yield_!());
    unit
}

#[co::coroutine]
fn matched_beside_a_guard(#[world] unit: &mut Unit) {
    match unit.target {
        Some(ref mut id) => *id += 1,
        None if { yield_!(); true } => {}
        None => {}
    }
}

#[co::coroutine]
fn matched_again_after_a_guard(#[world] unit: &mut Unit) {
    match &unit.target {
        None => {}
        Some(1) if { yield_!(); false } => {}
        Some(_) => {}
    }
}

fn main() {}
