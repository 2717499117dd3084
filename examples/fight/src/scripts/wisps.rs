//! The Warden's minions. Each has a script of its own, which ends when its owner is removed.

use coroutine_core::prelude::*;

use crate::arena::{Arena, Shot};
use crate::math::Point;

/// The order to fire, which every wisp obeys at once.
pub const VOLLEY: Signal = Signal::named("volley");

/// Hides the Warden behind `count` wisps, and ends when they have all been shot down.
#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn summon(#[world] arena: &mut Arena, #[cx] cx: &mut Cx<Arena>, count: u64) {
    arena.narrate(format!("  {count} wisps, and a shield"));
    arena.boss.shielded = true;
    defer! {
        arena.boss.shielded = false;
        for id in 1..=count {
            cx.remove_owner(Owner::new(id));
        }
    }

    let mut wisps = Vec::new();
    for id in 1..=count {
        let me = Owner::new(id);
        let angle = 0.5 * id as f32 / (count + 1) as f32 - 0.25;
        let post = arena.boss.at + Point::DOWN.turned(1.3 * angle) * 190.0;
        wisps.push(cx.spawn_with(SpawnOptions::new().owner(me), wisp(me, post)));
    }
    yield_!('guarded: race((join_all(wisps), give_orders())));
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn give_orders(#[world] arena: &mut Arena, #[cx] cx: &mut Cx<Arena>) -> ! {
    loop {
        yield_!('waiting: 1.4);
        let heard = cx.notify(VOLLEY);
        arena.narrate(format!("  \"Fire!\" (wisps that hear it: {heard})"));
    }
}

/// A wisp's script never asks whether the wisp is still alive: shooting it down cancels it.
#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn wisp(#[world] arena: &mut Arena, me: Owner, post: Point) -> ! {
    let nest = arena.boss.at;
    arena.add_wisp(me, nest);
    defer! { arena.remove_wisp(me); }

    yield_!('emerging: tween!(0.8, |t| arena.wisp(me).at = nest.eased(post, t)));
    loop {
        yield_!('listening: VOLLEY);
        let aim = post.towards(arena.hero.at);
        for _ in 0..4 {
            arena.fire(Shot::Spark, post, aim);
            yield_!('firing: 0.1);
        }
    }
}
