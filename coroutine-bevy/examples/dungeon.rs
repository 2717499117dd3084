//! A small game's worth of scripts in a headless Bevy app: a title screen, a fight, a pause menu, a
//! checkpoint, and a save that is opened in another app.
//!
//! `cargo run -p coroutine-bevy --features serde --example dungeon` prints the timeline.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_state::app::StatesPlugin;
use bevy_state::prelude::*;
use bevy_time::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use coroutine_bevy::prelude::*;

use serde::{Deserialize, Serialize};

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Title,
    Playing,
    Paused,
}

/// The lane of all that a pause stops and a save holds. The interface stays in the main scheduler.
#[derive(SystemSet, Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Gameplay;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Role {
    Hero,
    Goblin,
    Bomb,
}

#[derive(EntityEvent, Clone, Serialize, Deserialize)]
struct Hit {
    entity: Entity,
    damage: u32,
}

#[derive(Resource, Default)]
struct Timeline(Vec<String>);

fn say(world: &mut World, line: impl Into<String>) {
    let (now, line) = (world.resource::<Time<Real>>().elapsed_secs(), line.into());
    println!("{now:4.1}s  {line}");
    world.resource_mut::<Timeline>().0.push(line);
}

// The interface.

fn go_to(world: &mut World, screen: Screen) {
    world.resource_mut::<NextState<Screen>>().set(screen);
}

#[co::coroutine]
fn blink(#[world] world: &mut World) {
    loop {
        say(world, "PRESS START");
        yield_!(0.5);
    }
}

#[co::coroutine]
fn pause_menu(#[world] world: &mut World) {
    defer! { say(world, "the menu closes"); }
    yield_!(tween!(0.2, |t| say(
        world,
        format!("the menu slides in: {:.0}%", t * 100.0)
    )));
    yield_!(f32::INFINITY);
}

/// Stands in for the keyboard.
#[co::coroutine]
fn player(#[world] world: &mut World) {
    yield_!(0.8);
    go_to(world, Screen::Playing);
    spawn_level(world);
    yield_!(1.5);
    go_to(world, Screen::Paused);
    yield_!(5.0);
    go_to(world, Screen::Playing);
}

// The gameplay.

fn spawn_level(world: &mut World) {
    world.spawn((Role::Hero, Script::new(hero).in_lane::<Gameplay>()));
    let goblins = [6, 12].map(|health| {
        let script = Script::new(move |me| goblin(me, health));
        world
            .spawn((Role::Goblin, script.in_lane::<Gameplay>()))
            .id()
    });
    world.spawn_coroutine_in::<Gameplay>(quest(goblins));
}

