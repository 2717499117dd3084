//! Waits that something else ends: signals, races and handles.

use coroutine_core::prelude::*;

use super::{World, by_hand, scheduled, workload};
use crate::workload::{Subject, Workload, scramble};

pub fn workloads() -> [Workload; 3] {
    [
        workload(
            ("signals", "10,000 wait on signals, 10% wake"),
            10_000,
            ("lists", signals_by_hand),
            signals,
        ),
        workload(
            ("raced", "5,000 race signals against timers"),
            5000,
            ("a scan", races_by_hand),
            races,
        ),
        workload(
            ("handles", "2,000 wait for jobs that they spawn"),
            2000,
            ("a list", jobs_by_hand),
            jobs,
        ),
    ]
}

const CHANNELS: u32 = 50;

fn signal(channel: u32) -> Signal {
    Signal::new(channel.into())
}

fn sounding(frame: u32) -> impl Iterator<Item = u32> {
    (0..5).map(move |nth| (frame * 5 + nth) * 7 % CHANNELS)
}

fn next_channel(id: u32, channel: u32) -> u32 {
    (channel + id + 1) % CHANNELS
}

#[co::coroutine]
fn listen(#[world] world: &mut World, id: u32, mut channel: u32) {
    loop {
        yield_!(signal(channel));
        world.note(id, channel);
        channel = next_channel(id, channel);
    }
}

fn signals(count: u32) -> Box<dyn Subject> {
    scheduled(
        count,
        |scheduler, world, id| _ = scheduler.start(listen(id, scramble(id) % CHANNELS), world),
        |scheduler, world| sounding(world.frame).for_each(|it| _ = scheduler.notify(signal(it))),
    )
}

fn signals_by_hand(count: u32) -> Box<dyn Subject> {
    let (mut waiting, mut woken) = (vec![Vec::new(); CHANNELS as usize], Vec::new());
    for id in 0..count {
        let channel = scramble(id) % CHANNELS;
        waiting[channel as usize].push((id, channel));
    }
    by_hand(count, move |world| {
        sounding(world.frame).for_each(|it| woken.append(&mut waiting[it as usize]));
        for (id, channel) in woken.drain(..) {
            world.note(id, channel);
            let next = next_channel(id, channel);
            waiting[next as usize].push((id, next));
        }
    })
}

const ALARMS: u32 = 20;

fn patience(id: u32) -> u32 {
    6 + scramble(id) % 13
}

#[co::coroutine]
fn watch(#[world] world: &mut World, id: u32, frames: u32) {
    loop {
        match yield_!(race((signal(id % ALARMS), ticks(frames)))) {
            Either::First(()) => world.note(id, 1),
            Either::Second(()) => world.note(id, 2),
        }
    }
}

fn races(count: u32) -> Box<dyn Subject> {
    scheduled(
        count,
        |scheduler, world, id| _ = scheduler.start(watch(id, patience(id)), world),
        |scheduler, world| _ = scheduler.notify(signal(world.frame % ALARMS)),
    )
}

fn races_by_hand(count: u32) -> Box<dyn Subject> {
    let record = |id| (id, id % ALARMS, patience(id), patience(id));
    let mut all: Vec<_> = (0..count).map(record).collect();
    by_hand(count, move |world| {
        let alarm = world.frame % ALARMS;
        for (id, own, frames, due) in &mut all {
            if *own == alarm || *due == world.frame {
                world.note(*id, if *own == alarm { 1 } else { 2 });
                *due = world.frame + *frames;
            }
        }
    })
}

fn job_length(id: u32) -> u32 {
    3 + id % 10
}

#[co::coroutine]
fn job(#[world] world: &mut World, id: u32) {
    yield_!(ticks(job_length(id)));
    world.note(id, 1);
}

#[co::coroutine]
fn employ(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, id: u32) {
    loop {
        world.note(id, 2);
        yield_!(cx.spawn(job(id)));
    }
}

fn jobs(count: u32) -> Box<dyn Subject> {
    scheduled(
        count,
        |scheduler, _, id| _ = scheduler.spawn(employ(id)),
        |_, _| {},
    )
}

fn jobs_by_hand(count: u32) -> Box<dyn Subject> {
    let (mut idle, mut jobs): (Vec<_>, Vec<_>) = ((0..count).collect(), Vec::new());
    by_hand(count, move |world| {
        for id in idle.drain(..) {
            world.note(id, 2);
            // A job begins in the frame after its spawn.
            jobs.push((world.frame + 1 + job_length(id), id));
        }
        jobs.retain(|&(due, id)| {
            if due == world.frame {
                world.note(id, 1);
                idle.push(id);
            }
            due != world.frame
        });
    })
}
