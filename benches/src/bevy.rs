//! The Bevy plugin beside plain systems. A frame is a whole `App::update`.

use bevy_app::prelude::*;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy, Timer, TimerMode};
use coroutine_bevy::prelude::*;

use crate::workload::{Build, FRAME, FRAME_MS, Subject, Workload, checksum, ms, period_of};

pub fn workloads() -> [Workload; 7] {
    let row = |name, description, count, baseline: (_, Build), ours: Build| Workload {
        name,
        description,
        count,
        warm_up: 150,
        sample: 150,
        baseline,
        ours,
        peers: Vec::new(),
    };
    [
        row(
            "bevy-timers",
            "10,000 loop on timers",
            10_000,
            ("`Timer`s", |count| game(count, counting_cooldowns, cooling)),
            |count| game(count, CoroutinePlugin, sleeping),
        ),
        row(
            "bevy-tick",
            "10,000 change a component",
            10_000,
            ("a system", |count| game(count, counting_frames, |_, _| {})),
            |count| {
                game(count, CoroutinePlugin, |it, _| {
                    _ = it.insert(Script::new(ticker))
                })
            },
        ),
        row(
            "bevy-params",
            "2,000 use a `Query`",
            2000,
            ("a system", |count| game(count, counting_frames, |_, _| {})),
            |count| {
                game(count, CoroutinePlugin, |it, _| {
                    _ = it.insert(Script::new(querier))
                })
            },
        ),
        row(
            "bevy-messages",
            "1,000 hear every 30th frame's message",
            1000,
            ("a `MessageReader`", |count| {
                game(count, (sounding, reading), |_, _| {})
            }),
            |count| {
                game(count, (sounding, CoroutinePlugin), |it, _| {
                    _ = it.insert(Script::new(guard))
                })
            },
        ),
        row(
            "bevy-events",
            "1,000 wait for events, 2% wake",
            1000,
            ("an observer", |count| {
                game(count, (shooting, observing), |_, _| {})
            }),
            |count| {
                game(count, (shooting, CoroutinePlugin), |it, _| {
                    _ = it.insert(Script::new(victim))
                })
            },
        ),
        row(
            "bevy-raced",
            "the same, raced against a tick",
            1000,
            ("an observer", |count| {
                game(count, (shooting, observing), |_, _| {})
            }),
            |count| {
                game(count, (shooting, CoroutinePlugin), |it, _| {
                    _ = it.insert(Script::new(restless))
                })
            },
        ),
        row(
            "bevy-rollback",
            "2,000 are copied, restored and mapped",
            2000,
            ("copied `Timer`s", |count| {
                game(count, (counting_cooldowns, copying_cooldowns), cooling)
            }),
            |count| game(count, (CoroutinePlugin, rolling_back), sleeping),
        ),
    ]
}

#[derive(Component)]
struct Score(u32);

#[derive(Component, Clone)]
struct Cooldown(Timer);

#[derive(Message, Clone)]
struct Alarm;

#[derive(EntityEvent, Clone)]
struct Hit(Entity);

/// The entities, in the order of their numbers.
#[derive(Resource)]
struct Crowd(Vec<Entity>);

// What both sides get. The first frame is left out, since no script listens before it has run.

fn sounding(app: &mut App) {
    let sound = |mut frame: Local<u32>, mut alarms: MessageWriter<Alarm>| {
        *frame += 1;
        if frame.is_multiple_of(30) {
            alarms.write(Alarm);
        }
    };
    app.add_message::<Alarm>().add_systems(PreUpdate, sound);
}

fn shooting(app: &mut App) {
    let shoot = |mut frame: Local<usize>, crowd: Res<Crowd>, mut commands: Commands| {
        let targets = crowd.0.iter().skip(*frame % 50).step_by(50);
        (targets.filter(|_| *frame > 0)).for_each(|&target| commands.trigger(Hit(target)));
        *frame += 1;
    };
    app.add_systems(PreUpdate, shoot);
}

// The systems.

fn counting_frames(app: &mut App) {
    app.add_systems(Update, |mut scores: Query<&mut Score>| {
        scores.iter_mut().for_each(|mut score| score.0 += 1);
    });
}

