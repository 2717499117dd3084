//! The baseline: a `Vec` for each script, of only what that script needs.

use super::{Cells, LIFE, Runner, add, work};
use crate::workload::{Subject, checksum};

pub struct VecLoop {
    now: u32,
    cells: Cells,
    tickers: Vec<Ticker>,
    sleepers: Vec<Sleeper>,
    brief: Vec<Brief>,
}

struct Ticker {
    id: u32,
    count: u32,
}

struct Sleeper {
    deadline: u32,
    id: u32,
    period: u32,
}

struct Brief {
    deadline: u32,
    id: u32,
}

impl Runner for VecLoop {
    fn new(cells: Cells) -> Self {
        Self {
            now: 0,
            cells,
            tickers: Vec::new(),
            sleepers: Vec::new(),
            brief: Vec::new(),
        }
    }

    fn ticker<const KIND: u32>(&mut self, id: u32) {
        assert_eq!(KIND, 0, "the loop has one type of ticker");
        self.tickers.push(Ticker { id, count: 0 });
    }

    fn sleeper(&mut self, id: u32, period: u32) {
        self.sleepers.push(Sleeper {
            deadline: 0,
            id,
            period,
        });
    }

    fn brief(&mut self, id: u32) {
        let deadline = self.now + 1 + LIFE;
        self.brief.push(Brief { deadline, id });
    }
}

impl Subject for VecLoop {
    fn frame(&mut self) {
        self.now += 1;
        let (now, cells) = (self.now, &mut self.cells[..]);
        for ticker in &mut self.tickers {
            add(cells, ticker.id, work::<0>(&mut ticker.count));
        }
        for sleeper in &mut self.sleepers {
            if sleeper.deadline <= now {
                add(cells, sleeper.id, sleeper.period);
                sleeper.deadline = now + sleeper.period;
            }
        }
        self.brief.retain(|brief| {
            let over = brief.deadline <= now;
            if over {
                add(cells, brief.id, 1);
            }
            !over
        });
    }

    fn result(&mut self) -> u64 {
        checksum(self.cells.iter().copied())
    }
}
