//! The scripts as coroutines. A frame is a whole `run_frame`, with all four points.

use coroutine_core::prelude::*;

use super::{Cells, LIFE, Runner, add, work};
use crate::workload::{FRAME, FRAME_MS, Subject, checksum, ms};

pub struct Ours {
    pub scheduler: Scheduler<Cells>,
    pub cells: Cells,
}

#[co::coroutine]
#[derive(Clone)]
pub fn ticker<const KIND: u32>(#[world] cells: &mut Cells, id: u32) {
    let mut count = 0;
    loop {
        add(cells, id, work::<KIND>(&mut count));
        yield_!();
    }
}

#[co::coroutine]
#[derive(Clone)]
pub fn sleeper(#[world] cells: &mut Cells, id: u32, period: u32) {
    loop {
        add(cells, id, period);
        yield_!(ms(period * FRAME_MS));
    }
}

#[co::coroutine]
#[derive(Clone)]
fn brief(#[world] cells: &mut Cells, id: u32) {
    yield_!(ticks(LIFE));
    add(cells, id, 1);
}

impl Runner for Ours {
    fn new(cells: Cells) -> Self {
        let scheduler = Scheduler::new();
        Self { scheduler, cells }
    }

    fn ticker<const KIND: u32>(&mut self, id: u32) {
        self.scheduler.spawn(ticker::<KIND>(id));
    }

    fn sleeper(&mut self, id: u32, period: u32) {
        self.scheduler.spawn(sleeper(id, period));
    }

    fn brief(&mut self, id: u32) {
        self.scheduler.spawn(brief(id));
    }
}

impl Subject for Ours {
    fn frame(&mut self) {
        self.scheduler.run_frame(FRAME, &mut self.cells);
    }

    fn result(&mut self) -> u64 {
        checksum(self.cells.iter().copied())
    }
}
