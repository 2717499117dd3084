//! The scripts as futures on `LocalPool`. It has no timers, so it is given a wheel of wakers.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use futures_task::LocalSpawn;

use super::{LIFE, Runner, work};
use crate::workload::Subject;

const RING: u64 = 128;

struct World {
    now: Cell<u64>,
    sum: Cell<u64>,
    next: RefCell<Vec<Waker>>,
    near: RefCell<Vec<Vec<Waker>>>,
    far: RefCell<BTreeMap<u64, Vec<Waker>>>,
}

impl World {
    fn add(&self, value: u64) {
        self.sum.set(self.sum.get() + value);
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

impl Default for LocalPool {
    fn default() -> Self {
        let pool = futures_executor::LocalPool::new();
        let world = Rc::new(World {
            now: Cell::new(0),
            sum: Cell::new(0),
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
}

impl LocalPool {
    fn spawn(&self, script: impl Future<Output = ()> + 'static) {
        let spawned = self.spawner.spawn_local_obj(Box::new(script).into());
        spawned.expect("the pool is alive");
    }
}

impl Runner for LocalPool {
    fn ticker<const KIND: u32>(&mut self, id: u32) {
        let (world, mut count) = (self.world.clone(), 0);
        self.spawn(async move {
            loop {
                world.add(work::<KIND>(id, &mut count));
                world.wait(1).await;
            }
        });
    }

    fn sleeper(&mut self, id: u32, period: u32) {
        let (world, mut count) = (self.world.clone(), 0);
        self.spawn(async move {
            loop {
                world.add(work::<0>(id, &mut count));
                world.wait(period).await;
            }
        });
    }

    fn brief(&mut self, id: u32) {
        let (world, mut count) = (self.world.clone(), 0);
        self.spawn(async move {
            while count < LIFE {
                world.add(work::<0>(id, &mut count));
                world.wait(1).await;
            }
        });
    }
}

impl Subject for LocalPool {
    fn frame(&mut self) {
        self.world.advance();
        self.pool.run_until_stalled();
    }

    fn result(&mut self) -> u64 {
        self.world.sum.get()
    }
}
