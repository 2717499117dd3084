//! Transient coroutines that change nothing, of which no save or handle may show a trace.

use coroutine_core::prelude::*;

use super::game::Game;
use crate::scene::{OWNERS, POINTS, Setup};

/// Spawns the bystander, if any, that comes before the `nth` call of a scene.
pub fn arrive(scheduler: &mut Scheduler<Game>, setup: Setup, nth: usize) {
    let mut options = SpawnOptions::new().transient().at(POINTS[nth % 4]);
    // The owner check would be asked more often, and so remove owners sooner.
    if !setup.owner_check && nth.is_multiple_of(2) {
        options = options.owner(Owner::new((nth / 2 % OWNERS) as u64));
    }
    match nth % 5 {
        0 => _ = scheduler.spawn_with(options, linger(nth as u32 % 7)),
        1 => _ = scheduler.spawn_with(options, bring_friends()),
        2 => {
            let handle = scheduler.spawn_with(options, linger(2));
            scheduler.pause(handle);
        }
        _ => {}
    }
}

#[co::coroutine]
fn linger(rounds: u32) {
    for _ in 0..rounds {
        yield_!(race((Signal::new(0), 0.05, ticks(4))));
        yield_!();
    }
}

#[co::coroutine]
fn bring_friends(#[cx] cx: &mut Cx<Game>) {
    cx.spawn_child(linger(100));
    let friend = cx.spawn_child(linger(2));
    yield_!(friend);
}
