//! What only looks like a mistake compiles, with no warning.

#![deny(warnings)]

use coroutine_core::prelude::*;

use crate::support::run;

#[co::generator(yields = u8)]
fn count(from: u8) {
    yield_!(from);
}

struct Twice;

impl Twice {
    /// Nests the free function, and not itself.
    #[co::generator(yields = u8)]
    fn count(from: u8) {
        yield_from!(count(from));
        yield_from!(count(from + 1));
    }
}

struct Game(u8);

struct Query(u8);

#[co::coroutine]
#[allow(clippy::needless_lifetimes)]
fn answer<'a>(game: &'a mut Game, query: Query) {
    yield_!();
    game.0 = query.0;
}

#[test]
fn they_run() {
    assert_eq!(run(Twice::count(1)).0, [1, 2]);
    let (mut game, mut cx) = (Game(0), Cx::detached());
    let mut machine = answer(&mut game, Query(7));
    while machine.resume(&mut (), &mut cx).complete().is_none() {}
    drop(machine);
    assert_eq!(game.0, 7);
}
