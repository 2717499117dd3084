use coroutine_core::prelude::*;

#[co::coroutine]
fn changes_the_key(#[world] health: &mut Vec<u32>, mut who: usize) {
    #[again]
    let mine = &mut health[who];
    who += 1;
    yield_!();
    *mine += 1;
}

#[co::coroutine]
fn assigns_to_the_name(#[world] health: &mut Vec<u32>) {
    #[again]
    let mut count = health.len();
    yield_!();
    count += 1;
    yield_!();
    health.truncate(count);
}

#[co::coroutine]
fn yields_in_the_value(#[world] health: &mut Vec<u32>) {
    #[again]
    let mine = &mut health[wait_until!(health.len() > 1 => 1)];
    yield_!();
    *mine += 1;
}

#[co::coroutine]
fn would_skip_a_defer(#[world] health: &mut Vec<u32>) {
    #[again]
    let Some(mine) = health.first_mut() else { return };
    {
        defer! { println!("over"); }
        yield_!();
    }
    *mine += 1;
}

#[co::coroutine]
fn changes_the_key_by_a_method(#[world] health: &mut Vec<u32>, mut queue: Vec<usize>) {
    #[again]
    let mine = &mut health[queue[0]];
    queue.reverse();
    yield_!();
    *mine += 1;
}

#[co::coroutine]
fn changes_the_key_in_a_macro(#[world] health: &mut Vec<u32>, mut who: usize) {
    macro_rules! next {
        () => {
            who += 1
        };
    }
    #[again]
    let mine = &mut health[who];
    next!();
    yield_!();
    *mine += 1;
}

#[co::coroutine]
fn swaps_two_names(#[world] health: &mut Vec<u32>) {
    #[again]
    let (mut mine, mut theirs) = health.split_at_mut(1);
    std::mem::swap(&mut mine, &mut theirs);
    yield_!();
    mine[0] += theirs[0];
}

#[co::coroutine]
fn changes_the_key_above_a_defer(#[world] health: &mut Vec<u32>, mut who: usize) {
    #[again]
    let Some(mine) = health.get_mut(who) else { return };
    who += 1;
    defer! { println!("over"); }
    *mine += 1;
}

#[co::coroutine]
fn stands_between_beats(#[world] health: &mut Vec<u32>, mut slow: Every) {
    #[again]
    let Some(mine) = health.first_mut() else { return };
    let mut fast = every(0.1);
    yield_!(race((&mut slow, &mut fast)));
    *mine += 1;
}

fn target() -> usize {
    0
}

#[co::coroutine]
fn hides_its_function_from_a_defer(#[world] health: &mut Vec<u32>) {
    #[again]
    let Some(mine) = health.get_mut(target()) else { return };
    let target = || 1;
    defer! { println!("{}", target()); }
    yield_!();
    *mine += 1;
}

#[co::coroutine]
fn hides_a_return_from_a_defer(#[world] health: &mut Vec<u32>) {
    macro_rules! give_up {
        () => {
            return
        };
    }
    #[again]
    let Some(mine) = health.first_mut() else { give_up!() };
    defer! { println!("over"); }
    yield_!();
    *mine += 1;
}

#[co::coroutine]
fn leaves_its_type_open_for_a_defer(#[world] health: &mut Vec<u32>, is_hard: bool) {
    #[again]
    let bonus = if is_hard { [2, 4] } else { [1, 2] };
    defer! { println!("{}", !bonus[0]); }
    yield_!();
    health.push(bonus[1]);
}

fn main() {}
