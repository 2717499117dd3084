//! A `ggrs` sync test drives a lane from a schedule of its own, and despawned entities come back
//! under new ids. Scripts are replaced, entities are born and a group is paused on the way.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::schedule::ScheduleLabel;

use ggrs::{GgrsRequest, SessionBuilder, SyncTestSession};
use serde::{Deserialize, Serialize};

use crate::support::*;

const STEP: Duration = Duration::from_millis(100);
const FRAMES: u32 = 35;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Advance;

#[derive(SystemSet, Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Netcode;

/// The same in every timeline, unlike an `Entity`.
#[derive(Component, Clone, Copy)]
struct NetId(u32);

#[derive(Resource, Clone, Debug, Default, PartialEq, Hash)]
struct Game {
    frame: u32,
    history: Vec<(u32, String)>,
}

#[derive(Resource, Default)]
struct Respawns(u32);

#[derive(EntityEvent, Clone, Serialize, Deserialize)]
struct Hit {
    entity: Entity,
    damage: u32,
}

#[derive(Message, Clone, Serialize, Deserialize)]
struct Burst(Entity);

/// The group of all barrels.
#[derive(Resource)]
struct Cellar(Entity);

fn record(world: &mut World, what: String) {
    let mut game = world.resource_mut::<Game>();
    let frame = game.frame;
    game.history.push((frame, what));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn barrel(#[world] world: &mut World, me: Entity) {
    let mut damage = 0;
    while damage < 10 {
        for hit in yield_!(entity_events::<Hit>(me)) {
            assert_eq!(hit.entity, me);
            damage += hit.damage;
        }
    }
    world
        .entity_mut(me)
        .insert(Script::new(burn).in_lane::<Netcode>());
    yield_!();
    unreachable!("it has been replaced");
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn burn(#[world] world: &mut World, me: Entity) {
    yield_!(0.1);
    world.write_message(Burst(me));
    record(
        world,
        format!("{} bursts", world.get::<NetId>(me).unwrap().0),
    );
    world.despawn(me);
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn referee(#[world] world: &mut World, barrels: Vec<Entity>) {
    for barrel in barrels {
        yield_!(despawned(barrel));
        record(world, "one down".into());
    }
}

/// Stops the cellar for a while after the first burst, and brings another barrel.
#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn keeper(#[world] world: &mut World) {
    let (cellar, first) = (world.resource::<Cellar>().0, yield_!(messages::<Burst>()));
    world.entity_mut(cellar).insert(CoroutinesPaused);
    yield_!(ticks(4));
    world.entity_mut(cellar).remove::<CoroutinesPaused>();
    assert!(world.get_entity(first[0].0).is_err());
    spawn_barrel(world, 3);
}

/// After the lane, so that each snapshot has events that nobody has been given yet.
fn shoot(game: Res<Game>, barrels: Query<(Entity, &NetId)>, mut commands: Commands) {
    for (entity, &NetId(id)) in barrels {
        if game.frame.is_multiple_of(id + 2) {
            commands.trigger(Hit { entity, damage: 1 });
            commands.trigger(Hit { entity, damage: 3 });
        }
    }
}

fn spawn_barrel(world: &mut World, id: u32) -> Entity {
    let (cellar, script) = (world.resource::<Cellar>().0, Script::new(barrel));
    world
        .spawn((NetId(id), ChildOf(cellar), script.in_lane::<Netcode>()))
        .id()
}

#[derive(Clone)]
struct State {
    game: Game,
    entities: BTreeMap<u32, Entity>,
    is_cellar_paused: bool,
    scripts: Arc<Snapshot<World>>,
}

struct Config;

impl ggrs::Config for Config {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = State;
    type Address = ();
}

fn entities(world: &mut World) -> BTreeMap<u32, Entity> {
    let mut all = world.query::<(&NetId, Entity)>();
    all.iter(world).map(|(id, entity)| (id.0, entity)).collect()
}

fn save(world: &mut World) -> (State, u128) {
    let (game, entities) = (world.resource::<Game>().clone(), entities(world));
    let mut hasher = DefaultHasher::new();
    (&game, Vec::from_iter(entities.keys())).hash(&mut hasher);
    let registry = Registry::new()
        .with(barrel)
        .with(burn)
        .with(referee)
        .with(keeper);
    let scripts = with_lane::<Netcode, _>(world, |lane, world| {
        let shared_id = |entity| match entity == world.resource::<Cellar>().0 {
            true => Some(100),
            false => world.get::<NetId>(entity).map(|id| id.0),
        };
        lane.checksum(&registry, shared_id)
            .unwrap()
            .hash(&mut hasher);
        Arc::new(lane.snapshot().unwrap())
    });
    let scripts = scripts.unwrap();
    (
        State {
            game,
            entities,
            is_cellar_paused: world
                .entity(world.resource::<Cellar>().0)
                .contains::<CoroutinesPaused>(),
            scripts,
        },
        hasher.finish().into(),
    )
}

fn load(world: &mut World, state: State) {
    let (mut live, mut map) = (entities(world), EntityHashMap::default());
    for (id, old) in state.entities {
        let new = live.remove(&id).unwrap_or_else(|| {
            world.resource_mut::<Respawns>().0 += 1;
            spawn_barrel(world, id)
        });
        map.insert(old, new);
    }
    live.into_values()
        .for_each(|unborn| _ = world.despawn(unborn));
    let mut cellar = world.entity_mut(world.resource::<Cellar>().0);
    match state.is_cellar_paused {
        true => cellar.insert(CoroutinesPaused),
        false => cellar.remove::<CoroutinesPaused>(),
    };
    world.insert_resource(state.game);
    with_lane::<Netcode, _>(world, |lane, _| {
        lane.restore(&state.scripts);
        lane.map_entities(&mut map).unwrap();
    })
    .unwrap();
}

fn advance(world: &mut World) {
    let (outer, mut time) = (*world.resource::<Time>(), Time::<()>::default());
    time.advance_by(STEP);
    world.insert_resource(time);
    world.resource_mut::<Game>().frame += 1;
    world.run_schedule(Advance);
    world.insert_resource(outer);
}

/// Advances the session as far as the render clock has come.
fn drive(world: &mut World, session: &mut SyncTestSession<Config>) {
    let due = world.resource::<Time>().elapsed().as_millis() / STEP.as_millis();
    while world.resource::<Game>().frame < FRAMES.min(due as u32) {
        session.add_local_input(0, 0).unwrap();
        for request in session.advance_frame().expect("no mismatch") {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let (state, checksum) = save(world);
                    cell.save(frame, Some(state), Some(checksum));
                }
                GgrsRequest::LoadGameState { cell, .. } => load(world, cell.load().unwrap()),
                GgrsRequest::AdvanceFrame { .. } => advance(world),
            }
        }
    }
}

