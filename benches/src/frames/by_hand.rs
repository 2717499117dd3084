//! The baseline: a `Vec` of states for each script, and a loop that compares deadlines.

use super::{LIFE, Runner, work};
use crate::workload::Subject;

#[derive(Default)]
pub struct VecLoop {
    now: u64,
    sum: u64,
    tickers: Vec<Ticker>,
    sleepers: Vec<Sleeper>,
    brief: Vec<Ticker>,
}

#[derive(Clone, Copy)]
struct Ticker {
    deadline: u64,
    id: u32,
    count: u32,
}

struct Sleeper {
    deadline: u64,
    id: u32,
    count: u32,
    period: u32,
}

impl Ticker {
    fn new(id: u32) -> Self {
        let (deadline, count) = (0, 0);
        Self {
            deadline,
            id,
            count,
        }
    }
}

impl Runner for VecLoop {
    fn ticker<const KIND: u32>(&mut self, id: u32) {
        assert_eq!(KIND, 0, "the loop has one type of ticker");
        self.tickers.push(Ticker::new(id));
    }

    fn sleeper(&mut self, id: u32, period: u32) {
        self.sleepers.push(Sleeper {
            deadline: 0,
            id,
            count: 0,
            period,
        });
    }

    fn brief(&mut self, id: u32) {
        self.brief.push(Ticker::new(id));
    }
}

impl Subject for VecLoop {
    fn frame(&mut self) {
        self.now += 1;
        let (now, mut sum) = (self.now, self.sum);
        for ticker in &mut self.tickers {
            if ticker.deadline <= now {
                sum += work::<0>(ticker.id, &mut ticker.count);
                ticker.deadline = now + 1;
            }
        }
        for sleeper in &mut self.sleepers {
            if sleeper.deadline <= now {
                sum += work::<0>(sleeper.id, &mut sleeper.count);
                sleeper.deadline = now + u64::from(sleeper.period);
            }
        }
        // Several times faster than `retain_mut`, which copies an element just after writing it.
        let (all, mut kept) = (&mut self.brief[..], 0);
        for index in 0..all.len() {
            let mut brief = all[index];
            if brief.deadline <= now {
                if brief.count == LIFE {
                    continue;
                }
                sum += work::<0>(brief.id, &mut brief.count);
                brief.deadline = now + 1;
            }
            all[kept] = brief;
            kept += 1;
        }
        self.brief.truncate(kept);
        self.sum = sum;
    }

    fn result(&mut self) -> u64 {
        self.sum
    }
}
