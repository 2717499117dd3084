//! What each kind of loop over a borrow saves. `loop_saves.txt` was written by release 0.1.0, and
//! neither it nor these scripts may change.

use coroutine_core::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Shelf {
    label: String,
    rows: Vec<Vec<u8>>,
}

const PRIMES: [u8; 3] = [2, 3, 5];

/// The saves of `machine` after each yield, as JSON and as postcard. Each must go on as it does.
fn saves<G>(name: &str, mut machine: G) -> String
where
    G: Iterator<Item = String> + Clone + Serialize + DeserializeOwned,
{
    let mut lines = String::new();
    while machine.next().is_some() {
        let json = serde_json::to_string(&machine).unwrap();
        let bytes = postcard::to_allocvec(&machine).unwrap();
        let loaded: [G; 2] = [
            serde_json::from_str(&json).unwrap(),
            postcard::from_bytes(&bytes).unwrap(),
        ];
        assert!(
            loaded.into_iter().all(|it| it.eq(machine.clone())),
            "{name}"
        );
        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        lines += &format!("{json} {hex}\n");
    }
    lines
}

macro_rules! scripts {
    ($($name:ident($($parameter:ident: $ty:ty = $argument:expr),*) $body:block)*) => {
        $(
            #[co::generator(yields = String)]
            #[derive(Clone, Serialize, Deserialize)]
            #[allow(unused_mut, clippy::needless_borrows_for_generic_args)]
            fn $name($(mut $parameter: $ty),*) $body
        )*

        #[test]
        fn each_loop_saves_what_it_did() {
            let all = [$(saves(stringify!($name), $name($($argument),*))),*].concat();
            let recorded = include_str!("loop_saves.txt");
            assert_eq!(all.lines().count(), recorded.lines().count());
            all.lines().zip(recorded.lines()).for_each(|(now, then)| assert_eq!(now, then));
        }
    };
}

fn shelf() -> Shelf {
    let (label, rows) = (" é b\nc ".into(), vec![vec![1, 2], vec![3, 4, 5]]);
    Shelf { label, rows }
}

fn show(value: impl std::fmt::Debug) -> String {
    format!("{value:?}")
}

scripts! {
    texts(text: String = "é b\nc".into()) {
        for letter in text.chars().take(2) { yield_!(show(0)); yield_!(show(letter)); }
        for (at, letter) in text.char_indices().rev().skip(3) { yield_!(show(0)); yield_!(show((at, letter))); }
        for byte in text.bytes().step_by(4) { yield_!(show(0)); yield_!(show(byte)); }
        for line in text.lines() { yield_!(show(0)); yield_!(show(line)); }
        for (index, word) in text.split_whitespace().enumerate() { yield_!(show(0)); yield_!(show((index, word))); }
    }
    slices(list: Vec<u8> = vec![1, 2, 3], size: usize = 2) {
        for part in list.chunks(size) { yield_!(show(0)); yield_!(show(part)); }
        for part in list.chunks_mut(2).rev() { yield_!(show(0)); yield_!(show(&part)); }
        for part in list.chunks_exact(size) { yield_!(show(0)); yield_!(show(part)); }
        for part in list.chunks_exact_mut(size) { yield_!(show(0)); yield_!(show(&part)); }
        for part in list.windows(size) { yield_!(show(0)); yield_!(show(part)); }
    }
    views(shelf: Shelf = shelf()) {
        for letter in shelf.label.trim().chars().take(1) { yield_!(show(letter)); }
        for letter in shelf.label.trim_start().trim_end().as_bytes().iter().take(1) { yield_!(show(letter)); }
        for letter in shelf.label.as_str().chars().take(1) { yield_!(show(letter)); }
        for row in shelf.rows.as_slice() { yield_!(show(0)); yield_!(show(row)); }
        for row in shelf.rows.as_mut_slice().iter_mut() { yield_!(show(0)); yield_!(show(&row)); }
    }
    elements(shelf: Shelf = shelf(), at: usize = 1) {
        for cell in &shelf.rows[at][1..] { yield_!(show(0)); yield_!(show(cell)); }
        for (index, cell) in shelf.rows[0].iter().copied().enumerate() { yield_!(show(0)); yield_!(show((index, cell))); }
        let row = &mut shelf.rows[at];
        let tail = &mut row[at..=2];
        for cell in tail.iter_mut() { yield_!(show(0)); *cell += 1; }
        for cell in tail { yield_!(show(&cell)); }
    }
    side_by_side(first: Vec<u8> = vec![1, 2], second: Vec<String> = vec!["a".into(), "b".into()]) {
        for (number, name) in first.iter_mut().zip(second.iter().cloned()) { yield_!(show(0)); yield_!(show((&number, name))); }
        for (count, name) in (1_u8..).zip(&second) { yield_!(show(0)); yield_!(show((count, name))); }
        for number in first.iter().copied().chain(7..=8).skip(1) { yield_!(show(0)); yield_!(show(number)); }
        for (number, prime) in first.iter().zip(&[2, 3]).zip(0..1) { yield_!(show(0)); yield_!(show((number, prime))); }
    }
    whole_lists(shelf: Shelf = shelf()) {
        for (index, row) in shelf.rows.iter().enumerate().rev() { yield_!(show(0)); yield_!(show((index, row))); }
        for (index, row) in shelf.rows.iter().cloned().enumerate() { yield_!(show(0)); yield_!(show((index, row))); }
        let rows = &shelf.rows;
        for row in rows { yield_!(show(0)); yield_!(show(row)); }
        for row in shelf.rows.clone().iter().rev() { yield_!(show(0)); yield_!(show(row)); }
    }
    temporaries(list: u8 = 1) {
        for letter in show(list).chars() { yield_!(show(0)); yield_!(show((letter, list))); }
        for letter in format!("{list}").to_uppercase().bytes() { yield_!(show(letter)); }
        for row in shelf().rows.iter() { yield_!(show(0)); yield_!(show(row)); }
        for number in &vec![list, 2] { yield_!(show(0)); yield_!(show(number)); }
        let rest = &shelf().rows[1];
        let whole = &mut shelf();
        yield_!(show(0));
        yield_!(show((rest, &whole.label)));
    }
    constants(unused: u8 = 0) {
        for prime in PRIMES.iter().skip(2) { yield_!(show(0)); yield_!(show(prime)); }
        for prime in &PRIMES { yield_!(show(prime)); }
        for prime in PRIMES { yield_!(show(0)); yield_!(show(prime)); }
        for letter in "ab".chars() { yield_!(show(letter)); }
        for number in [7, 8].iter() { yield_!(show(0)); yield_!(show((number, unused))); }
    }
    repeated_names(line: String = "ab\nc".into(), row: Vec<Vec<u8>> = vec![vec![1], vec![2]]) {
        for line in line.lines() {
            for line in line.chars() { yield_!(show(0)); yield_!(show(line)); }
        }
        let row = &row[1];
        for row in row.iter() { yield_!(show(0)); yield_!(show(row)); }
    }
    repeated_names_in_a_list(row: Vec<Vec<u8>> = vec![vec![1], vec![2]]) {
        for row in &row {
            for row in row.chunks(1) { yield_!(show(0)); yield_!(show(row)); }
        }
    }
}
