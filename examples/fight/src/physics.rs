//! Movement and collisions: the part of a game that is better as plain code than as a script.

use coroutine_core::prelude::Owner;

use crate::arena::{Arena, Beam, Boss, HEIGHT, Hero, WIDTH, Wisp};
use crate::math::{Point, point};

const ARROW_SPEED: f32 = 620.0;
const BLAST_SECONDS: f32 = 0.4;

/// What the scripts need to hear of.
pub enum Collision {
    HeroHit,
    WispShotDown(Owner),
}

/// Moves everything on by `dt` seconds, with the hero heading for `steering`.
pub fn step(arena: &mut Arena, steering: Point, dt: f32) -> Vec<Collision> {
    let mut collisions = Vec::new();
    if dt > 0.0 {
        travel(arena, steering, dt);
        land_arrows(arena, &mut collisions);
        if hero_is_hit(arena) {
            collisions.push(Collision::HeroHit);
        }
    }
    collisions
}

/// Where a hero at `from` is after steering for `dt` seconds.
pub fn steer(from: Point, steering: Point, dt: f32) -> Point {
    let to = from + steering * (Hero::SPEED * dt / steering.length().max(1.0));
    point(
        to.x.clamp(12.0, WIDTH - 12.0),
        to.y.clamp(60.0, HEIGHT - 40.0),
    )
}

fn travel(arena: &mut Arena, steering: Point, dt: f32) {
    let inside =
        |at: Point| (-8.0..WIDTH + 8.0).contains(&at.x) && (-8.0..HEIGHT + 8.0).contains(&at.y);
    arena.hero.at = steer(arena.hero.at, steering, dt);
    arena.bullets.retain_mut(|bullet| {
        bullet.at += bullet.velocity * dt;
        inside(bullet.at)
    });
    arena.arrows.retain_mut(|arrow| {
        arrow.y -= ARROW_SPEED * dt;
        inside(*arrow)
    });
    arena.blasts.retain_mut(|blast| {
        blast.age += dt / BLAST_SECONDS;
        blast.age < 1.0
    });
}

fn land_arrows(arena: &mut Arena, collisions: &mut Vec<Collision>) {
    for arrow in std::mem::take(&mut arena.arrows) {
        let struck = |wisp: &&mut Wisp| wisp.health > 0 && arrow.distance(wisp.at) < Wisp::RADIUS;
        if let Some(wisp) = arena.wisps.iter_mut().find(struck) {
            wisp.health -= 1;
            if wisp.health == 0 {
                collisions.push(Collision::WispShotDown(wisp.owner));
            }
            arena.blast(arrow, 12.0);
        } else if arena.boss.health > 0 && arrow.distance(arena.boss.at) < Boss::RADIUS {
            if !arena.boss.shielded {
                arena.boss.health -= 1;
                arena.blast(arrow, 12.0);
            }
        } else {
            arena.arrows.push(arrow);
        }
    }
}

fn hero_is_hit(arena: &Arena) -> bool {
    let hero = &arena.hero;
    let burnt = |beam: Beam| beam.burning && (beam.x - hero.at.x).abs() < Beam::RADIUS;
    let mut bullets = arena.bullets.iter();
    let shot = bullets.any(|it| it.at.distance(hero.at) < it.kind.radius() + Hero::RADIUS);
    shot || arena.beam.is_some_and(burnt)
}
