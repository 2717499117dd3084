//! How a busy script is built: boxed, in a lent world, nested deep, joined, or with mixed waits.

use std::hint::black_box;

use coroutine_core::prelude::*;

use super::{World, by_hand, scheduled, workload};
use crate::workload::{FRAME, Subject, Workload};

pub fn workloads() -> [Workload; 5] {
    [
        workload(
            ("boxed", "10,000 boxed scripts tick"),
            10_000,
            ("closures", boxed_by_hand),
            |count| spawned(count, |id| ticker(id).boxed()),
        ),
        workload(
            ("lent", "10,000 tick in a lent world"),
            10_000,
            ("a loop", |count| {
                looped(count, |_| (), |(), world, id| world.note(id, 1))
            }),
            lent,
        ),
        workload(
            ("deep", "2,000 tick, nested eight deep"),
            2000,
            ("a loop", |count| looped(count, |_| 0, march)),
            |count| spawned(count, campaign),
        ),
        workload(
            ("joined", "2,000 `join` two tweens"),
            2000,
            ("a loop", |count| {
                looped(count, Entrance::new, Entrance::update)
            }),
            |count| {
                scheduled(
                    count,
                    |scheduler, world, id| _ = scheduler.start(enter(id, fade_of(id)), world),
                    |_, _| {},
                )
            },
        ),
        workload(
            ("switching", "5,000 alternate ticks, timers and conditions"),
            5000,
            ("a loop", |count| {
                looped(count, |_| Duel::Start, Duel::update)
            }),
            |count| spawned(count, duel),
        ),
    ]
}

fn spawned<C>(count: u32, script: impl Fn(u32) -> C) -> Box<dyn Subject>
where
    C: Coroutine<World, Output = ()> + Send + 'static,
{
    scheduled(
        count,
        |scheduler, _, id| _ = scheduler.spawn(script(id)),
        |_, _| {},
    )
}

fn looped<T: 'static>(
    count: u32,
    new: impl Fn(u32) -> T,
    update: impl Fn(&mut T, &mut World, u32) + 'static,
) -> Box<dyn Subject> {
    let mut all: Vec<_> = (0..count).map(|id| (id, new(id))).collect();
    by_hand(count, move |world| {
        all.iter_mut().for_each(|(id, it)| update(it, world, *id));
    })
}

#[co::coroutine]
fn ticker(#[world] world: &mut World, id: u32) {
    loop {
        world.note(id, 1);
        yield_!();
    }
}

fn boxed_by_hand(count: u32) -> Box<dyn Subject> {
    type Script = Box<dyn FnMut(&mut World)>;
    let script = |id| Box::new(move |world: &mut World| world.note(id, 1)) as Script;
    let mut all: Vec<_> = (0..count).map(script).collect();
    // A game's list holds other types too, so the call cannot be inlined.
    by_hand(count, move |world| {
        black_box(&mut all).iter_mut().for_each(|it| it(world))
    })
}

#[derive(coroutine_core::Lend)]
struct Loan<'a> {
    world: &'a mut World,
}

#[co::coroutine]
fn borrower(#[world(lent)] loan: &mut Loan<'_>, id: u32) {
    loop {
        loan.world.note(id, 1);
        yield_!();
    }
}

fn lent(count: u32) -> Box<dyn Subject> {
    let mut scheduler = Scheduler::new();
    (0..count).for_each(|id| _ = scheduler.spawn(borrower(id)));
    by_hand(count, move |world| {
        scheduler.run_frame(FRAME, Loan { world }.lend());
    })
}

const STEPS: u32 = 16;

#[co::coroutine]
fn stride(#[world] world: &mut World, id: u32) {
    for step in 0..STEPS {
        world.note(id, step);
        yield_!();
    }
}

/// Each script runs the one before it twice, and then notes that it has.
macro_rules! doubling {
    ($last:ident) => {};
    ($inner:ident $outer:ident $($rest:ident)*) => {
        #[co::coroutine]
        fn $outer(#[world] world: &mut World, id: u32) {
            for _ in 0..2u32 {
                yield_!($inner(id));
            }
            world.note(id, 1);
        }

        doubling!($outer $($rest)*);
    };
}

doubling!(stride lap leg stage day week month);

#[co::coroutine]
fn campaign(#[world] _: &mut World, id: u32) {
    loop {
        yield_!(month(id));
    }
}

/// The six loops of two passes are the bits of one counter.
fn march(steps: &mut u32, world: &mut World, id: u32) {
    if steps.is_multiple_of(STEPS) && *steps > 0 {
        world.note(id, (*steps / STEPS).trailing_zeros().min(6));
    }
    world.note(id, *steps % STEPS);
    *steps += 1;
}

/// Lengths are powers of two, so that both sides round alike.
const SLIDE_FRAMES: u32 = 32;

fn fade_of(id: u32) -> u32 {
    SLIDE_FRAMES >> (id % 2)
}

fn percent(part: f32) -> u32 {
    (part * 100.0) as u32
}

#[co::coroutine]
fn enter(#[world] world: &mut World, id: u32, fade: u32) {
    loop {
        yield_!(join((
            tween!(ticks(fade), |t| world.note(id, percent(t))),
            tween!(ticks(SLIDE_FRAMES), |t| world.note(id, percent(t))),
        )));
    }
}

struct Entrance {
    gone: u32,
    lengths: [u32; 2],
}

impl Entrance {
    fn new(id: u32) -> Self {
        let lengths = [fade_of(id), SLIDE_FRAMES];
        Self { gone: 0, lengths }
    }

    fn update(&mut self, world: &mut World, id: u32) {
        self.gone += 1;
        for length in self.lengths {
            if self.gone <= length {
                world.note(id, percent(self.gone as f32 / length as f32));
            }
        }
        self.gone %= SLIDE_FRAMES;
    }
}

fn has_opening(world: &World, id: u32) -> bool {
    (world.frame + id).is_multiple_of(2)
}

#[co::coroutine]
fn duel(#[world] world: &mut World, id: u32) {
    loop {
        world.note(id, 1);
        yield_!();
        world.note(id, 2);
        yield_!(ticks(2 + id % 3));
        wait_until!(has_opening(world, id));
    }
}

enum Duel {
    Start,
    Lunging,
    Guarding { until: u32 },
}

impl Duel {
    fn update(&mut self, world: &mut World, id: u32) {
        match *self {
            Self::Guarding { until } if world.frame <= until || !has_opening(world, id) => {}
            Self::Start | Self::Guarding { .. } => {
                world.note(id, 1);
                *self = Self::Lunging;
            }
            Self::Lunging => {
                world.note(id, 2);
                let until = world.frame + 2 + id % 3;
                *self = Self::Guarding { until };
            }
        }
    }
}
