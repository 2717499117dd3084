//! Crowds big enough for the fast ways through a drain: runs and spans of one type, and long timer buckets.

use std::time::Duration;

use coroutine_core::prelude::*;

const FRAME: Duration = Duration::from_millis(5);
const COUNT: usize = 900;

#[derive(Default)]
struct Crowd {
    handles: Vec<TaskHandle>,
    log: Vec<usize>,
}

enum Act {
    Wait(u32),
    CancelAndTick(usize),
    Return,
}

/// Depends on the log's length, so one turn out of order changes all that follows.
fn act(id: usize, turns: usize) -> Act {
    let mut random = fastrand::Rng::with_seed(turns as u64);
    match random.u32(..400) {
        0 => Act::Return,
        1 => Act::CancelAndTick(random.usize(..COUNT)),
        _ if id < COUNT / 2 => Act::Wait(1),
        _ => Act::Wait(random.u32(1..12)),
    }
}

/// The odd kind waits in seconds, of which a bucket spans several frames.
#[co::coroutine]
fn member<const KIND: u32>(#[world] crowd: &mut Crowd, #[cx] cx: &mut Cx<Crowd>, id: usize) {
    loop {
        assert_eq!(cx.handle(), crowd.handles[id]);
        crowd.log.push(id);
        let wait = match act(id, crowd.log.len()) {
            Act::Wait(frames) if KIND == 1 && frames > 1 => seconds(FRAME * frames),
            Act::Wait(frames) => ticks(frames),
            Act::CancelAndTick(other) => {
                cx.cancel(crowd.handles[other]);
                next_tick()
            }
            Act::Return => return,
        };
        yield_!(wait);
    }
}

/// One list of deadlines, in the order the waits were made.
fn expected_log(frames: u32) -> Vec<usize> {
    let mut waits: Vec<_> = (0..COUNT).map(|id| (id, 0)).collect();
    let (mut log, mut cancelled) = (Vec::new(), [false; COUNT]);
    for frame in 0..frames {
        let due: Vec<_> = waits.extract_if(.., |wait| wait.1 <= frame).collect();
        for (id, _) in due {
            if cancelled[id] {
                continue;
            }
            log.push(id);
            match act(id, log.len()) {
                Act::Wait(frames) => waits.push((id, frame + frames)),
                Act::CancelAndTick(other) => {
                    cancelled[other] = true;
                    waits.push((id, frame + 1));
                }
                Act::Return => {}
            }
        }
    }
    log
}

#[test]
fn a_crowd_resumes_in_the_order_of_its_waits() {
    for run_length in [1, 3, 4, 5, 70] {
        let (mut scheduler, mut crowd) = (Scheduler::new(), Crowd::default());
        for id in 0..COUNT {
            crowd.handles.push(match id / run_length % 2 {
                0 => scheduler.spawn(member::<0>(id)),
                _ => scheduler.spawn(member::<1>(id)),
            });
        }
        for _ in 0..150 {
            scheduler.run_frame(FRAME, &mut crowd);
        }
        assert!(crowd.log == expected_log(150), "runs of {run_length}");
    }
}

#[derive(Clone, Default)]
struct Parade {
    handles: Vec<TaskHandle>,
    log: Vec<(u64, TaskHandle)>,
    dead: Option<Owner>,
    seed: u64,
}

/// Nearly always ticks, so that spans last. Now and then it upsets a neighbour, or itself.
#[co::coroutine]
#[derive(Clone)]
fn marcher<const KIND: u32>(#[world] parade: &mut Parade, #[cx] cx: &mut Cx<Parade>, id: usize) {
    loop {
        let wait = {
            parade.log.push((cx.frame(), cx.handle()));
            let mut random = fastrand::Rng::with_seed(parade.seed << 32 | parade.log.len() as u64);
            let near = (id + random.usize(..41)).saturating_sub(20).min(COUNT - 1);
            let (other, owner) = (parade.handles[near], Owner::new(near as u64));
            let what = random.u32(..1500);
            match what {
                0 => return,
                1 => std::panic::resume_unwind(Box::new("tripped")),
                2 => _ = cx.cancel(other),
                3 => _ = cx.spawn(onlooker()),
                4 => cx.pause(other),
                5 => cx.pause_owner(owner),
                6 => cx.set_owner_time_scale(owner, 0.5),
                7 => parade.dead = Some(owner),
                8 if random.u32(..8) == 0 => cx.pause_all(),
                _ => {}
            }
            ticks(if what == 9 { 3 } else { 1 })
        };
        yield_!(wait);
    }
}

#[co::coroutine]
#[derive(Clone)]
fn onlooker(#[world] parade: &mut Parade, #[cx] cx: &mut Cx<Parade>) {
    parade.log.push((cx.frame(), cx.handle()));
    yield_!();
    parade.log.push((cx.frame(), cx.handle()));
}

fn parade(seed: u64, has_hooks: bool, kinds: usize) -> Vec<(u64, TaskHandle)> {
    enum Idle {}
    impl coroutine_core::engine::Hooks<Parade> for Idle {}

    let (mut scheduler, mut parade) = (Scheduler::new(), Parade::default());
    if has_hooks {
        coroutine_core::engine::set_hooks::<Idle, _>(&mut scheduler);
    }
    scheduler.on_fault(drop);
    scheduler.set_owner_check(|parade, owner| parade.dead != Some(owner));
    parade.seed = seed;
    for id in 0..COUNT {
        let options = SpawnOptions::new().owner(Owner::new(id as u64));
        parade.handles.push(match id % kinds {
            0 => scheduler.spawn_with(options, marcher::<0>(id)),
            _ => scheduler.spawn_with(options, marcher::<1>(id)),
        });
    }
    for frame in 0..40 {
        scheduler.run_frame(FRAME, &mut parade);
        coroutine_core::__private::testing::check_invariants(&scheduler);
        scheduler.unpause_all();
        if frame % 7 == 3 {
            for id in 0..COUNT {
                scheduler.unpause(parade.handles[id]);
                scheduler.unpause_owner(Owner::new(id as u64));
            }
            scheduler.restore(&scheduler.snapshot().unwrap());
        }
    }
    parade.log
}

#[test]
fn spans_that_are_upset_in_mid_drain_resume_as_single_turns_do() {
    for seed in 0..12 {
        // Where two types alternate, there are no spans.
        let singly = parade(seed, false, 2);
        assert!(singly.len() > 20 * COUNT);
        assert!(parade(seed, seed % 2 == 0, 1) == singly, "seed {seed}");
    }
}
