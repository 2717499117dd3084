//! What a plugin uses: dozing instructions, ranges of handles, and gathering from waits.

use std::task::Poll;
use std::time::Duration;

use coroutine_core::prelude::*;
use coroutine_core::{Inspector, engine};

const POINTS: [ResumePoint; 3] = [
    ResumePoint::FixedStep,
    ResumePoint::Update,
    ResumePoint::LateUpdate,
];

#[derive(Default)]
struct World {
    dozes: bool,
    rung: [u32; 3],
    polls: u32,
    log: Vec<(u64, u64)>,
}

/// Waits for a bell to have rung more often than it had at the yield.
#[derive(Clone)]
struct Bell(usize, u32);

impl Instruction<World> for Bell {
    type Output = ();

    fn start(&mut self, world: &mut World, _: &mut Cx<World>) {
        self.1 = world.rung[self.0];
    }

    fn poll(&mut self, world: &mut World, _: &mut Cx<World>) -> Poll<()> {
        world.polls += 1;
        if world.rung[self.0] > self.1 {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }

    fn dozes_on(&self, world: &World) -> Option<u64> {
        world.dozes.then_some(self.0 as u64 + 1)
    }

    fn inspect(&self, inspector: &mut Inspector) {
        if let Some(bells) = inspector.gathering::<Vec<usize>>() {
            bells.push(self.0);
        }
    }
}

#[co::coroutine]
#[derive(Clone)]
fn wander(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, seed: u64) {
    for pass in 0..u64::MAX {
        let mut random = fastrand::Rng::with_seed(seed << 32 | pass);
        let (choice, bell, other) = (random.u8(..8), random.usize(..3), random.usize(..3));
        match choice {
            0 => yield_!(),
            1 => yield_!(ticks(3)),
            2 => wait_until!(cx.frame() % 4 == 0),
            3 => yield_!(Bell(bell, 0)),
            4 => yield_!(Bell(bell, 0).at(POINTS[other])),
            5 => _ = yield_!(race((Bell(bell, 0), ticks(4)))),
            6 => {
                _ = yield_!(join((
                    Bell(bell, 0),
                    until!(cx.frame() % 3 == 0),
                    Bell(other, 0)
                )))
            }
            _ => {
                yield_!(ticks(bell as u32 + 1));
                world.rung[other] += 1;
                // A wake that may wait is left to `run`.
                if engine::has_dozers_ahead(cx) {
                    engine::wake(cx, other as u64 + 1);
                }
            }
        }
        world.log.push((cx.frame(), seed));
    }
}

fn run(seed: u64, dozes: bool) -> World {
    let (mut scheduler, mut world) = (
        Scheduler::new(),
        World {
            dozes,
            ..World::default()
        },
    );
    let handles = Vec::from_iter((0..12).map(|nth| scheduler.spawn(wander(seed * 12 + nth))));
    let (mut random, mut woken) = (fastrand::Rng::with_seed(seed), world.rung);
    for _ in 0..60 {
        let handle = handles[random.usize(..12)];
        match random.u8(..8) {
            0 => scheduler.pause(handle),
            1..4 => scheduler.unpause(handle),
            4 => world.rung[random.usize(..3)] += 1,
            5 => {
                scheduler.restore(&scheduler.snapshot().unwrap());
                engine::wake_all(&mut scheduler);
            }
            _ => {}
        }
        scheduler.begin_frame(Duration::from_millis(10));
        scheduler.begin_step(Duration::from_millis(10));
        for point in POINTS {
            for bell in (0..3).filter(|&bell| world.rung[bell] != woken[bell]) {
                engine::wake(&mut scheduler, bell as u64 + 1);
            }
            woken = world.rung;
            scheduler.drain(point, &mut world);
        }
    }
    world
}

#[test]
fn dozing_skips_polls_and_changes_nothing_else() {
    let mut polls = [0, 0];
    for seed in 0..200 {
        let [polled, dozed] = [false, true].map(|dozes| run(seed, dozes));
        assert_eq!(polled.log, dozed.log, "seed {seed}");
        polls = [polls[0] + polled.polls, polls[1] + dozed.polls];
    }
    assert!(polls[1] * 3 < polls[0] * 2, "{polls:?}");
}

#[test]
fn gathering_reaches_each_wait_that_is_under_way() {
    #[co::coroutine]
    fn inner(#[world] _: &mut World) {
        yield_!(Bell(2, 0));
    }

    #[co::coroutine]
    fn outer(#[world] _: &mut World) {
        let later = Bell(0, 0);
        yield_!(join((
            Bell(1, 0).at(ResumePoint::LateUpdate),
            timeout(1.0, inner().boxed())
        )));
        yield_!(later);
    }

    let mut scheduler = Scheduler::new();
    scheduler.start(outer(), &mut World::default());
    assert_eq!(engine::gather(&scheduler, Vec::<usize>::new()), [1, 2]);
}

#[test]
#[should_panic = "#1 runs in another scheduler"]
fn a_handle_of_another_range_is_no_strangers_and_cannot_be_waited_for() {
    #[co::coroutine]
    fn follow(other: TaskHandle) {
        yield_!(other);
    }

    let [mut main, mut lane] = [(); 2].map(|()| Scheduler::<()>::new());
    engine::set_handle_range(&mut lane, 7);
    let options = [SpawnOptions::new(), SpawnOptions::new().transient()];
    let handles = options.map(|options| {
        lane.start_with(options, follow(TaskHandle::default()), &mut ());
        main.spawn_with(options, follow(TaskHandle::default()))
    });
    assert_eq!(handles.map(|handle| lane.cancel(handle)), [false; 2]);
    lane.start(follow(handles[0]), &mut ());
}
