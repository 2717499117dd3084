//! The scripts as futures, on two executors that are made for games.

use std::cell::Cell;
use std::rc::Rc;

use super::{LIFE, Runner, work};
use crate::workload::Subject;

pub struct Koryto {
    executor: koryto::Koryto,
    sum: Rc<Cell<u64>>,
}

impl Default for Koryto {
    fn default() -> Self {
        let (executor, sum) = (koryto::Koryto::new(), Rc::default());
        Self { executor, sum }
    }
}

impl Runner for Koryto {
    fn ticker<const KIND: u32>(&mut self, id: u32) {
        let (sum, mut count) = (self.sum.clone(), 0);
        self.executor.start(async move {
            loop {
                sum.set(sum.get() + work::<KIND>(id, &mut count));
                koryto::yield_frame().await;
            }
        });
    }

    fn sleeper(&mut self, id: u32, period: u32) {
        let (sum, mut count) = (self.sum.clone(), 0);
        self.executor.start(async move {
            loop {
                sum.set(sum.get() + work::<0>(id, &mut count));
                // A frame is one second here, and koryto counts the one in which the wait begins.
                koryto::wait_seconds((period + 1) as f32).await;
            }
        });
    }

    fn brief(&mut self, id: u32) {
        let (sum, mut count) = (self.sum.clone(), 0);
        self.executor.start(async move {
            while count < LIFE {
                sum.set(sum.get() + work::<0>(id, &mut count));
                koryto::yield_frame().await;
            }
        });
    }
}

impl Subject for Koryto {
    fn frame(&mut self) {
        self.executor.poll_coroutines(1.0);
    }

    fn result(&mut self) -> u64 {
        self.sum.get()
    }
}

#[derive(Default)]
pub struct Cosync {
    executor: cosync::Cosync<u64>,
    sum: u64,
}

impl Runner for Cosync {
    fn ticker<const KIND: u32>(&mut self, id: u32) {
        self.executor.queue(move |mut sum| async move {
            let mut count = 0;
            loop {
                *sum.get() += work::<KIND>(id, &mut count);
                cosync::sleep_ticks(1).await;
            }
        });
    }

    fn sleeper(&mut self, id: u32, period: u32) {
        self.executor.queue(move |mut sum| async move {
            let mut count = 0;
            loop {
                *sum.get() += work::<0>(id, &mut count);
                cosync::sleep_ticks(period as usize).await;
            }
        });
    }

    fn brief(&mut self, id: u32) {
        self.executor.queue(move |mut sum| async move {
            let mut count = 0;
            while count < LIFE {
                *sum.get() += work::<0>(id, &mut count);
                cosync::sleep_ticks(1).await;
            }
        });
    }
}

impl Subject for Cosync {
    fn frame(&mut self) {
        self.executor.run(&mut self.sum);
    }

    fn result(&mut self) -> u64 {
        self.sum
    }
}
