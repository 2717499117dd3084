//! Crowds big enough for the fast ways through a drain: runs of one type, and long timer buckets.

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
