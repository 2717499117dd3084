//! Yields that go on in the same way keep their own names and transitions.

use coroutine_core::prelude::*;

use crate::support::{Loud, note, notes, run_saved};

#[co::generator(yields = u8)]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn sorter() {
    for n in 0..4 {
        match n {
            0 => yield_!('zero: 10),
            1 => yield_!('one: 11),
            2 => {
                let _guard = Loud('g');
                yield_!('two: 12);
            }
            _ => {
                yield_!('many: 13);
                note("last");
            }
        }
        note(n);
    }
}

#[test]
fn each_goes_on_as_it_is_written() {
    assert_eq!(sorter().collect::<Vec<_>>(), [10, 11, 12, 13]);
    assert_eq!(notes(), "0 1 g 2 last 3");
    assert_eq!(run_saved(sorter()).0, [10, 11, 12, 13]);
}

#[test]
fn each_keeps_its_name_and_its_transitions() {
    let mut machine = sorter();
    machine.nth(1);
    assert!(format!("{machine:?}").starts_with("sorter::one {"));
    let diagram = machine.diagram().unwrap().to_string();
    let exits = |state| diagram.matches(&format!(" s{state} --> ")).count();
    assert_eq!([exits(1), exits(2)], [5, 5], "{diagram}");
}
