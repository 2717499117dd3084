//! Each walk against the standard iterator of its name.

use alloc::vec::Vec;
use core::fmt::Debug;

use super::*;

/// Borrows the data afresh for every step and every item, as if each were in a resume of its own.
fn check<D, W, T>(mut walk: W, data: impl Fn() -> D, standard: impl Iterator<Item = T>)
where
    W: Walk<D> + for<'d> Fetch<'d, D, First, Item = T>,
    T: PartialEq + Debug,
{
    let (mut within_one_resume, mut items) = (data(), Vec::new());
    while walk.pass(&data(), End::Front, 1) == 0 {
        let item = walk.item(&mut data(), End::Front);
        assert_eq!(item, walk.item(&mut within_one_resume, End::Front));
        items.push(item.unwrap());
    }
    assert_eq!(items, standard.collect::<Vec<_>>());
}

/// Checks every stack of adapters that is as deep as there are `*`.
macro_rules! stacks {
    ($walk:expr, $data:expr, $standard:expr, $n:ident;) => {
        check($walk, || $data, $standard);
    };
    ($walk:expr, $data:expr, $standard:expr, $n:ident; * $($depth:tt)*) => {
        stacks!(Rev($walk), $data, $standard.rev(), $n; $($depth)*);
        stacks!(Skip($walk, $n), $data, $standard.skip($n), $n; $($depth)*);
        stacks!(Take($walk, $n + 3), $data, $standard.take($n + 3), $n; $($depth)*);
        stacks!(step_by($walk, $n + 1), $data, $standard.step_by($n + 1), $n; $($depth)*);
    };
}

#[test]
fn adapters_agree_with_the_standard_ones_in_any_order() {
    for (length, n) in (0..12).flat_map(|length| (0..4).map(move |n| (length, n))) {
        let numbers: Vec<u8> = (0..length).collect();
        let items = || numbers.iter();
        stacks!(enumerate(List::default()), source(items()), items().enumerate(), n; * * *);
        stacks!(Zip(List::default(), range(3..9)), (source(items()), ()), items().zip(3..9), n; * *);
    }
}

#[test]
fn a_chain_is_walked_from_either_end() {
    for (length, n) in (0..6).flat_map(|length| (0..4).map(move |n| (length, n))) {
        let numbers: Vec<u8> = (0..length).collect();
        let walk = chain(Copied(List::default()), range(7..=9));
        let data = || (source(numbers.iter()), ());
        let standard = || numbers.iter().copied().chain(7..=9);
        stacks!(walk, data(), standard(), n; *);
        stacks!(Rev(walk), data(), standard().rev(), n; *);
    }
}

#[test]
fn strings_are_cut_as_the_standard_iterators_cut_them() {
    for line in [
        "",
        "\n",
        " ",
        "é a\u{3000}b🦀 \r\n\n c\r",
        "a\n\nb\n",
        "\r\nx  y ",
    ] {
        macro_rules! both_ways {
            ($($cut:ident: $method:ident),*) => {$(
                check(Text::<$cut>::default(), || borrowed(&line), line.$method());
                check(Rev(Text::<$cut>::default()), || borrowed(&line), line.$method().rev());
            )*};
        }
        both_ways!(Chars: chars, CharIndices: char_indices, Lines: lines, Words: split_whitespace);
        let counted = Zip(step_by(Text::<Chars>::default(), 2), endless(1_u8..));
        let standard = line.chars().step_by(2).zip(1_u8..);
        check(counted, || (borrowed(line), ()), standard);
    }
}

#[test]
fn a_place_past_the_end_of_other_data_gives_nothing() {
    let mut walk = Text::<Chars>::default();
    walk.pass(&borrowed("abc"), End::Front, 1);
    assert_eq!(walk.pass(&borrowed("é"), End::Front, 1), 1);
    let mut walk = List::default();
    walk.pass(&source([1, 2, 3].iter()), End::Front, 3);
    assert_eq!(walk.pass(&source([1].iter()), End::Front, 1), 1);
    let item = Fetch::<_, Again>::item(&walk, &mut source([1].iter()), End::Front);
    assert_eq!(item, None);
}
