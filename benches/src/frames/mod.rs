//! The cost of whole frames: scripts that a scheduler, an executor or a plain loop runs.

mod boxed;
pub mod by_hand;
pub mod executors;
mod local_pool;
pub mod ours;

use self::boxed::Boxed;
use self::by_hand::VecLoop;
use self::executors::{Cosync, Koryto};
use self::local_pool::LocalPool;
use self::ours::Ours;
use crate::workload::{Build, Subject, Workload, period_of, scramble};

/// How many frames a [`Runner::brief`] script waits.
const LIFE: u32 = 10;

/// The world: a number for each script.
pub type Cells = Vec<u32>;

/// Runs scripts, each of which adds to the cell at its `id`.
///
/// A script first wakes in the frame after it is spawned.
pub trait Runner: Subject + 'static {
    fn new(cells: Cells) -> Self;
    /// Spawns one that adds its [`work`] in every frame. Each `KIND` is a type of its own.
    fn ticker<const KIND: u32>(&mut self, id: u32);
    /// Spawns one that adds `period` every `period` frames.
    fn sleeper(&mut self, id: u32, period: u32);
    /// Spawns one that waits [`LIFE`] frames, adds one and ends.
    fn brief(&mut self, id: u32);
}

#[inline(always)]
fn add(cells: &mut [u32], id: u32, amount: u32) {
    let cell = &mut cells[id as usize];
    *cell = cell.wrapping_add(amount);
}

/// Little, so that the cost of scheduling shows.
#[inline(always)]
fn work<const KIND: u32>(count: &mut u32) -> u32 {
    *count += 1;
    count.rotate_left(KIND)
}

pub fn runner<R: Runner>(count: u32) -> R {
    R::new(vec![0; count as usize])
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
    let workload = |name, description, baseline, builds: [Build; 6]| Workload {
        name,
        description,
        count: 100_000,
        warm_up: 3 * LIFE,
        sample: 8,
        baseline: (baseline, builds[0]),
        ours: builds[1],
        peers: ["closures", "koryto", "cosync", "LocalPool"]
            .into_iter()
            .zip(builds.into_iter().skip(2))
            .collect(),
    };
    let about = "100,000 of one type tick";
    let tick = workload("tick", about, "a loop", for_each_runner!(tick));

    let about = "the same, of 8 shuffled types";
    let mut types = workload("types", about, "", for_each_runner!(types));
    // One `Vec` for each type would not keep the order.
    types.baseline = types.peers.remove(0);

    let scan = "a scan";
    let about = "100,000 loop on timers";
    let mut timers = workload("timers", about, scan, for_each_runner!(timers));
    // The load differs from frame to frame, so a sample spans the longest wait.
    (timers.warm_up, timers.sample) = (240, 120);

    let about = "100,000 sleep and 100 tick";
    let mut sleep = workload("sleep", about, scan, for_each_runner!(sleep));
    sleep.sample = 30;

    let about = "10,000 a frame are spawned, and soon end";
    let retain = "a list";
    let churn = workload("churn", about, retain, for_each_runner!(churn));

    [tick, types, timers, sleep, churn]
}

pub fn tick<R: Runner>(count: u32) -> Box<dyn Subject> {
    let mut runner = runner::<R>(count);
    (0..count).for_each(|id| runner.ticker::<0>(id));
    Box::new(runner)
}

fn types<R: Runner>(count: u32) -> Box<dyn Subject> {
    let mut runner = runner::<R>(count);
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
    let mut runner = runner::<R>(count);
    for id in 0..count {
        runner.sleeper(id, 1_000_000);
        if id % 1000 == 0 {
            runner.ticker::<0>(id);
        }
    }
    Box::new(runner)
}

fn timers<R: Runner>(count: u32) -> Box<dyn Subject> {
    let mut runner = runner::<R>(count);
    (0..count).for_each(|id| runner.sleeper(id, period_of(id)));
    Box::new(runner)
}

fn churn<R: Runner>(count: u32) -> Box<dyn Subject> {
    Box::new(Churn {
        runner: runner::<R>(count),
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
