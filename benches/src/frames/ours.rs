//! The scripts as coroutines. A frame is a whole `run_frame`, with all four points.

use std::time::Duration;

use coroutine_core::prelude::*;

use super::{LIFE, Runner, work};
use crate::workload::Subject;

pub const FRAME: Duration = Duration::from_nanos(16_666_667);

#[derive(Default)]
pub struct Ours {
    pub scheduler: Scheduler<u64>,
    pub sum: u64,
}

#[co::coroutine]
#[derive(Clone)]
pub fn ticker<const KIND: u32>(#[world] sum: &mut u64, id: u32) {
    let mut count = 0;
    loop {
        *sum += work::<KIND>(id, &mut count);
        yield_!();
    }
}

#[co::coroutine]
#[derive(Clone)]
pub fn sleeper(#[world] sum: &mut u64, id: u32, period: u32) {
    let mut count = 0;
    loop {
        *sum += work::<0>(id, &mut count);
        yield_!(ticks(period));
    }
}

#[co::coroutine]
fn brief(#[world] sum: &mut u64, id: u32) {
    let mut count = 0;
    while count < LIFE {
        *sum += work::<0>(id, &mut count);
        yield_!();
    }
}

impl Runner for Ours {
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
        self.scheduler.run_frame(FRAME, &mut self.sum);
    }

    fn result(&mut self) -> u64 {
        self.sum
    }
}