fn counting_cooldowns(app: &mut App) {
    app.add_systems(
        Update,
        |time: Res<Time>, mut all: Query<(&mut Cooldown, &mut Score)>| {
            for (mut cooldown, mut score) in &mut all {
                if cooldown.0.tick(time.delta()).just_finished() {
                    score.0 += 1;
                }
            }
        },
    );
}

fn cooling(entity: &mut EntityWorldMut, id: u32) {
    let length = ms(period_of(id) * FRAME_MS);
    entity.insert(Cooldown(Timer::new(length, TimerMode::Repeating)));
}

fn copying_cooldowns(app: &mut App) {
    let copy = |mut kept: Local<Vec<(Entity, Cooldown)>>,
                mut all: Query<(Entity, &mut Cooldown)>| {
        kept.clear();
        kept.extend(all.iter().map(|(entity, it)| (entity, it.clone())));
        for (entity, cooldown) in &kept {
            *all.get_mut(*entity).expect("none is despawned").1 = cooldown.clone();
        }
    };
    app.add_systems(Last, copy);
}

fn reading(app: &mut App) {
    app.add_systems(
        Update,
        |mut alarms: MessageReader<Alarm>, mut scores: Query<&mut Score>| {
            for _ in alarms.read() {
                scores.iter_mut().for_each(|mut score| score.0 += 1);
            }
        },
    );
}

fn observing(app: &mut App) {
    app.add_observer(|hit: On<Hit>, mut scores: Query<&mut Score>| {
        scores.get_mut(hit.0).expect("each has a score").0 += 1;
    });
}

// The scripts.

fn score(world: &mut World, me: Entity) {
    world.get_mut::<Score>(me).expect("each has a score").0 += 1;
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn sleeper(#[world] world: &mut World, me: Entity, period: u32) {
    loop {
        yield_!(ms(period * FRAME_MS));
        score(world, me);
    }
}

fn sleeping(entity: &mut EntityWorldMut, id: u32) {
    entity.spawn_coroutine(sleeper(entity.id(), period_of(id)));
}

#[co::coroutine]
fn ticker(#[world] world: &mut World, me: Entity) {
    loop {
        score(world, me);
        yield_!();
    }
}

#[co::coroutine]
fn querier(#[world] world: &mut World, me: Entity) -> Result {
    loop {
        world.with_params(|mut scores: Query<&mut Score>| {
            scores.get_mut(me).map(|mut it| it.0 += 1)
        })??;
        yield_!();
    }
}

#[co::coroutine]
fn guard(#[world] world: &mut World, me: Entity) {
    loop {
        yield_!(message::<Alarm>());
        score(world, me);
    }
}

#[co::coroutine]
fn victim(#[world] world: &mut World, me: Entity) {
    loop {
        yield_!(entity_event::<Hit>(me));
        score(world, me);
    }
}

#[co::coroutine]
fn restless(#[world] world: &mut World, me: Entity) {
    loop {
        if let Either::First(_) = yield_!(race((entity_event::<Hit>(me), ticks(1)))) {
            score(world, me);
        }
    }
}

fn rolling_back(app: &mut App) {
    let mut kept = Snapshot::default();
    app.add_systems(Last, move |world: &mut World| -> Result {
        with_scheduler(world, |scheduler, _| {
            scheduler.snapshot_into(&mut kept)?;
            scheduler.restore(&kept);
            Ok(scheduler.map_entities(&mut EntityHashMap::default())?)
        })?
    });
}

/// An app whose entities each get their behaviour, by their number, from `equip`.
fn game<M>(
    count: u32,
    plugins: impl bevy_app::Plugins<M>,
    equip: fn(&mut EntityWorldMut, u32),
) -> Box<dyn Subject> {
    let mut app = App::new();
    app.add_plugins(TimePlugin)
        .add_plugins(plugins)
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
    let spawn = |id| {
        let mut entity = app.world_mut().spawn(Score(0));
        equip(&mut entity, id);
        entity.id()
    };
    let crowd = Crowd((0..count).map(spawn).collect());
    app.insert_resource(crowd);
    Box::new(app)
}

impl Subject for App {
    fn frame(&mut self) {
        self.update();
    }

    fn result(&mut self) -> u64 {
        let (Crowd(all), world) = (self.world().resource(), self.world());
        let scores = all.iter().filter_map(|&entity| world.get::<Score>(entity));
        checksum(scores.map(|score| score.0))
    }
}
