//! The hero's bow and lives. The player only steers.

use coroutine_core::prelude::*;

use super::effects::hit_stop;
use crate::arena::Arena;

/// Sent by the game loop whenever something touches the hero.
pub const HIT: Signal = Signal::named("hit");

/// Ends with the hero's last life.
#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn hero(#[world] arena: &mut Arena) {
    while arena.hero.lives > 0 {
        yield_!('unhurt: race((shoot(), HIT)));
        arena.hero.lives -= 1;
        arena.narrate("The hero is hit!");
        // A signal is not remembered, so hits count for nothing until the loop comes round.
        yield_!('hurt: recover());
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn shoot(#[world] arena: &mut Arena) -> ! {
    loop {
        arena.arrows.push(arena.hero.at);
        yield_!('drawing: 0.11);
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn recover(#[world] arena: &mut Arena) {
    arena.hero.invulnerable = true;
    defer! { arena.hero.invulnerable = false; }

    arena.blast(arena.hero.at, 70.0);
    yield_!('reeling: hit_stop(0.15));
    if arena.hero.lives > 0 {
        yield_!('blinking: 1.2);
    }
}
