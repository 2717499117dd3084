use coroutine_core::prelude::*;
use coroutine_core::{Lend, Lent};

#[derive(Lend)]
struct Frame<'a> {
    name: &'a str,
}

fn steal(world: &mut Lent<Frame<'static>>) -> &'static str {
    world.with(|frame| frame.name)
}

fn steal_by_reading(world: &Lent<Frame<'static>>, kept: &mut &'static str) {
    world.with_ref(|frame| *kept = frame.name);
}

fn plant(world: &mut Lent<Frame<'static>>, short: &str) {
    world.with(|frame| frame.name = short);
}

#[co::coroutine]
fn hold(#[world(lent)] frame: &mut Frame<'_>) {
    let name = frame.name;
    yield_!();
    frame.name = name;
}

fn main() {}