/// Hits everything that is a goblin, and counts them.
fn hit_goblins(world: &mut World, damage: u32) -> Result<usize> {
    world.with_params(|all: Query<(Entity, &Role)>, mut commands: Commands| {
        let goblins = all.iter().filter(|(_, role)| **role == Role::Goblin);
        goblins
            .map(|(entity, _)| commands.trigger(Hit { entity, damage }))
            .count()
    })
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn hero(#[world] world: &mut World, _me: Entity) -> Result {
    for _ in 0..2 {
        yield_!(1.0);
        let count = hit_goblins(world, 3)?;
        say(world, format!("the hero swings at {count} goblins"));
    }
    yield_!(0.5);
    say(world, "the hero lights a bomb");
    world.spawn((Role::Bomb, Script::new(fuse).in_lane::<Gameplay>()));
    yield_!(0.5);
    after_drain(world, checkpoint);
    Ok(())
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn goblin(#[world] world: &mut World, me: Entity, mut health: u32) {
    while health > 0 {
        for hit in yield_!(entity_events::<Hit>(me)) {
            health = health.saturating_sub(hit.damage);
        }
    }
    say(world, "a goblin falls");
    world.despawn(me);
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn fuse(#[world] world: &mut World, bomb: Entity) -> Result {
    yield_!(1.5);
    say(world, "the bomb goes off");
    hit_goblins(world, 10)?;
    world.despawn(bomb);
    Ok(())
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn quest(#[world] world: &mut World, goblins: [Entity; 2]) {
    yield_!(join_all(goblins.map(despawned)));
    say(world, "the dungeon is clear");
    world.write_message(AppExit::Success);
}

// Saves.

#[derive(Resource, Serialize, Deserialize)]
struct SaveFile {
    entities: Vec<(Entity, Role)>,
    scripts: serde_json::Value,
}

fn registry() -> Registry<World> {
    Registry::new()
        .with(hero)
        .with(goblin)
        .with(fuse)
        .with(quest)
}

fn checkpoint(lane: &mut Scheduler<World>, world: &mut World) {
    let mut roles = world.query::<(Entity, &Role)>();
    let entities = roles
        .iter(world)
        .map(|(entity, &role)| (entity, role))
        .collect();
    let scripts = lane.save(&registry()).expect("every script is registered");
    let scripts = serde_json::to_value(scripts).expect("JSON can hold a save");
    world.insert_resource(SaveFile { entities, scripts });
    say(world, "checkpoint");
}

fn load(world: &mut World, file: SaveFile) -> Result {
    let entities = file.entities.into_iter();
    let mut map: EntityHashMap<_> = entities
        .map(|(old, role)| (old, world.spawn(role).id()))
        .collect();
    let loaded = with_lane::<Gameplay, _>(world, |lane, _| {
        lane.load(&registry(), file.scripts)
            .map(|_| lane.map_entities(&mut map))
    });
    go_to(world, Screen::Playing);
    Ok(loaded???)
}

// The app.

fn app() -> App {
    let title = |mut commands: Commands| {
        commands.spawn((Script::new(|_| blink()), DespawnOnExit(Screen::Title)));
    };
    let menu = |mut commands: Commands| {
        commands.spawn((Script::new(|_| pause_menu()), DespawnOnExit(Screen::Paused)));
    };
    let mut app = App::new();
    app.add_plugins((TimePlugin, StatesPlugin, CoroutinePlugin))
        .add_plugins(LanePlugin::<Gameplay>::new(FixedUpdate))
        .configure_sets(FixedUpdate, Gameplay.run_if(in_state(Screen::Playing)))
        .init_state::<Screen>()
        .init_resource::<Timeline>()
        .add_systems(OnEnter(Screen::Title), title)
        .add_systems(OnEnter(Screen::Paused), menu)
        // Steady frames in place of the wall clock, so that it runs at once and always the same.
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
            100,
        )));
    app
}

/// Runs for a minute at most, and returns what was said.
fn run(app: &mut App) -> Vec<String> {
    for _ in 0..600 {
        if app.should_exit().is_none() {
            app.update();
        }
    }
    std::mem::take(&mut app.world_mut().resource_mut::<Timeline>().0)
}

fn play_and_reload() -> Result<[Vec<String>; 2]> {
    let mut first = app();
    first.world_mut().spawn_coroutine(player());
    let played = run(&mut first);

    println!("-- from the checkpoint, in a new app with other entity ids");
    let file = first.world_mut().remove_resource().ok_or("no checkpoint")?;
    let mut second = app();
    load(second.world_mut(), file)?;
    Ok([played, run(&mut second)])
}

fn main() -> Result {
    play_and_reload().map(drop)
}

#[test]
fn the_loaded_game_ends_as_the_first_did() {
    let [played, loaded] = play_and_reload().unwrap();
    let ending = [
        "the bomb goes off",
        "a goblin falls",
        "the dungeon is clear",
    ];
    assert_eq!(loaded, ending);
    assert_eq!(played[played.len() - 3..], ending);
    let menu = played
        .iter()
        .position(|line| line.ends_with("100%"))
        .unwrap();
    assert_eq!(played[menu + 1], "the menu closes");
}
