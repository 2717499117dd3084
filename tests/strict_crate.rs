//! Generated code compiles, and draws no lint, in a crate that gives it nothing to lean on.

#![no_std]
#![no_implicit_prelude]
#![forbid(unsafe_code)]
#![deny(warnings, clippy::pedantic, clippy::nursery)]
#![deny(
    missing_docs,
    missing_debug_implementations,
    unreachable_pub,
    unused_qualifications,
    unused_results
)]
#![deny(
    let_underscore_drop,
    single_use_lifetimes,
    trivial_casts,
    unused_lifetimes,
    rust_2018_idioms
)]

use ::core::assert_eq;
use ::core::iter::Iterator as _;
use ::core::option::Option::{self as Maybe, None as Nothing, Some as Just};
use ::coroutine_core::{Coroutine as _, Cx, co, every, race};

/// These stand in the way of any short path in generated code.
#[allow(dead_code, clippy::redundant_pub_crate)]
mod decoys {
    pub(crate) struct Option;
    pub(crate) struct Some;
    pub(crate) struct None;
    pub(crate) struct State;
    pub(crate) struct Step;
    pub(crate) struct Send;
    pub(crate) struct Clone;
    pub(crate) struct Result;
    pub(crate) struct Ok;
    pub(crate) mod core {}
}
#[expect(unused_imports)]
use decoys::*;

struct Guard(u8);

#[co::generator(yields = u8)]
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
fn digits(mut list: [u8; 3], (low, _): (u8, u8)) {
    for digit in &mut list {
        *digit += low;
        yield_!(*digit);
    }
    for digit in (0..=low).rev() {
        let digit = if digit > 0 {
            digit
        } else {
            yield_!(9);
            0
        };
        yield_!('counting: digit);
    }
}

#[co::generator(yields = u8)]
fn twice() {
    let _guard = Guard(0);
    let mut history = [0_u8; 64];
    for pass in 0..2 {
        yield_from!(digits([history[0]; 3], (pass, 0)));
        history[0] += 1;
    }
}

/// Counts to three.
#[co::coroutine(name = Counter)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub fn counter(#[world] count: &mut u32) {
    let limit: u32 = 3;
    while *count < limit {
        *count += 1;
        yield_!();
    }
}

#[co::coroutine]
#[derive(Clone)]
fn script(#[world] count: &mut u32, #[cx] cx: &mut Cx<u32>, limit: Maybe<u32>) -> Maybe<u32> {
    defer! { *count += 100; }
    let limit = limit?;
    yield_!(counter());
    let Just(rest) = limit.checked_sub(*count) else {
        yield_!(0.5);
        return Nothing;
    };
    match rest {
        0 => wait_until!(cx.elapsed().as_secs() > 0),
        n if n > 5 => yield_!(tween!(1.0, |t| *count += if t < 0.5 { n } else { 0 })),
        1 => {
            let mut beat = every(1.0);
            let _winner = yield_!(race((&mut beat, until!(*count > rest))));
        }
        _ => {}
    }
    Just(rest)
}

#[test]
fn it_runs() {
    assert_eq!(twice().map(|digit| Guard(digit).0).sum::<u8>(), 25);
    let (mut machine, mut count, mut cx) = (script(Just(5)), 0, Cx::detached());
    let output = (0..9).find_map(|_| machine.resume(&mut count, &mut cx).complete());
    assert_eq!((output, count), (Just(Just(2)), 103));
}
