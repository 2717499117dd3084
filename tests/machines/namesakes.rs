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

#[co::coroutine]
fn with_a_local_called_boxed() {
    let boxed = std::boxed::Box::new(1);
    yield_!();
    drop(boxed);
}

#[test]
fn a_local_called_boxed_asks_nothing_of_the_world() {
    let mut number = 1;
    let mut world = &mut number;
    let step = with_a_local_called_boxed().resume(&mut world, &mut Cx::detached());
    assert!(step.yielded().is_some());
}

/// It cannot be cloned, and has a name that a type parameter might have.
struct A;

struct Tag<T>(std::marker::PhantomData<T>);

impl<T> Clone for Tag<T> {
    fn clone(&self) -> Self {
        Self(std::marker::PhantomData)
    }
}

#[co::generator(yields = u8)]
#[derive(Clone)]
fn tagged(_tag: Tag<A>) {
    yield_!(1);
}

#[coroutines]
impl<Item> Tag<Item> {
    #[generator(yields = Item)]
    #[derive(Clone)]
    fn once(item: Item) {
        yield_!(item);
    }
}

#[test]
fn only_real_type_parameters_get_the_bounds_of_a_derive() {
    assert!(tagged(Tag(std::marker::PhantomData)).clone().eq([1]));
    assert!(Tag::once(2).clone().eq([2]));
}

#[co::generator(yields = String)]
#[derive(Clone, Serialize, Deserialize)]
fn announce(line: impl Into<String>) {
    yield_!(String::new());
    yield_!(line.into());
}

#[test]
fn a_parameter_that_takes_any_text_saves_a_literal_or_a_string() {
    assert_eq!(crate::support::run_saved(announce("a")).0, ["", "a"]);
    assert_eq!(
        crate::support::run_saved(announce(String::from("b"))).0,
        ["", "b"]
    );
}
