//! The Warden: an entrance, three phases and a downfall.

use coroutine_core::prelude::*;

use super::attacks::{beam, fans, rings, spiral};
use super::effects::hit_stop;
use super::hero::hero;
use super::wisps::summon;
use crate::arena::{Arena, Boss, Outcome, WIDTH};
use crate::math::{Point, point};

/// The whole fight.
#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn encounter(#[world] arena: &mut Arena, #[cx] cx: &mut Cx<Arena>) {
    arena.narrate("The Warden descends.");
    yield_!('entrance: glide(Boss::HOME, 1.5));

    let player = cx.spawn(hero());
    match yield_!('fighting: race((warden(), player))) {
        Either::First(()) => {
            cx.cancel(player);
            yield_!('won: downfall());
            arena.outcome = Some(Outcome::Victory);
        }
        Either::Second(_) => {
            arena.narrate("The hero falls.");
            arena.outcome = Some(Outcome::Defeat);
        }
    }
}

/// Each phase loops for ever, and loses a race against the health bar. That cancels it in
/// mid-attack, and the attack's `defer!` blocks tidy up.
#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn warden(#[world] arena: &mut Arena) {
    yield_!('phase_1: race((prowl(), until!(arena.boss.health <= 120))));
    arena.narrate("Its armour cracks.");
    yield_!('cracked: stagger());

    yield_!('phase_2: race((command(), until!(arena.boss.health <= 60))));
    arena.narrate("Its armour shatters.");
    yield_!('shattered: stagger());

    yield_!('phase_3: race((rage(), until!(arena.boss.health == 0))));
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn prowl(#[world] arena: &mut Arena) -> ! {
    arena.boss.phase = 1;
    arena.narrate("PHASE 1: it prowls.");
    loop {
        yield_!('ringing: rings(3));
        let lair = point(arena.dice.between(100.0, WIDTH - 100.0), Boss::HOME.y);
        yield_!('strafing: join((glide(lair, 1.6), fans(3))));
        yield_!('resting: 0.6);
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn command(#[world] arena: &mut Arena) -> ! {
    arena.boss.phase = 2;
    arena.narrate("PHASE 2: it calls for help.");
    loop {
        if yield_!('sheltering: timeout(9.0, summon(3))).is_some() {
            arena.narrate("With no wisps left, it is dazed.");
            yield_!('dazed: 4.0);
        }
        yield_!('ringing: rings(2));
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn rage(#[world] arena: &mut Arena) -> ! {
    arena.boss.phase = 3;
    arena.narrate("PHASE 3: it rages.");
    let mut spin = 0.021;
    loop {
        yield_!('storming: join((spiral(spin), beam())));
        spin = -spin;
        let overhead = point(arena.hero.at.x, Boss::HOME.y + 60.0);
        yield_!('pouncing: join((glide(overhead, 0.8), fans(2))));
        yield_!('panting: 1.5);
    }
}

/// Between phases the Warden cannot be hurt, and the air clears.
#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn stagger(#[world] arena: &mut Arena) {
    arena.boss.shielded = true;
    defer! { arena.boss.shielded = false; }

    arena.blast(arena.boss.at, 260.0);
    yield_!('reeling: hit_stop(0.25));
    arena.bullets.clear();
    yield_!('retreating: glide(Boss::HOME, 1.0));
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn downfall(#[world] arena: &mut Arena) {
    arena.narrate("The last arrow lands.");
    yield_!('reeling: hit_stop(0.5));
    arena.bullets.clear();
    for size in 1..=8 {
        let offset = Point::DOWN.turned(arena.dice.between(0.0, 1.0)) * Boss::RADIUS;
        arena.blast(arena.boss.at + offset, 25.0 * size as f32);
        yield_!('bursting: 0.15);
    }
    arena.narrate("The Warden is no more.");
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn glide(#[world] arena: &mut Arena, to: Point, duration: f32) {
    let from = arena.boss.at;
    yield_!('gliding: tween!(duration, |t| arena.boss.at = from.eased(to, t)));
}
