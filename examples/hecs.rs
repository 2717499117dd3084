//! Scripts in an engine built on `hecs`, whose world is a struct of borrows made in each frame.
//!
//! `cargo run --example hecs`

use std::time::Duration;

use coroutine_core::prelude::*;
use coroutine_core::{Lend, Lent};
use hecs::Entity;

/// What the engine lends to its scripts.
#[derive(Lend)]
struct Frame<'a> {
    entities: &'a mut hecs::World,
    sounds: &'a mut Vec<&'static str>,
}

/// The world's name outside a coroutine.
type World = Lent<Frame<'static>>;

struct Position(f32);

impl Frame<'_> {
    fn position(&mut self, entity: Entity) -> &mut f32 {
        let position = self.entities.query_one_mut::<&mut Position>(entity);
        &mut position.expect("the owner check has found it").0
    }
}

#[co::coroutine]
fn patrol(#[world(lent)] frame: &mut Frame<'_>, me: Entity, posts: [f32; 2]) -> ! {
    loop {
        for post in posts {
            let start = *frame.position(me);
            yield_!(tween!(1.0, |t| *frame.position(me) = start + (post - start) * t));
            frame.sounds.push("all clear");
        }
    }
}

#[co::coroutine]
fn mine(#[world(lent)] frame: &mut Frame<'_>, at: f32) {
    let victim = wait_until!(let Some(entity) = standing_near(frame.entities, at) => entity);
    frame.sounds.push("bang");
    frame.entities.despawn(victim).expect("it was just found");
}

fn standing_near(entities: &mut hecs::World, at: f32) -> Option<Entity> {
    let mut all = entities.query_mut::<&Position>().into_iter();
    let (entity, _) = all.find(|(_, position)| (position.0 - at).abs() < 0.5)?;
    Some(entity)
}

/// Ends an entity's scripts once it has been despawned.
fn is_alive(world: &World, owner: Owner) -> bool {
    Entity::from_bits(owner.id())
        .is_some_and(|entity| world.with_ref(|frame| frame.entities.contains(entity)))
}

/// Returns each sound with its frame, and how many scripts are left.
fn play() -> (Vec<(u64, &'static str)>, usize) {
    let (mut entities, mut scheduler) = (hecs::World::new(), Scheduler::<World>::new());
    scheduler.set_owner_check(is_alive);
    for posts in [[2.0, 0.0], [10.0, 20.0]] {
        let guard = entities.spawn((Position(posts[0] - 2.0),));
        let owner = Owner::new(guard.to_bits().get());
        scheduler.spawn_with(SpawnOptions::new().owner(owner), patrol(guard, posts));
    }
    scheduler.spawn(mine(15.0));

    let mut heard = Vec::new();
    for _ in 0..35 {
        let mut sounds = Vec::new();
        let mut frame = Frame {
            entities: &mut entities,
            sounds: &mut sounds,
        };
        scheduler.run_frame(Duration::from_millis(100), frame.lend());
        heard.extend(sounds.into_iter().map(|sound| (scheduler.frame(), sound)));
    }
    (heard, scheduler.running_count())
}

fn main() {
    let (heard, scripts) = play();
    for (frame, sound) in heard {
        println!("frame {frame:2}: {sound}");
    }
    println!("scripts still running: {scripts}");
}

#[test]
fn a_despawned_guard_stops_patrolling() {
    let (heard, scripts) = play();
    let clear = "all clear";
    let expected = [
        (11, clear),
        (11, clear),
        (17, "bang"),
        (21, clear),
        (31, clear),
    ];
    assert_eq!((heard, scripts), (expected.into(), 1));
}
