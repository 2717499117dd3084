//! The Bevy plugin beside a plain system. A frame is a whole `App::update`.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy, Timer, TimerMode};
use coroutine_bevy::prelude::*;

use crate::workload::{FRAME, FRAME_MS, Subject, Workload, checksum, ms, period_of};

pub fn workloads() -> [Workload; 2] {
    let timers = Workload {
        name: "bevy-timers",
        description: "10,000 entities loop on timers of 6 to 120 frames",
        count: 10_000,
        warm_up: 240,
        sample: 120,
        baseline: ("a system with `Timer`s", |count| {
            with_system(count, count_cooldowns, |entity, id| {
                let length = ms(period_of(id) * FRAME_MS);
                entity.insert(Cooldown(Timer::new(length, TimerMode::Repeating)));
            })
        }),
        ours: |count| {
            with_plugin(count, |entity, id| {
                entity.spawn_coroutine(sleeper(entity.id(), period_of(id)));
            })
        },
        peers: Vec::new(),
    };
    let tick = Workload {
        name: "bevy-tick",
        description: "10,000 entities change a component in every frame",
        count: 10_000,
        warm_up: 30,
        sample: 20,
        baseline: ("a system", |count| {
            with_system(count, count_frames, |_, _| {})
        }),
        ours: |count| {
            with_plugin(count, |entity, _| {
                entity.spawn_coroutine(ticker(entity.id()));
            })
        },
        peers: Vec::new(),
    };
    [timers, tick]
}

#[derive(Component)]
struct Score(u32);

#[derive(Component)]
struct Cooldown(Timer);

fn count_cooldowns(time: Res<Time>, mut entities: Query<(&mut Cooldown, &mut Score)>) {
    for (mut cooldown, mut score) in &mut entities {
        if cooldown.0.tick(time.delta()).just_finished() {
            score.0 += 1;
        }
    }
}

fn count_frames(mut scores: Query<&mut Score>) {
    scores.iter_mut().for_each(|mut score| score.0 += 1);
}

fn score(world: &mut World, me: Entity) {
    world.get_mut::<Score>(me).expect("each has a score").0 += 1;
}

#[co::coroutine]
fn sleeper(#[world] world: &mut World, me: Entity, period: u32) {
    loop {
        yield_!(ms(period * FRAME_MS));
        score(world, me);
    }
}

#[co::coroutine]
fn ticker(#[world] world: &mut World, me: Entity) {
    loop {
        score(world, me);
        yield_!();
    }
}

/// Gives an entity, of that number, its behaviour.
type Equip = fn(&mut EntityWorldMut, u32);

struct Game {
    app: App,
    entities: Vec<Entity>,
}

fn with_system<M>(
    count: u32,
    system: impl IntoSystem<(), (), M>,
    equip: Equip,
) -> Box<dyn Subject> {
    let mut app = App::new();
    app.add_plugins(TimePlugin).add_systems(Update, system);
    game(app, count, equip)
}

fn with_plugin(count: u32, equip: Equip) -> Box<dyn Subject> {
    let mut app = App::new();
    app.add_plugins((TimePlugin, CoroutinePlugin));
    game(app, count, equip)
}

fn game(mut app: App, count: u32, equip: Equip) -> Box<dyn Subject> {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    let spawn = |id| {
        let mut entity = app.world_mut().spawn(Score(0));
        equip(&mut entity, id);
        entity.id()
    };
    let entities = (0..count).map(spawn).collect();
    Box::new(Game { app, entities })
}

impl Subject for Game {
    fn frame(&mut self) {
        self.app.update();
    }

    fn result(&mut self) -> u64 {
        let score = |&entity| self.app.world().get::<Score>(entity);
        checksum(self.entities.iter().filter_map(score).map(|score| score.0))
    }
}
