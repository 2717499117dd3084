//! Scripts whose states hold values under names that the compiler chose, or hold a local or not
//! by one of its rules.

use coroutine_core::prelude::*;
use serde::{Deserialize, Serialize};

use super::script::{World, scripts};

scripts! {
    operands(3),
    replies(),
    values(2),
    results(),
    Hero::walk(Hero { name: "Ann".into(), steps: 2 }),
    Hero::rest(Hero { name: "Bob".into(), steps: 5 }, 6),
    shadows(1),
    clashes(4),
    patterns((1, 2), "unused".into(), ("left".into(), 3, "right".into())),
    lifetimes("kept".into(), 9),
    borrows(Hero { name: "Cat".into(), steps: 1 }),
    late(true),
    large_arrays([[7; 11]; 3]),
    generators(),
    echo(2),
    doors(),
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn double(number: u32) -> u32 {
    yield_!();
    number * 2
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn operands(#[world] world: &mut World, mut base: u32) {
    let all = (base + 1, base.pow(2), 5, yield_!(double(base)));
    let mut cells = [0; 4];
    cells[base as usize - 1] += yield_!(double(all.3));
    let sum = base + {
        base += 10;
        yield_!(double(base))
    };
    world.note(("operands", all, cells, sum));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn replies(#[world] world: &mut World) {
    let all = [yield_!(double(1)), yield_!(double(2)), yield_!(double(3))];
    match yield_!(double(4)) {
        8 if yield_!(double(5)) == 0 => world.note("never"),
        other => world.note(("replies", all, other)),
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn values(#[world] world: &mut World, base: u32) {
    let all = (
        if base > 1 { yield_!(double(base)) } else { 0 },
        format!("<{}>", yield_!(double(3))),
        base > 0 && yield_!(double(4)) == 8,
        yield_!(double(5)),
    );
    world.note(("values", all));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn tidy(#[world] world: &mut World, early: bool) -> u32 {
    let mark = u32::from(early) + 40;
    defer! { world.note(("tidied", mark)); }
    yield_!();
    if early {
        return yield_!(double(6));
    }
    yield_!(double(7)) + 1
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn results(#[world] world: &mut World) {
    let both = yield_!(join((tidy(true), tidy(false))));
    world.note(("results", both));
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Hero {
    name: String,
    steps: u32,
}

#[coroutines]
impl Hero {
    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn walk(mut self, #[world] world: &mut World) {
        self.steps += 1;
        yield_!(until!(world.tick >= self.steps.into()));
        world.note(self);
    }

    #[coroutine]
    #[derive(Clone, Serialize, Deserialize)]
    fn rest(self, #[world] world: &mut World, self_: u32) {
        yield_!();
        world.note((self, self_));
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn shadows(#[world] world: &mut World, x: u32) {
    {
        let x = x + 10;
        {
            let x = x + 100;
            yield_!();
            world.note(("innermost", x));
        }
        yield_!();
        world.note(("inner", x));
    }
    let x = x + 1000;
    yield_!();
    world.note(("outer", x));
}

/// Takes the compiler's names for its own locals.
#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn clashes(#[world] world: &mut World, waiting: u32) {
    let (operand, x_2, x, r#type) = (waiting + 1, waiting + 2, waiting + 3, waiting + 4);
    {
        let x = x * 10;
        let pair = (x + 1, yield_!('r#loop: double(x)));
        world.note((x, pair));
    }
    yield_!('named:);
    world.note(("clashes", waiting, operand, x_2, x, r#type));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn patterns(
    #[world] world: &mut World,
    (x, y): (u32, u32),
    _: String,
    (_, middle, _): (String, u32, String),
) {
    yield_!();
    world.note(("patterns", x, y, middle));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn lifetimes(#[world] world: &mut World, _unmentioned: String, _number: u32) {
    let _guard = String::from("guard");
    let (used_before, dropped_later) = (String::from("before"), String::from("later"));
    let moved = String::from("moved");
    let mut overwritten = 1;
    world.note((used_before.len(), overwritten, moved));
    yield_!();
    overwritten = 2;
    drop(dropped_later);
    yield_!();
    world.note(("lifetimes", overwritten));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn borrows(#[world] world: &mut World, mut hero: Hero) {
    let steps = &mut hero.steps;
    let log = &mut world.log;
    yield_!();
    *steps += 1;
    log.push(format!("borrows {steps}"));
    let name = &hero.name;
    yield_!();
    world.note(name);
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn late(#[world] world: &mut World, first: bool) {
    let chosen;
    if first {
        yield_!();
        chosen = 1;
        yield_!();
    } else {
        chosen = 2;
    }
    if let Some(next) = u32::checked_add(chosen, 1) {
        yield_!();
        world.note(("late", chosen, next));
    }
}

/// serde has no arrays of over 32, so the one that is held is an array of arrays.
#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn large_arrays(#[world] world: &mut World, given: [[u8; 11]; 3]) {
    let mut grid = [[0_u8; 6]; 6];
    for row in 0..2 {
        grid[row][row + 1] = given[row][10] + 1;
        yield_!();
    }
    yield_!();
    world.note(("large", grid[0], grid[1], given[2][0]));
}

#[co::generator(yields = u32, resume = u32)]
#[derive(Clone, Serialize, Deserialize)]
fn adder(#[resume] first: u32) -> u32 {
    yield_!(first) + yield_!(first + 1)
}

#[co::generator(yields = u32, resume = u32, name = Tally)]
#[derive(Clone, Serialize, Deserialize)]
fn tally(#[resume] start: u32) -> u32 {
    let second: u32 = yield_!('counting: start);
    start + second
}

#[co::generator(yields = u32, resume = u32)]
#[derive(Clone, Serialize, Deserialize)]
fn delegator(#[resume] _: u32) -> u32 {
    yield_from!(adder(), 5) * yield_from!(tally(), 6)
}

#[co::generator(yields = u32, resume = String)]
#[derive(Clone, Serialize, Deserialize)]
fn deaf(#[resume] _: String) {
    yield_!(1);
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn generators(#[world] world: &mut World) {
    let (mut source, mut other) = (delegator(), deaf());
    other.resume("unheard".into());
    let mut sent = 1;
    while let Step::Yielded(got) = source.resume(sent) {
        sent += got;
        yield_!();
    }
    world.note(("generators", sent, other.resume(String::new())));
}

#[co::coroutine(name = Echo)]
#[derive(Clone, Serialize, Deserialize)]
fn echo(#[world] world: &mut World, volume: u32) {
    yield_!();
    if volume > 0 {
        let softer: Box<Echo> = Box::new(echo(volume - 1));
        yield_!(softer);
    }
    world.note(("echo", volume));
}

#[co::coroutine(name = Door)]
#[derive(Clone, Serialize, Deserialize)]
fn door(#[world] world: &mut World, delay: f32, keys: Vec<u32>) -> u32 {
    yield_!('shut: delay);
    let mut beat: Every = every(0.1);
    let beats: u32 = yield_!(&mut beat);
    for key in &keys {
        wait_until!(world.tick > 0);
        world.note(("door", key));
    }
    for turn in (0..=beats).rev().step_by(2) {
        yield_!(ticks(1));
        world.note(("turn", turn));
    }
    beats
}

#[co::coroutine(name = Doors)]
#[derive(Clone, Serialize, Deserialize)]
fn doors(#[world] world: &mut World) {
    let front: Door = door(0.05, vec![8]);
    let beats: u32 = yield_!(front);
    world.note(("doors", beats));
}
