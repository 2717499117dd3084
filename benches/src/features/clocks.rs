//! Beats, pauses, time scales and a fast-forward.

use coroutine_core::prelude::*;

use super::{World, by_hand, scheduled, workload};
use crate::workload::{FRAME_MS, Subject, Workload, ms, period_of, scramble};

pub fn workloads() -> [Workload; 5] {
    let scan = "a scan";
    [
        workload(
            ("every", "10,000 keep a beat"),
            10_000,
            (scan, beats_by_hand),
            beats,
        ),
        workload(
            ("stuns", "2,000 on timers, 4% get paused"),
            2000,
            (scan, stuns_by_hand),
            stuns,
        ),
        workload(
            ("slow-motion", "their time scale keeps changing"),
            2000,
            (scan, slow_motion_by_hand),
            slow_motion,
        ),
        workload(
            ("pause-all", "all pause in every other frame"),
            2000,
            (scan, pause_all_by_hand),
            pause_all,
        ),
        Workload {
            warm_up: 2,
            sample: 2,
            ..workload(
                ("fast-forward", "100 actors skip 500 frames"),
                100,
                ("500 updates", skip_by_hand),
                skip,
            )
        },
    ]
}

fn beat_of(id: u32) -> u32 {
    100 + scramble(id) % 900
}

#[co::coroutine]
fn drum(#[world] world: &mut World, id: u32) {
    let mut beat = every(ms(beat_of(id)));
    loop {
        let beats = yield_!(&mut beat);
        world.note(id, beats);
    }
}

fn beats(count: u32) -> Box<dyn Subject> {
    scheduled(
        count,
        |scheduler, world, id| _ = scheduler.start(drum(id), world),
        |_, _| {},
    )
}

fn beats_by_hand(count: u32) -> Box<dyn Subject> {
    let mut all: Vec<_> = (0..count)
        .map(|id| (id, beat_of(id), beat_of(id)))
        .collect();
    by_hand(count, move |world| {
        let now = world.frame * FRAME_MS;
        for (id, length, due) in &mut all {
            if *due <= now {
                world.note(*id, 1);
                *due += *length;
            }
        }
    })
}

pub fn owner(id: u32) -> Owner {
    Owner::new(id.into())
}

pub fn length_of(id: u32) -> u32 {
    period_of(id) * FRAME_MS
}

#[co::coroutine]
pub fn repeat(#[world] world: &mut World, id: u32, length: u32) {
    loop {
        yield_!(ms(length));
        world.note(id, 1);
    }
}

fn start_owned(scheduler: &mut Scheduler<World>, world: &mut World, id: u32) {
    let options = SpawnOptions::new().owner(owner(id));
    scheduler.start_with(options, repeat(id, length_of(id)), world);
}

struct Countdown {
    id: u32,
    length: u32,
    left: u32,
    is_paused: bool,
}

fn countdowns(count: u32) -> Vec<Countdown> {
    let countdown = |id| Countdown {
        id,
        length: length_of(id),
        left: length_of(id),
        is_paused: false,
    };
    (0..count).map(countdown).collect()
}

fn advance(all: &mut [Countdown], world: &mut World, by: impl Fn(&Countdown) -> u32) {
    for it in all {
        it.left = it.left.saturating_sub(by(it));
        if it.left == 0 {
            world.note(it.id, 1);
            it.left = it.length;
        }
    }
}

/// Those whose stun ends in this frame.
fn recovering(count: u32, frame: u32) -> impl Iterator<Item = u32> {
    (frame % 25..count).step_by(25)
}

fn stuns(count: u32) -> Box<dyn Subject> {
    scheduled(count, start_owned, move |scheduler, world| {
        let frame = world.frame;
        recovering(count, frame).for_each(|id| scheduler.unpause_owner(owner(id)));
        recovering(count, frame + 5).for_each(|id| scheduler.pause_owner(owner(id)));
    })
}

fn stuns_by_hand(count: u32) -> Box<dyn Subject> {
    let mut all = countdowns(count);
    by_hand(count, move |world| {
        recovering(count, world.frame).for_each(|id| all[id as usize].is_paused = false);
        recovering(count, world.frame + 5).for_each(|id| all[id as usize].is_paused = true);
        advance(
            &mut all,
            world,
            |it| if it.is_paused { 0 } else { FRAME_MS },
        );
    })
}

/// From a quarter to one, and back.
fn sixteenths(frame: u32) -> u32 {
    4 + (frame % 24).abs_diff(12)
}

fn slow_motion(count: u32) -> Box<dyn Subject> {
    const ALL: Owner = Owner::new(u64::MAX);
    scheduled(
        count,
        |scheduler, world, id| {
            scheduler.set_owner_parent(owner(id), Some(ALL));
            start_owned(scheduler, world, id);
        },
        |scheduler, world| {
            scheduler.set_owner_time_scale(ALL, sixteenths(world.frame) as f32 / 16.0)
        },
    )
}

fn slow_motion_by_hand(count: u32) -> Box<dyn Subject> {
    let mut all = countdowns(count);
    by_hand(count, move |world| {
        let by = FRAME_MS * sixteenths(world.frame) / 16;
        advance(&mut all, world, |_| by);
    })
}

fn pause_all(count: u32) -> Box<dyn Subject> {
    scheduled(count, start_owned, |scheduler, world| {
        match world.frame % 2 {
            0 => scheduler.pause_all(),
            _ => scheduler.unpause_all(),
        }
    })
}

fn pause_all_by_hand(count: u32) -> Box<dyn Subject> {
    let mut all = countdowns(count);
    by_hand(count, move |world| {
        if world.frame % 2 != 0 {
            advance(&mut all, world, |_| FRAME_MS);
        }
    })
}

const SCENE_FRAMES: u32 = 500;

#[co::coroutine]
fn act(#[world] world: &mut World, id: u32) {
    for step in 0..SCENE_FRAMES {
        world.note(id, step);
        yield_!();
    }
}

#[co::coroutine]
fn cutscene(#[cx] cx: &mut Cx<World>, actors: u32) {
    for id in 0..actors {
        cx.spawn_child(act(id));
    }
    yield_!(ticks(SCENE_FRAMES + 1));
}

fn skip(count: u32) -> Box<dyn Subject> {
    scheduled(
        count,
        |_, _, _| {},
        move |scheduler, _| {
            let scene = scheduler.spawn(cutscene(count));
            scheduler.set_fast_forward(scene, true);
        },
    )
}

fn skip_by_hand(count: u32) -> Box<dyn Subject> {
    by_hand(count, move |world| {
        let mut actors: Vec<_> = (0..count).map(|id| (id, 0)).collect();
        while !actors.is_empty() {
            // A game's update would not be folded into the loop that skips.
            std::hint::black_box(&mut actors).retain_mut(|(id, step)| {
                world.note(*id, *step);
                *step += 1;
                *step < SCENE_FRAMES
            });
        }
    })
}
