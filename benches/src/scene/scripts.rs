//! The scene's scripts as coroutines: two that are only nested, and twelve that are spawned.

use coroutine_core::prelude::*;

use super::world::World;
use crate::workload::ms;

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn walk(#[world] w: &mut World, me: u32, by: f32) {
    let from = w.at(me).x;
    yield_!(tween!(ms(800), |t| w.at(me).x = from + by * t));
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
fn attack(#[world] w: &mut World, me: u32) {
    yield_!(ms(300));
    for _ in 0..6u32 {
        w.mark(me, 1);
        yield_!();
    }
    yield_!(ms(500));
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn patrol(#[world] w: &mut World, me: u32) {
    loop {
        yield_!(ms(w.about(me, 1500)));
        yield_!(walk(me, 3.0));
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn turret(#[world] w: &mut World, #[cx] cx: &mut Cx<World>, me: u32) {
    loop {
        wait_until!(w.sees(me));
        for _ in 0..3u32 {
            cx.spawn(bullet(me));
            yield_!(ms(150));
        }
        yield_!(ms(2000));
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn bullet(#[world] w: &mut World, me: u32) {
    for flown in 0..30u32 {
        w.mark(me, flown);
        yield_!();
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn door(#[world] w: &mut World, me: u32) {
    loop {
        yield_!(Signal::new(w.channel(me).into()));
        yield_!(walk(me, 1.0));
        yield_!(ms(3000));
        w.mark(me, 2);
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn blinker(#[world] w: &mut World, me: u32) {
    loop {
        w.mark(me, 3);
        yield_!(ms(w.about(me, 250)));
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn guard(#[world] w: &mut World, me: u32) {
    loop {
        yield_!(ms(w.about(me, 2000)));
        if yield_!(timeout(ms(2000), until!(w.sees(me)))).is_some() {
            yield_!(attack(me));
        }
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn regen(#[world] w: &mut World, me: u32) {
    loop {
        w.mark(me, 4);
        yield_!(ticks(w.about(me, 30)));
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn spinner(#[world] w: &mut World, #[cx] cx: &mut Cx<World>, me: u32) {
    loop {
        w.at(me).x += cx.delta_secs();
        yield_!();
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn trap(#[world] w: &mut World, #[cx] cx: &mut Cx<World>, me: u32) {
    loop {
        yield_!(ms(w.about(me, 5000)));
        cx.spawn(poison(me));
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn poison(#[world] w: &mut World, me: u32) {
    defer! { w.mark(me, 5); }
    for _ in 0..5u32 {
        w.mark(me, 6);
        yield_!(ms(500));
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn villager(#[world] w: &mut World, me: u32) {
    loop {
        match yield_!(race((
            Signal::new(w.channel(me).into()),
            ms(w.about(me, 3000))
        ))) {
            Either::First(()) => yield_!(walk(me, -5.0)),
            Either::Second(()) => w.mark(me, 7),
        }
    }
}

#[co::coroutine]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub fn boss(#[world] w: &mut World, me: u32) {
    loop {
        yield_!(ms(w.about(me, 4000)));
        for _ in 0..2u32 {
            yield_!(attack(me));
        }
        yield_!(walk(me, 2.0));
    }
}
