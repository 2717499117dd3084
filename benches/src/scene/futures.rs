//! The scene as `async fn`s on koryto, which polls each in every frame.

use std::cell::{RefCell, RefMut};
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;

use koryto::{Koryto, yield_frame};

use super::world::{Kind, Life, World};
use crate::frames::executors::koryto_frames;
use crate::workload::{FRAME, FRAME_MS, Subject};

/// What scripts spawn. It waits here, since they cannot reach the executor.
enum Helper {
    Bullet,
    Poison,
}

struct Shared {
    world: RefCell<World>,
    helpers: RefCell<Vec<(Helper, Life)>>,
}

struct Scene {
    executor: Koryto,
    shared: Rc<Shared>,
}

pub fn scene(count: u32) -> Box<dyn Subject> {
    let shared = Rc::new(Shared {
        world: World::new(count).into(),
        helpers: RefCell::default(),
    });
    let mut scene = Scene {
        executor: Koryto::new(),
        shared: shared.clone(),
    };
    (0..count).for_each(|me| scene.spawn(&shared.world.borrow(), me));
    Box::new(scene)
}

impl Scene {
    fn spawn(&mut self, world: &World, me: u32) {
        let life = world.life(me);
        match world.kind(me) {
            Kind::Patrol => self.start(life, Actor::patrol),
            Kind::Turret => self.start(life, Actor::turret),
            Kind::Door => self.start(life, Actor::door),
            Kind::Blinker => self.start(life, Actor::blinker),
            Kind::Guard => self.start(life, Actor::guard),
            Kind::Regen => self.start(life, Actor::regen),
            Kind::Spinner => self.start(life, Actor::spinner),
            Kind::Trap => self.start(life, Actor::trap),
            Kind::Villager => self.start(life, Actor::villager),
            Kind::Boss => self.start(life, Actor::boss),
        }
    }

    /// Runs a script for as long as `life` lasts.
    fn start(&mut self, life: Life, script: impl AsyncFnOnce(&Actor) + 'static) {
        let shared = self.shared.clone();
        let actor = Actor { shared, life };
        self.executor.start(async move {
            let mut script = pin!(script(&actor));
            let owned = poll_fn(|cx| {
                let alive = actor.world().alive(life);
                if alive {
                    script.as_mut().poll(cx)
                } else {
                    Poll::Ready(())
                }
            });
            owned.await;
        });
    }
}

impl Subject for Scene {
    fn frame(&mut self) {
        let shared = self.shared.clone();
        let reborn = |world: &World, ended: Life| self.spawn(world, ended.me);
        shared.world.borrow_mut().begin_frame(reborn);
        self.executor.poll_coroutines(1.0);
        for (helper, life) in shared.helpers.borrow_mut().drain(..) {
            match helper {
                Helper::Bullet => self.start(life, Actor::bullet),
                Helper::Poison => self.start(life, Actor::poison),
            }
        }
    }

    fn result(&mut self) -> u64 {
        self.shared.world.borrow().checksum()
    }
}

async fn sleep(length: u32) {
    koryto_frames(length.div_ceil(FRAME_MS)).await;
}

/// A script's view of its unit.
struct Actor {
    shared: Rc<Shared>,
    life: Life,
}

struct MarkOnDrop<'a>(&'a Actor, u32);

impl Drop for MarkOnDrop<'_> {
    fn drop(&mut self) {
        self.0.mark(self.1);
    }
}

impl Actor {
    fn world(&self) -> RefMut<'_, World> {
        self.shared.world.borrow_mut()
    }

    fn mark(&self, what: u32) {
        self.world().mark(self.life.me, what);
    }

    fn about(&self, least: u32) -> u32 {
        self.world().about(self.life.me, least)
    }

    fn sees(&self) -> bool {
        self.world().sees(self.life.me)
    }

    fn hears(&self) -> bool {
        let world = self.world();
        world.channel(self.life.me) == world.sounding()
    }

    fn spawn(&self, helper: Helper) {
        self.shared.helpers.borrow_mut().push((helper, self.life));
    }

    async fn until(&self, test: impl Fn(&Self) -> bool) {
        yield_frame().await;
        while !test(self) {
            yield_frame().await;
        }
    }

    /// Whether `test` came to hold within `length`.
    async fn within(&self, length: u32, test: impl Fn(&Self) -> bool) -> bool {
        for _ in 0..length.div_ceil(FRAME_MS) {
            yield_frame().await;
            if test(self) {
                return true;
            }
        }
        false
    }

    async fn walk(&self, by: f32) {
        let (from, mut gone) = (self.world().at(self.life.me).x, 0);
        while gone < 800 {
            yield_frame().await;
            gone += FRAME_MS;
            self.world().at(self.life.me).x = from + by * (gone as f32 / 800.0).min(1.0);
        }
    }

    async fn attack(&self) {
        sleep(300).await;
        for _ in 0..6 {
            self.mark(1);
            yield_frame().await;
        }
        sleep(500).await;
    }

    async fn patrol(&self) {
        loop {
            sleep(self.about(1500)).await;
            self.walk(3.0).await;
        }
    }

    async fn turret(&self) {
        loop {
            self.until(Self::sees).await;
            for _ in 0..3 {
                self.spawn(Helper::Bullet);
                sleep(150).await;
            }
            sleep(2000).await;
        }
    }

    async fn bullet(&self) {
        for flown in 0..30 {
            self.mark(flown);
            yield_frame().await;
        }
    }

    async fn door(&self) {
        loop {
            self.until(Self::hears).await;
            self.walk(1.0).await;
            sleep(3000).await;
            self.mark(2);
        }
    }

    async fn blinker(&self) {
        loop {
            self.mark(3);
            sleep(self.about(250)).await;
        }
    }

    async fn guard(&self) {
        loop {
            sleep(self.about(2000)).await;
            if self.within(2000, Self::sees).await {
                self.attack().await;
            }
        }
    }

    async fn regen(&self) {
        loop {
            self.mark(4);
            koryto_frames(self.about(30)).await;
        }
    }

    async fn spinner(&self) {
        loop {
            self.world().at(self.life.me).x += FRAME.as_secs_f32();
            yield_frame().await;
        }
    }

    async fn trap(&self) {
        loop {
            sleep(self.about(5000)).await;
            self.spawn(Helper::Poison);
        }
    }

    async fn poison(&self) {
        let _cure = MarkOnDrop(self, 5);
        for _ in 0..5 {
            self.mark(6);
            sleep(500).await;
        }
    }

    async fn villager(&self) {
        loop {
            match self.within(self.about(3000), Self::hears).await {
                true => self.walk(-5.0).await,
                false => self.mark(7),
            }
        }
    }

    async fn boss(&self) {
        loop {
            sleep(self.about(4000)).await;
            for _ in 0..2 {
                self.attack().await;
            }
            self.walk(2.0).await;
        }
    }
}
