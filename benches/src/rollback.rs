//! The cost of a snapshot and a restore, against copying as many bytes twice.

use coroutine_core::prelude::*;

use crate::frames::by_hand::VecLoop;
use crate::frames::ours::{self, Ours};
use crate::frames::{Runner, period_of};
use crate::measure::run;
use crate::workload::{Subject, Workload};

/// The least that a snapshot holds beside a machine: its row, and its entry in a queue.
const BOOKKEEPING: usize = 24 + 12;

/// Long enough for every script to wake.
const FRAMES: u32 = 130;

pub fn workload() -> Workload {
    Workload {
        name: "rollback",
        description: "`snapshot_into` and `restore` of 10,000, half ticking and half on timers",
        count: 10_000,
        warm_up: 3,
        sample: 30,
        target: 3.0,
        baseline: ("two `clone_from`", |count| {
            let machines = size_of_val(&ours::ticker::<0>(0)) + size_of_val(&ours::sleeper(0, 0));
            Box::new(Copies {
                runner: under_way(count),
                live: vec![1; count as usize * (machines / 2 + BOOKKEEPING)],
                saved: Vec::new(),
            })
        }),
        ours: |count| {
            let (runner, snapshot) = (under_way(count), Snapshot::default());
            Box::new(Rollback { runner, snapshot })
        },
        peers: Vec::new(),
    }
}

fn under_way<R: Runner>(count: u32) -> R {
    let mut runner = R::default();
    for id in 0..count {
        match id % 2 {
            0 => runner.ticker::<0>(id),
            _ => runner.sleeper(id, period_of(id)),
        }
    }
    run(&mut runner, FRAMES);
    runner
}

struct Copies {
    /// Never rolled back: it gives the result of an undisturbed run.
    runner: VecLoop,
    live: Vec<u8>,
    saved: Vec<u8>,
}

impl Subject for Copies {
    fn frame(&mut self) {
        self.saved.clone_from(&self.live);
        self.live.clone_from(&self.saved);
    }

    fn result(&mut self) -> u64 {
        run(&mut self.runner, FRAMES);
        self.runner.result()
    }
}

struct Rollback {
    runner: Ours,
    snapshot: Snapshot<u64>,
}

impl Subject for Rollback {
    fn frame(&mut self) {
        let scheduler = &mut self.runner.scheduler;
        let taken = scheduler.snapshot_into(&mut self.snapshot);
        taken.expect("both scripts derive `Clone`");
        scheduler.restore(&self.snapshot);
    }

    fn result(&mut self) -> u64 {
        let sum = self.runner.sum;
        run(&mut self.runner, FRAMES / 2);
        self.runner.scheduler.restore(&self.snapshot);
        self.runner.sum = sum;
        run(&mut self.runner, FRAMES);
        self.runner.result()
    }
}
