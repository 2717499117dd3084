//! The smallest whole program: one script, a scheduler and a game loop.
//!
//! `cargo run --example entrance`

use std::time::Duration;

use coroutine_core::prelude::*;

/// The hero appears in mid-air, falls, and bounces to a stop.
#[co::coroutine]
fn entrance(#[world] game: &mut Game, me: usize) {
    yield_!(0.5); // half a simulated second
    game.opacity[me] = 1.0;
    yield_!(); // one tick
    wait_until!(game.landed[me]); // tested once a tick
    let hops = yield_!(bounce(me, 3)); // another coroutine, run to its end
    game.sounds.push(format!("thud x{hops}"));
}

/// Hops up to `limit` times, each half as fast as the last, and returns how often.
#[co::coroutine]
fn bounce(#[world] game: &mut Game, me: usize, limit: u32) -> u32 {
    let mut hops = 0;
    let mut speed = 4.0;
    while hops < limit && speed > 0.5 {
        game.speed[me] = speed;
        game.sounds.push("boing".into());
        wait_until!(game.landed[me]);
        hops += 1;
        speed /= 2.0;
    }
    hops
}

/// The world is any type of yours. Scripts borrow it afresh each time they resume.
struct Game {
    opacity: Vec<f32>,
    height: Vec<f32>,
    speed: Vec<f32>,
    landed: Vec<bool>,
    sounds: Vec<String>,
}

impl Game {
    fn apply_gravity(&mut self, dt: f32) {
        for body in (0..self.height.len()).filter(|&body| self.opacity[body] > 0.0) {
            self.speed[body] -= 9.8 * dt;
            self.height[body] = (self.height[body] + self.speed[body] * dt).max(0.0);
            self.landed[body] = self.height[body] == 0.0;
        }
    }
}

/// Runs the script to its end, and returns each sound with its time.
fn play() -> Vec<String> {
    let hero = 0;
    let mut game = Game {
        opacity: vec![0.0],
        height: vec![5.0],
        speed: vec![0.0],
        landed: vec![false],
        sounds: Vec::new(),
    };
    let dt = Duration::from_secs(1) / 60;
    let mut heard = Vec::new();

    let mut scheduler = Scheduler::new();
    scheduler.spawn(entrance(hero));
    while scheduler.running_count() > 0 {
        game.apply_gravity(dt.as_secs_f32());
        scheduler.run_frame(dt, &mut game);

        let now = scheduler.time().elapsed.as_secs_f32();
        for sound in game.sounds.drain(..) {
            heard.push(format!("{now:.1}s  {sound}"));
        }
    }
    heard
}

fn main() {
    for line in play() {
        println!("{line}");
    }
}

#[test]
fn the_hero_falls_for_a_second_and_hops_three_times() {
    let expected = ["1.5s  boing", "2.3s  boing", "2.7s  boing", "2.9s  thud x3"];
    assert_eq!(play(), expected);
}
