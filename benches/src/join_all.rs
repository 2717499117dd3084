//! A long `join_all` from its start to its end, against the same parts spawned one by one.

use coroutine_core::prelude::*;

use crate::workload::{FRAME, Subject, Workload, checksum, scramble};

pub fn workload() -> Workload {
    Workload {
        name: "join-all",
        description: "10,000 parts, over 10,000 frames",
        count: 10_000,
        warm_up: 1,
        sample: 1,
        baseline: ("spawning them", |count| {
            Run::boxed(count, |scheduler, count| {
                (0..count).for_each(|id| _ = scheduler.spawn(part(id, count)));
            })
        }),
        ours: |count| Run::boxed(count, |scheduler, count| _ = scheduler.spawn(whole(count))),
        peers: Vec::new(),
    }
}

/// For each part, the frame in which it last ended.
type Ends = Vec<u32>;

#[co::coroutine]
fn part(#[world] ends: &mut Ends, #[cx] cx: &mut Cx<Ends>, id: u32, longest: u32) {
    yield_!(ticks(1 + scramble(id) % longest));
    ends[id as usize] = cx.frame() as u32;
}

#[co::coroutine]
fn whole(#[world] _: &mut Ends, count: u32) {
    yield_!(join_all((0..count).map(|id| part(id, count))));
}

type Spawn = fn(&mut Scheduler<Ends>, u32);

struct Run {
    scheduler: Scheduler<Ends>,
    ends: Ends,
    spawn: Spawn,
}

impl Run {
    fn boxed(count: u32, spawn: Spawn) -> Box<dyn Subject> {
        Box::new(Self {
            scheduler: Scheduler::new(),
            ends: vec![0; count as usize],
            spawn,
        })
    }
}

impl Subject for Run {
    fn frame(&mut self) {
        (self.spawn)(&mut self.scheduler, self.ends.len() as u32);
        while self.scheduler.running_count() > 0 {
            self.scheduler.run_frame(FRAME, &mut self.ends);
        }
    }

    fn result(&mut self) -> u64 {
        checksum(self.ends.iter().copied())
    }
}
