//! Crowds of one owned script in the scene's world, each of which runs in every frame.

use coroutine_core::prelude::*;
use serde::{Deserialize, Serialize};

use super::by_hand::states::over;
use super::ours::{owner_lives, owner_of};
use super::world::World;
use crate::workload::{FRAME, FRAME_MS, Subject, Workload, ms, scramble};

const PATIENCE: u32 = 2000;

pub fn workloads() -> [Workload; 4] {
    let crowd = |name, description, by_hand, ours| Workload {
        name,
        description,
        count: 10_000,
        warm_up: 150,
        sample: 10,
        baseline: ("a loop", by_hand),
        ours,
        peers: Vec::new(),
    };
    [
        crowd(
            "timeout",
            "10,000 poll under a `timeout`",
            |count| looped(count, |_, _| PATIENCE, watch),
            |count| Box::new(Scheduled::new(count, watcher)),
        ),
        crowd(
            "tween",
            "10,000 are in a `tween!`",
            |count| looped(count, |_, me| Slide::new(me), Slide::update),
            |count| Box::new(Scheduled::new(count, |me| slider(me, length_of(me)))),
        ),
        crowd(
            "owned",
            "10,000 tick under an owner check",
            |count| {
                looped(
                    count,
                    |w, me| w.life(me).generation,
                    |generation, w, me| {
                        if w.life(me).generation == *generation {
                            w.at(me).marks += 1;
                        }
                    },
                )
            },
            |count| {
                let mut crowd = Scheduled::new(count, ticker);
                crowd.scheduler.set_owner_check(owner_lives);
                Box::new(crowd)
            },
        ),
        crowd(
            "struct",
            "10,000 tick, holding 512 bytes",
            |count| looped(count, |_, me| (false, Brain::new(me)), think),
            |count| Box::new(Scheduled::new(count, thinker)),
        ),
    ]
}

struct Scheduled {
    scheduler: Scheduler<World>,
    world: World,
}

impl Scheduled {
    fn new<C>(count: u32, script: impl Fn(u32) -> C) -> Self
    where
        C: Coroutine<World, Output = ()> + Send + 'static,
    {
        let (mut scheduler, mut world) = (Scheduler::new(), World::new(count));
        for me in 0..count {
            let owned = SpawnOptions::new().owner(owner_of(world.life(me)));
            scheduler.start_with(owned, script(me), &mut world);
        }
        Self { scheduler, world }
    }
}

impl Subject for Scheduled {
    fn frame(&mut self) {
        self.world.frame += 1;
        self.scheduler.run_frame(FRAME, &mut self.world);
    }

    fn result(&mut self) -> u64 {
        self.world.checksum()
    }
}

struct Looped<T, F> {
    states: Vec<(u32, T)>,
    update: F,
    world: World,
}

fn looped<T: 'static>(
    count: u32,
    state: impl Fn(&World, u32) -> T,
    update: impl Fn(&mut T, &mut World, u32) + 'static,
) -> Box<dyn Subject> {
    let world = World::new(count);
    let states = (0..count).map(|me| (me, state(&world, me))).collect();
    Box::new(Looped {
        states,
        update,
        world,
    })
}

impl<T, F: Fn(&mut T, &mut World, u32)> Subject for Looped<T, F> {
    fn frame(&mut self) {
        self.world.frame += 1;
        for (me, state) in &mut self.states {
            (self.update)(state, &mut self.world, *me);
        }
    }

    fn result(&mut self) -> u64 {
        self.world.checksum()
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn watcher(#[world] w: &mut World, me: u32) {
    loop {
        let seen = yield_!(timeout(ms(PATIENCE), until!(w.sees(me))));
        w.mark(me, 1 + u32::from(seen.is_some()));
    }
}

fn watch(left: &mut u32, w: &mut World, me: u32) {
    let seen = w.sees(me);
    if seen || over(left) {
        w.mark(me, 1 + u32::from(seen));
        *left = PATIENCE;
    }
}

fn length_of(me: u32) -> u32 {
    500 + scramble(me) % 1000
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn slider(#[world] w: &mut World, me: u32, length: u32) {
    loop {
        let from = w.at(me).x;
        yield_!(tween!(ms(length), |t| w.at(me).x = from + 3.0 * t));
    }
}

struct Slide {
    from: f32,
    gone: u32,
    length: u32,
}

impl Slide {
    fn new(me: u32) -> Self {
        let (from, gone, length) = (0.0, 0, length_of(me));
        Self { from, gone, length }
    }

    fn update(&mut self, w: &mut World, me: u32) {
        self.gone += FRAME_MS;
        let x = self.from + 3.0 * (self.gone as f32 / self.length as f32).min(1.0);
        w.at(me).x = x;
        if self.gone >= self.length {
            (self.from, self.gone) = (x, 0);
        }
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn ticker(#[world] w: &mut World, me: u32) {
    loop {
        yield_!();
        w.at(me).marks += 1;
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Brain {
    weights: [[u32; 25]; 5],
    mood: u32,
    seed: u32,
    turns: u32,
}

const _: () = assert!(size_of::<Brain>() == 512);

impl Brain {
    fn new(seed: u32) -> Self {
        let (weights, mood, turns) = ([[1; 25]; 5], 0, 0);
        Self {
            weights,
            mood,
            seed,
            turns,
        }
    }

    fn think(&mut self) -> u32 {
        self.seed = self.seed.wrapping_mul(1_664_525).wrapping_add(1);
        let roll = (self.seed >> 16) as usize;
        self.weights[roll % 4][roll / 4 % 16] += 1;
        self.turns += 1;
        self.weights[0][self.turns as usize % 16]
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn thinker(#[world] w: &mut World, me: u32) {
    let mut brain = Brain::new(me);
    loop {
        yield_!();
        w.mark(me, brain.think());
        yield_!();
        brain.mood += 1;
        w.mark(me, brain.mood);
    }
}

fn think((second, brain): &mut (bool, Brain), w: &mut World, me: u32) {
    if *second {
        brain.mood += 1;
        w.mark(me, brain.mood);
    } else {
        w.mark(me, brain.think());
    }
    *second = !*second;
}
