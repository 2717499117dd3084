//! Ways to begin and to end: `start`, `Remote`, children, and cancelling an owner.

use std::sync::mpsc;

use coroutine_core::prelude::*;

use super::clocks::{length_of, owner, repeat};
use super::{World, by_hand, scheduled, workload};
use crate::workload::{Subject, Workload, period_of};

pub fn workloads() -> [Workload; 4] {
    [
        workload(
            ("start", "500 a frame are started, and soon end"),
            500,
            ("a list", starts_by_hand),
            starts,
        ),
        workload(
            ("remote", "the same through a `Remote`"),
            500,
            ("a channel", remote_by_hand),
            remote,
        ),
        workload(
            ("children", "200 a frame spawn three children"),
            200,
            ("a list", spells_by_hand),
            spells,
        ),
        workload(
            ("cancel-owner", "2,000 have four timers, 2% are replaced"),
            2000,
            ("a scan", replaced_by_hand),
            replaced,
        ),
    ]
}

const FLASH_FRAMES: u32 = 6;

#[co::coroutine]
fn flash(#[world] world: &mut World, id: u32) {
    world.note(id, 1);
    yield_!(ticks(FLASH_FRAMES));
    world.note(id, 2);
}

/// The frame in which each flash ends, and its id.
#[derive(Default)]
struct Flashes(Vec<(u32, u32)>);

impl Flashes {
    fn update(&mut self, world: &mut World, new: impl Iterator<Item = u32>, frames: u32) {
        for id in new {
            world.note(id, 1);
            self.0.push((world.frame + frames, id));
        }
        self.0.retain(|&(due, id)| {
            if due == world.frame {
                world.note(id, 2);
            }
            due != world.frame
        });
    }
}

fn starts(count: u32) -> Box<dyn Subject> {
    scheduled(
        count,
        |_, _, _| {},
        move |scheduler, world| (0..count).for_each(|id| _ = scheduler.start(flash(id), world)),
    )
}

fn starts_by_hand(count: u32) -> Box<dyn Subject> {
    let mut flashes = Flashes::default();
    // They start ahead of the frame, so it is the first that they wait for.
    by_hand(count, move |world| {
        flashes.update(world, 0..count, FLASH_FRAMES - 1)
    })
}

fn remote(count: u32) -> Box<dyn Subject> {
    scheduled(
        count,
        |_, _, _| {},
        move |scheduler, _| {
            let remote = scheduler.remote();
            (0..count).for_each(|id| remote.spawn(flash(id)));
        },
    )
}

fn remote_by_hand(count: u32) -> Box<dyn Subject> {
    let ((sender, receiver), mut flashes) = (mpsc::channel(), Flashes::default());
    by_hand(count, move |world| {
        (0..count).for_each(|id| sender.send(id).expect("the receiver is here"));
        flashes.update(world, receiver.try_iter(), FLASH_FRAMES);
    })
}

const SPELL_FRAMES: u32 = 12;
/// None is due in the frame in which its parent ends, where their order would show.
const PACES: [u32; 3] = [4, 5, 6];

#[co::coroutine]
fn shimmer(#[world] world: &mut World, id: u32, pace: u32) {
    loop {
        world.note(id, pace);
        yield_!(ticks(pace));
    }
}

#[co::coroutine]
fn spell(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, id: u32) {
    for pace in PACES {
        cx.spawn_child(shimmer(id, pace));
    }
    yield_!(ticks(SPELL_FRAMES));
    world.note(id, 1);
}

fn spells(count: u32) -> Box<dyn Subject> {
    scheduled(
        count,
        |_, _, _| {},
        move |scheduler, _| (0..count).for_each(|id| _ = scheduler.spawn(spell(id))),
    )
}

fn spells_by_hand(count: u32) -> Box<dyn Subject> {
    let mut spells: Vec<(u32, u32, [u32; 3])> = Vec::new();
    by_hand(count, move |world| {
        let now = world.frame;
        spells.retain_mut(|(id, end, shimmers)| {
            for (due, pace) in shimmers.iter_mut().zip(PACES) {
                if *due == now {
                    world.note(*id, pace);
                    *due += pace;
                }
            }
            if *end == now {
                world.note(*id, 1);
            }
            *end != now
        });
        spells.extend((0..count).map(|id| (id, now + SPELL_FRAMES, [now + 1; 3])));
    })
}

fn dying(count: u32, frame: u32) -> impl Iterator<Item = u32> {
    (frame % 50..count).step_by(50)
}

/// What decides the length of each of an owner's timers.
fn timers_of(id: u32) -> [u32; 4] {
    std::array::from_fn(|nth| 4 * id + nth as u32)
}

fn replaced(count: u32) -> Box<dyn Subject> {
    let equip = |scheduler: &mut Scheduler<World>, id| {
        for timer in timers_of(id) {
            let owned = SpawnOptions::new().owner(owner(id));
            scheduler.spawn_with(owned, repeat(id, length_of(timer)));
        }
    };
    scheduled(
        count,
        |scheduler, _, id| equip(scheduler, id),
        move |scheduler, world| {
            for id in dying(count, world.frame) {
                scheduler.cancel_owner(owner(id));
                equip(scheduler, id);
            }
        },
    )
}

fn replaced_by_hand(count: u32) -> Box<dyn Subject> {
    let equipped = |id, now| timers_of(id).map(period_of).map(|it| (now + it, it));
    let mut all: Vec<_> = (0..count).map(|id| equipped(id, 1)).collect();
    by_hand(count, move |world| {
        dying(count, world.frame).for_each(|id| all[id as usize] = equipped(id, world.frame));
        for (id, timers) in (0..).zip(&mut all) {
            for (due, period) in timers {
                if *due == world.frame {
                    world.note(id, 1);
                    *due += *period;
                }
            }
        }
    })
}