fn play(render_millis: u64, rollback: usize) -> App {
    let builder = SessionBuilder::<Config>::new().with_num_players(1).unwrap();
    let mut session = builder
        .with_check_distance(rollback)
        .start_synctest_session()
        .unwrap();
    let mut app = app();
    app.add_plugins(LanePlugin::<Netcode>::new(Advance))
        .add_message::<Burst>()
        .init_resource::<Game>()
        .init_resource::<Respawns>()
        .add_systems(Advance, shoot.after(Netcode))
        .add_systems(PreUpdate, move |world: &mut World| {
            drive(world, &mut session)
        })
        .set_frame_millis(render_millis);
    let world = app.world_mut();
    let cellar = world.spawn(CoroutineGroup).id();
    world.insert_resource(Cellar(cellar));
    world.spawn_coroutine_in::<Netcode>(keeper());
    let barrels = Vec::from_iter((0..3).map(|id| spawn_barrel(world, id)));
    world.spawn_coroutine_in::<Netcode>(referee(barrels));

    world.spawn_coroutine(say_after(seconds(1.5), "toast"));
    let frames = (1..).find(|_| !app.frame().is_empty()).unwrap();
    assert_eq!(
        frames,
        1 + 1500_u64.div_ceil(render_millis),
        "the interface was rewound"
    );
    while app.world().resource::<Game>().frame < FRAMES {
        app.update();
    }
    app
}

#[test]
fn no_mismatch_at_any_render_rate_and_the_interface_is_not_rewound() {
    let straight = play(100, 0);
    let expected = straight.world().resource::<Game>();
    let history: Vec<_> = expected
        .history
        .iter()
        .map(|(frame, it)| format!("{frame}: {it}"))
        .collect();
    let bursts = [
        "9: 0 bursts",
        "10: one down",
        "17: 1 bursts",
        "17: 2 bursts",
        "18: one down",
        "19: one down",
        "28: 3 bursts",
    ];
    assert_eq!(history, bursts);
    for (render_millis, rollback) in [(100, 2), (16, 3), (37, 7), (250, 4)] {
        let app = play(render_millis, rollback);
        assert_eq!(app.world().resource::<Game>(), expected);
        assert!(app.world().resource::<Respawns>().0 >= 3);
    }
}

#[test]
fn peers_checksums_agree_whatever_their_ids_speeds_and_local_pauses_but_not_their_targets() {
    #[co::coroutine]
    #[derive(Serialize, Deserialize)]
    fn aim(#[world] world: &mut World, threats: EntityHashMap<u32>) {
        yield_!(9.0);
        log(world, threats.len());
    }

    let peer = |is_odd: bool, threats: [u32; 2]| {
        let mut app = app();
        app.add_plugins(LanePlugin::<Netcode>::new(Advance))
            .init_resource::<Game>();
        let world = app.world_mut();
        let mut ids = [0, 1];
        if is_odd {
            world
                .spawn(CoroutinesPaused)
                .spawn_coroutine(sleeper("button"));
            world
                .resource_mut::<Time<Virtual>>()
                .set_relative_speed(0.9);
            ids.reverse();
        }
        let spawned = ids.map(|id| (world.spawn(NetId(id)).id(), threats[id as usize]));
        let owner = entities(world)[&0];
        world
            .entity_mut(owner)
            .spawn_coroutine_in::<Netcode>(aim(spawned.into()));
        (0..3).for_each(|_| advance(world));
        let sum = with_lane::<Netcode, _>(world, |lane, world| {
            lane.checksum(&Registry::new().with(aim), |it| {
                world.get::<NetId>(it).map(|id| id.0)
            })
        });
        sum.unwrap().unwrap()
    };
    assert_eq!(peer(false, [5, 6]), peer(true, [5, 6]));
    assert_ne!(peer(false, [5, 6]), peer(true, [6, 5]));
}
