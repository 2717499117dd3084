//! The usual home-made scheduler: lists of boxed closures.

use super::{Cells, LIFE, Runner, add, work};
use crate::workload::{Subject, checksum};

/// Runs in every frame, so it needs no deadline.
type Ticker = Box<dyn FnMut(&mut Cells)>;
/// Returns how many frames to wait, or `None` at its end.
type Timed = Box<dyn FnMut(&mut Cells) -> Option<u32>>;

pub struct Boxed {
    now: u32,
    cells: Cells,
    tickers: Vec<Ticker>,
    timed: Vec<(u32, Timed)>,
}

impl Runner for Boxed {
    fn new(cells: Cells) -> Self {
        Self {
            now: 0,
            cells,
            tickers: Vec::new(),
            timed: Vec::new(),
        }
    }

    fn ticker<const KIND: u32>(&mut self, id: u32) {
        let mut count = 0;
        let script = move |cells: &mut Cells| add(cells, id, work::<KIND>(&mut count));
        self.tickers.push(Box::new(script));
    }

    fn sleeper(&mut self, id: u32, period: u32) {
        let script = move |cells: &mut Cells| {
            add(cells, id, period);
            Some(period)
        };
        self.timed.push((0, Box::new(script)));
    }

    fn brief(&mut self, id: u32) {
        let script = move |cells: &mut Cells| {
            add(cells, id, 1);
            None
        };
        self.timed.push((self.now + 1 + LIFE, Box::new(script)));
    }
}

impl Subject for Boxed {
    fn frame(&mut self) {
        self.now += 1;
        let (now, cells) = (self.now, &mut self.cells);
        for script in &mut self.tickers {
            script(cells);
        }
        self.timed.retain_mut(|(deadline, script)| {
            if *deadline <= now {
                let Some(frames) = script(cells) else {
                    return false;
                };
                *deadline = now + frames;
            }
            true
        });
    }

    fn result(&mut self) -> u64 {
        checksum(self.cells.iter().copied())
    }
}
