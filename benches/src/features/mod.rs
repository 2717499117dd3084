//! One feature at a time, against the leanest loop for the same work.

mod clocks;
mod futures;
mod lives;
mod shapes;
mod wakes;

use coroutine_core::prelude::*;

use crate::workload::{Build, FRAME, Subject, Workload, checksum};

pub fn workloads() -> impl Iterator<Item = Workload> {
    wakes::workloads()
        .into_iter()
        .chain([futures::workload()])
        .chain(lives::workloads())
        .chain(clocks::workloads())
        .chain(shapes::workloads())
}

fn workload(
    (name, description): (&'static str, &'static str),
    count: u32,
    baseline: (&'static str, Build),
    ours: Build,
) -> Workload {
    Workload {
        name,
        description,
        count,
        warm_up: 240,
        // The load differs from frame to frame, so a sample spans the cycle of each workload.
        sample: 64,
        baseline,
        ours,
        peers: Vec::new(),
    }
}

/// Scripts only add to their own tally, so the order in which they run does not show.
struct World {
    frame: u32,
    tallies: Vec<u32>,
}

impl World {
    fn note(&mut self, id: u32, what: u32) {
        let tally = &mut self.tallies[id as usize];
        *tally = tally.wrapping_add(what.wrapping_mul(self.frame));
    }
}

/// A world, and what plays one frame in it.
struct Game<F>(World, F);

impl<F: FnMut(&mut World)> Subject for Game<F> {
    fn frame(&mut self) {
        self.0.frame += 1;
        self.1(&mut self.0);
    }

    fn result(&mut self) -> u64 {
        checksum(self.0.tallies.iter().copied())
    }
}

fn new_world(count: u32) -> World {
    let tallies = vec![0; count as usize];
    World { frame: 0, tallies }
}

fn by_hand(count: u32, frame: impl FnMut(&mut World) + 'static) -> Box<dyn Subject> {
    Box::new(Game(new_world(count), frame))
}

/// `start` is called for each id, and `before` ahead of each frame.
fn scheduled(
    count: u32,
    start: impl Fn(&mut Scheduler<World>, &mut World, u32),
    before: impl Fn(&mut Scheduler<World>, &mut World) + 'static,
) -> Box<dyn Subject> {
    let (mut scheduler, mut world) = (Scheduler::new(), new_world(count));
    (0..count).for_each(|id| start(&mut scheduler, &mut world, id));
    Box::new(Game(world, move |world: &mut World| {
        before(&mut scheduler, world);
        scheduler.run_frame(FRAME, world);
    }))
}
