use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;

use coroutine_core::prelude::*;

#[co::generator(yields = usize)]
fn in_a_tuple() {
    let pair = (Rc::new(1), Rc::new(2));
    yield_!(Rc::strong_count(&pair.0));
}

#[co::generator(yields = usize)]
fn as_a_key(owners: BTreeMap<Rc<str>, u8>) {
    yield_!(owners.len());
}

#[co::generator(yields = bool)]
fn in_an_error(outcome: io::Result<u8>) {
    yield_!(outcome.is_ok());
}

#[co::generator(yields = u8)]
fn only_borrowed(shared: Rc<Option<u8>>) {
    yield_!(shared.unwrap());
}

fn main() {}
