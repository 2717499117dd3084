//! Random scripts, skipped from a random frame, do what they do when they are watched.

use std::time::Duration;

use coroutine_core::prelude::*;
use fastrand::Rng;

use ResumePoint::{EndOfFrame, FixedStep, LateUpdate, Update};

const STEP: Duration = Duration::from_nanos(16_666_667);

#[derive(Clone, Debug)]
enum Act {
    Sleep(Wait),
    Tween(Wait),
    Beats(Wait, u32),
    /// Until the log has grown by this much.
    Until(usize),
    Listen(Signal),
    Notify(Signal),
    Child {
        act: Box<Act>,
        awaited: bool,
    },
    Sequence(Vec<Act>),
    Join(Vec<Act>),
    Race(Vec<Act>),
    Timeout(Wait, Box<Act>),
}

fn random_act(rng: &mut Rng, points: &[ResumePoint], depth: u32) -> Act {
    let mut length = match rng.u32(..3) {
        0 => ticks(rng.u32(..8)),
        1 => seconds(rng.f32() * 0.3),
        _ => unscaled_seconds(rng.f32() * 0.3),
    };
    if rng.u32(..3) == 0 {
        length = length.at(points[rng.u32(..points.len() as u32) as usize]);
    }
    let signal = Signal::new(rng.u64(..2));
    let inner = |rng: &mut Rng| random_act(rng, points, depth - 1);
    let parts = |rng: &mut Rng| (0..rng.u32(2..5)).map(|_| inner(rng)).collect();
    match rng.u32(if depth == 0 { 0..6 } else { 3..14 }) {
        0 => Act::Tween(length),
        1 => Act::Beats(length, rng.u32(1..4)),
        2 => Act::Timeout(length, Box::new(Act::Until(rng.u32(..9) as usize))),
        3 => Act::Timeout(length, Box::new(Act::Listen(signal))),
        4 => Act::Notify(signal),
        5 => Act::Sleep(length),
        6 | 7 => Act::Child {
            act: Box::new(inner(rng)),
            awaited: rng.bool(),
        },
        8 => Act::Join(parts(rng)),
        9 => Act::Race(parts(rng)),
        10 => Act::Timeout(length, Box::new(inner(rng))),
        _ => Act::Sequence(parts(rng)),
    }
}

#[derive(Default)]
struct Stage {
    log: Vec<(String, ResumePoint, Duration)>,
    /// The real frame of each entry.
    frames: Vec<u64>,
}

impl Stage {
    fn note(&mut self, cx: &Cx<Self>, what: impl std::fmt::Debug) {
        self.log
            .push((format!("{} {what:?}", cx.handle()), cx.point(), cx.delta()));
        self.frames.push(cx.frame());
    }

    fn has_grown_to(&mut self, cx: &Cx<Self>, length: usize) -> bool {
        self.note(cx, "tested");
        self.log.len() >= length
    }
}

#[co::coroutine(boxed)]
fn perform(#[world] stage: &mut Stage, #[cx] cx: &mut Cx<Stage>, act: Act) {
    defer! { stage.note(cx, "left"); }
    let (start, is_stepped) = (cx.elapsed(), cx.point() == FixedStep);
    match act {
        Act::Sleep(wait) => yield_!(wait),
        Act::Tween(length) => yield_!(tween!(length, |t| stage.note(cx, t))),
        Act::Beats(period, count) => {
            let mut beat = every(period);
            for _ in 0..count {
                let beats = yield_!(&mut beat);
                stage.note(cx, beats);
            }
        }
        Act::Until(more) => {
            let length = stage.log.len() + more;
            wait_until!(stage.has_grown_to(cx, length));
        }
        Act::Listen(signal) => yield_!(signal),
        Act::Notify(signal) => {
            let woken = cx.notify(signal);
            stage.note(cx, woken);
        }
        Act::Child { act, awaited } => {
            let child = cx.spawn_child(perform(*act));
            if awaited {
                yield_!(child);
            }
        }
        Act::Sequence(acts) => {
            for act in acts {
                yield_!(perform(act));
            }
        }
        Act::Join(acts) => _ = yield_!(join_all(acts.into_iter().map(perform))),
        Act::Race(acts) => _ = yield_!(race_all(acts.into_iter().map(perform))),
        Act::Timeout(limit, act) => _ = yield_!(timeout(limit, perform(*act))),
    }
    let took = (is_stepped == (cx.point() == FixedStep)).then(|| cx.elapsed() - start);
    stage.note(cx, took);
}

/// Returns the stage, and how many frames the script took.
fn play(act: &Act, steps_only: bool, skip_in: Option<u64>) -> (Stage, u64) {
    let mut scheduler = if steps_only {
        Scheduler::fixed_step()
    } else {
        Scheduler::new()
    };
    let mut stage = Stage::default();
    scheduler.set_fixed_step(STEP);
    let handle = scheduler.spawn(perform(act.clone()));
    while scheduler.running_count() > 0 {
        scheduler.set_fast_forward(handle, Some(scheduler.frame() + 1) == skip_in);
        scheduler.run_frame(STEP, &mut stage);
    }
    (stage, scheduler.frame())
}

#[test]
fn a_skipped_script_does_what_a_watched_one_does() {
    let mut frames_skipped = 0;
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let (steps_only, points): (_, &[_]) = match seed % 3 {
            0 => (true, &[FixedStep]),
            1 => (false, &[FixedStep, Update]),
            _ => (false, &[FixedStep, Update, LateUpdate, EndOfFrame]),
        };
        let act = Act::Sequence((0..3).map(|_| random_act(&mut rng, points, 3)).collect());
        let (watched, frames) = play(&act, steps_only, None);

        // A skip begins at the home point, so what was due later in that frame comes a tick late.
        let skip_in = rng.u64(1..=frames);
        let is_late = |point| matches!(point, LateUpdate | EndOfFrame);
        let mut entries = watched.log.iter().zip(&watched.frames);
        if entries.any(|(entry, &frame)| frame == skip_in && is_late(entry.1)) {
            continue;
        }
        let (skipped, ended_in) = play(&act, steps_only, Some(skip_in));
        assert_eq!(
            skipped.log, watched.log,
            "seed {seed}, frame {skip_in}: {act:?}"
        );
        assert_eq!(ended_in, skip_in, "seed {seed}");
        frames_skipped += frames - skip_in;
    }
    assert!(frames_skipped > 5_000, "only {frames_skipped}");
}
