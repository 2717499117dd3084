//! The scripts as futures on `LocalPool`. It has no timers, so it is given a wheel of wakers.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use futures_task::LocalSpawn;

use super::{Cells, LIFE, Runner, add, work};
use crate::workload::{Subject, checksum};

const RING: u64 = 128;

struct World {
    now: Cell<u64>,
    cells: RefCell<Cells>,
    next: RefCell<Vec<Waker>>,
    near: RefCell<Vec<Vec<Waker>>>,
    far: RefCell<BTreeMap<u64, Vec<Waker>>>,
}

impl World {
    fn add(&self, id: u32, amount: u32) {
        add(&mut self.cells.borrow_mut(), id, amount);
    }

    fn wait(&self, frames: u32) -> impl Future<Output = ()> {
        let deadline = self.now.get() + u64::from(frames);
        poll_fn(move |cx| {
            if deadline <= self.now.get() {
                return Poll::Ready(());
            }
            let waker = cx.waker().clone();
            if frames == 1 {
                self.next.borrow_mut().push(waker);
            } else if u64::from(frames) < RING {
                self.near.borrow_mut()[(deadline % RING) as usize].push(waker);
            } else {
                let mut far = self.far.borrow_mut();
                far.entry(deadline).or_default().push(waker);
            }
            Poll::Pending
        })
    }

    fn advance(&self) {
        let now = self.now.get() + 1;
        self.now.set(now);
        let far = self.far.borrow_mut().remove(&now).unwrap_or_default();
        let near = &mut self.near.borrow_mut()[(now % RING) as usize];
        far.into_iter().chain(near.drain(..)).for_each(Waker::wake);
        self.next.borrow_mut().drain(..).for_each(Waker::wake);
    }
}

pub struct LocalPool {
    pool: futures_executor::LocalPool,
    spawner: futures_executor::LocalSpawner,
    world: Rc<World>,
}

impl Runner for LocalPool {
    fn new(cells: Cells) -> Self {
        let pool = futures_executor::LocalPool::new();
        let world = Rc::new(World {
            now: Cell::new(0),
            cells: cells.into(),
            next: RefCell::default(),
            near: RefCell::new(vec![Vec::new(); RING as usize]),
            far: RefCell::default(),
        });
        Self {
            spawner: pool.spawner(),
            pool,
            world,
        }
    }

    fn ticker<const KIND: u32>(&mut self, id: u32) {
        let (world, mut count) = (self.world.clone(), 0);
        self.spawn(async move {
            loop {
                world.add(id, work::<KIND>(&mut count));
                world.wait(1).await;
            }
        });
    }

    fn sleeper(&mut self, id: u32, period: u32) {
        let world = self.world.clone();
        self.spawn(async move {
            loop {
                world.add(id, period);
                world.wait(period).await;
            }
        });
    }

    fn brief(&mut self, id: u32) {
        let world = self.world.clone();
        self.spawn(async move {
            world.wait(LIFE).await;
            world.add(id, 1);
        });
    }
}

impl LocalPool {
    fn spawn(&self, script: impl Future<Output = ()> + 'static) {
        let spawned = self.spawner.spawn_local_obj(Box::new(script).into());
        spawned.expect("the pool is alive");
    }
}

impl Subject for LocalPool {
    fn frame(&mut self) {
        self.world.advance();
        self.pool.run_until_stalled();
    }

    fn result(&mut self) -> u64 {
        checksum(self.world.cells.borrow().iter().copied())
    }
}
