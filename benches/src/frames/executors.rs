//! The scripts as futures, on two executors that are made for games.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Cells, LIFE, Runner, add, work};
use crate::workload::{Subject, checksum};

pub struct Koryto {
    executor: koryto::Koryto,
    cells: Rc<RefCell<Cells>>,
}

/// A frame is one second here, and koryto counts the one in which the wait begins.
pub fn koryto_frames(frames: u32) -> koryto::TimeDelayFuture {
    koryto::wait_seconds((frames + 1) as f32)
}

impl Runner for Koryto {
    fn new(cells: Cells) -> Self {
        let (executor, cells) = (koryto::Koryto::new(), Rc::new(cells.into()));
        Self { executor, cells }
    }

    fn ticker<const KIND: u32>(&mut self, id: u32) {
        let (cells, mut count) = (self.cells.clone(), 0);
        self.executor.start(async move {
            loop {
                add(&mut cells.borrow_mut(), id, work::<KIND>(&mut count));
                koryto::yield_frame().await;
            }
        });
    }

    fn sleeper(&mut self, id: u32, period: u32) {
        let cells = self.cells.clone();
        self.executor.start(async move {
            loop {
                add(&mut cells.borrow_mut(), id, period);
                koryto_frames(period).await;
            }
        });
    }

    fn brief(&mut self, id: u32) {
        let cells = self.cells.clone();
        self.executor.start(async move {
            koryto_frames(LIFE).await;
            add(&mut cells.borrow_mut(), id, 1);
        });
    }
}

impl Subject for Koryto {
    fn frame(&mut self) {
        self.executor.poll_coroutines(1.0);
    }

    fn result(&mut self) -> u64 {
        checksum(self.cells.borrow().iter().copied())
    }
}

pub struct Cosync {
    executor: cosync::Cosync<Cells>,
    cells: Cells,
}

impl Runner for Cosync {
    fn new(cells: Cells) -> Self {
        let executor = cosync::Cosync::new();
        Self { executor, cells }
    }

    fn ticker<const KIND: u32>(&mut self, id: u32) {
        self.executor.queue(move |mut cells| async move {
            let mut count = 0;
            loop {
                add(&mut cells.get(), id, work::<KIND>(&mut count));
                cosync::sleep_ticks(1).await;
            }
        });
    }

    fn sleeper(&mut self, id: u32, period: u32) {
        self.executor.queue(move |mut cells| async move {
            loop {
                add(&mut cells.get(), id, period);
                cosync::sleep_ticks(period as usize).await;
            }
        });
    }

    fn brief(&mut self, id: u32) {
        self.executor.queue(move |mut cells| async move {
            cosync::sleep_ticks(LIFE as usize).await;
            add(&mut cells.get(), id, 1);
        });
    }
}

impl Subject for Cosync {
    fn frame(&mut self) {
        self.executor.run(&mut self.cells);
    }

    fn result(&mut self) -> u64 {
        checksum(self.cells.iter().copied())
    }
}
