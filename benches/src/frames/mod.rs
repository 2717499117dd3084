//! The cost of whole frames: scripts that a scheduler, an executor or a plain loop runs.

mod boxed;
pub mod by_hand;
mod executors;
mod local_pool;
pub mod ours;

use self::boxed::Boxed;
use self::by_hand::VecLoop;
use self::executors::{Cosync, Koryto};
use self::local_pool::LocalPool;
use self::ours::Ours;
use crate::workload::{Build, Subject, Workload, scramble};

/// How many frames a [`Runner::brief`] script works in.
const LIFE: u32 = 10;

/// Runs scripts, each of which counts its wakes and adds [`work`] to a sum on each one.
///
/// A script first wakes in the frame after it is spawned.
pub trait Runner: Subject + Default + 'static {
    /// Spawns one that wakes every frame. Each `KIND` is a type of its own.
    fn ticker<const KIND: u32>(&mut self, id: u32);
    /// Spawns one that wakes every `period` frames.
    fn sleeper(&mut self, id: u32, period: u32);
    /// Spawns one that wakes every frame, and ends [`LIFE`] frames after its first.
    fn brief(&mut self, id: u32);
}

/// Little, so that the cost of scheduling shows.
#[inline(always)]
fn work<const KIND: u32>(id: u32, count: &mut u32) -> u64 {
    *count += 1;
    (id ^ *count).rotate_left(KIND).into()
}

/// A set-up function as each runner has it.
macro_rules! for_each_runner {
    ($build:ident) => {
        [
            $build::<VecLoop>,
            $build::<Ours>,
            $build::<Boxed>,
            $build::<Koryto>,
            $build::<Cosync>,
            $build::<LocalPool>,
        ]
    };
}

pub fn workloads() -> [Workload; 5] {
    let workload = |name, description, target, builds: [Build; 6]| Workload {
        name,
        description,
        count: 100_000,
        warm_up: 3 * LIFE,
        sample: 8,
        target,
        baseline: ("`Vec` loop", builds[0]),
        ours: builds[1],
        peers: ["boxed closures", "koryto", "cosync", "LocalPool"]
            .into_iter()
            .zip(builds.into_iter().skip(2))
            .collect(),
    };
    let about = "100,000 of one type wake every frame";
    let tick = workload("tick", about, 2.0, for_each_runner!(tick));

    let about = "the same, 8 types in random order";
    let mut mixed = workload("mixed", about, 1.0, for_each_runner!(mixed));
    // One `Vec` for each type would not keep the order.
    mixed.baseline = mixed.peers.remove(0);

    let about = "100,000 asleep and 100 ticking";
    let mut sleep = workload("sleep", about, 0.02, for_each_runner!(sleep));
    sleep.sample = 60;

    let about = "100,000 looping on waits of 6 to 120 frames";
    let mut timers = workload("timers", about, 1.0, for_each_runner!(timers));
    // The load differs from frame to frame, so a sample spans the longest wait.
    (timers.warm_up, timers.sample) = (240, 120);

    let about = "10,000 spawned a frame, each living 10 frames";
    let churn = workload("churn", about, 5.0, for_each_runner!(churn));

    [tick, mixed, sleep, timers, churn]
}

pub fn tick<R: Runner>(count: u32) -> Box<dyn Subject> {
    let mut runner = R::default();
    (0..count).for_each(|id| runner.ticker::<0>(id));
    Box::new(runner)
}

fn mixed<R: Runner>(count: u32) -> Box<dyn Subject> {
    let mut runner = R::default();
    for id in 0..count {
        match scramble(id) % 8 {
            0 => runner.ticker::<0>(id),
            1 => runner.ticker::<1>(id),
            2 => runner.ticker::<2>(id),
            3 => runner.ticker::<3>(id),
            4 => runner.ticker::<4>(id),
            5 => runner.ticker::<5>(id),
            6 => runner.ticker::<6>(id),
            _ => runner.ticker::<7>(id),
        }
    }
    Box::new(runner)
}

fn sleep<R: Runner>(count: u32) -> Box<dyn Subject> {
    let mut runner = R::default();
    for id in 0..count {
        runner.sleeper(id, 1_000_000);
        if id % 1000 == 0 {
            runner.ticker::<0>(id);
        }
    }
    Box::new(runner)
}

pub fn period_of(id: u32) -> u32 {
    6 + scramble(id) % 115
}

fn timers<R: Runner>(count: u32) -> Box<dyn Subject> {
    let mut runner = R::default();
    (0..count).for_each(|id| runner.sleeper(id, period_of(id)));
    Box::new(runner)
}

fn churn<R: Runner>(count: u32) -> Box<dyn Subject> {
    Box::new(Churn {
        runner: R::default(),
        each_frame: count / LIFE,
    })
}

struct Churn<R> {
    runner: R,
    each_frame: u32,
}

impl<R: Runner> Subject for Churn<R> {
    fn frame(&mut self) {
        (0..self.each_frame).for_each(|id| self.runner.brief(id));
        self.runner.frame();
    }

    fn result(&mut self) -> u64 {
        self.runner.result()
    }
}
