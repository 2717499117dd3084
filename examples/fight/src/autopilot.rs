//! A stand-in for a player. It has no memory, so it plays the same after a rollback or a load.

use crate::arena::{Arena, Beam, Bullet, HEIGHT};
use crate::math::{Point, point};
use crate::physics::steer;

/// How far ahead it looks, in seconds: not far enough to get out of every corner.
const FORESIGHT: f32 = 0.1;

/// Steers under the nearest target, and away from what is about to hit.
pub fn autopilot(arena: &Arena) -> Point {
    let hero = arena.hero.at;
    let wisps = arena.wisps.iter().map(|wisp| wisp.at);
    let nearest = wisps.min_by(|a, b| hero.distance(*a).total_cmp(&hero.distance(*b)));
    let goal = point(nearest.unwrap_or(arena.boss.at).x, HEIGHT - 130.0);

    let close = |bullet: &&Bullet| bullet.at.distance(hero) < 70.0;
    let threats: Vec<_> = arena.bullets.iter().filter(close).collect();
    let cost = |steering: Point| {
        let at = steer(hero, steering, FORESIGHT);
        let mut danger = 0.0;
        for bullet in &threats {
            let gap = at.distance(bullet.at + bullet.velocity * FORESIGHT);
            danger += (19.0 - gap).max(0.0);
        }
        if let Some(beam) = arena.beam {
            danger += (Beam::RADIUS + 24.0 - (beam.x - at.x).abs()).max(0.0);
        }
        at.distance(goal) + 10.0 * danger
    };

    let axis = [0.0, -1.0, 1.0];
    let choices = axis.into_iter().flat_map(|x| axis.map(|y| point(x, y)));
    let costed = choices.map(|steering| (cost(steering), steering));
    let best = costed.min_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or(Point::default(), |(_, steering)| steering)
}
