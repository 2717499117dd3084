//! The Warden's bullet patterns. Angles are in turns.

use coroutine_core::prelude::*;

use crate::arena::{Arena, Beam, Shot};
use crate::math::Point;

/// Rings of slow orbs, each aimed at the gaps of the one before.
#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn rings(#[world] arena: &mut Arena, count: u32) {
    arena.narrate(format!("  {count} rings of orbs"));
    let mut offset = arena.dice.between(0.0, 1.0);
    for _ in 0..count {
        for orb in 0..28 {
            let direction = Point::DOWN.turned(offset + orb as f32 / 28.0);
            arena.fire(Shot::Orb, arena.boss.at, direction);
        }
        offset += 0.5 / 28.0;
        yield_!('between_rings: 0.55);
    }
}

/// Fans of fast darts, aimed at the hero.
#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn fans(#[world] arena: &mut Arena, count: u32) {
    arena.narrate(format!("  {count} fans of darts"));
    for _ in 0..count {
        yield_!('aiming: 0.45);
        let aim = arena.boss.at.towards(arena.hero.at);
        for spread in [-0.06, -0.03, 0.0, 0.03, 0.06] {
            arena.fire(Shot::Dart, arena.boss.at, aim.turned(spread));
        }
    }
}

/// Five arms of embers. `every` keeps the beat exact, though it is no whole number of frames.
#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn spiral(#[world] arena: &mut Arena, spin: f32) {
    arena.narrate("  a spiral of embers");
    let mut beat = every(0.09);
    for step in 0..36 {
        for arm in 0..5 {
            let direction = Point::DOWN.turned(step as f32 * spin + arm as f32 / 5.0);
            arena.fire(Shot::Ember, arena.boss.at, direction);
        }
        yield_!('spinning: &mut beat);
    }
}

/// A warning that follows the hero, stops, and then burns.
#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn beam(#[world] arena: &mut Arena) {
    // Even if the Warden dies in mid-attack, no beam is left behind.
    defer! { arena.beam = None; }

    yield_!('tracking: tween!(1.2, |_| arena.beam = Some(Beam::warning(arena.hero.at.x))));
    yield_!('locked_on: 0.6);
    arena.narrate("  a beam from above");
    arena.beam = arena.beam.map(Beam::ignited);
    yield_!('burning: 0.9);
}
