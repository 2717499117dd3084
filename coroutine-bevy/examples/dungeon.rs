//! A small game in a headless Bevy app: a fight with a hit-stop, a pause menu, and one file that
//! holds the world and its scripts, which is loaded into a fresh app.
//!
//! `cargo run -p coroutine-bevy --features serde --example dungeon` prints the timeline.

use std::collections::HashMap;
use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_state::app::StatesPlugin;
use bevy_state::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use coroutine_bevy::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Screen {
    #[default]
    Playing,
    Paused,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Creature {
    name: String,
    health: u32,
}

#[derive(EntityEvent, Clone, Serialize, Deserialize)]
struct Hit {
    entity: Entity,
    by: Entity,
    damage: u32,
}

#[derive(Resource, Default)]
struct Timeline(Vec<String>);

fn say(world: &mut World, line: impl Into<String>) {
    world.resource_mut::<Timeline>().0.push(line.into());
}

fn name(world: &World, entity: Entity) -> String {
    let creature = world.get::<Creature>(entity);
    creature.map_or("a dead goblin".into(), |creature| creature.name.clone())
}

// The gameplay. Its scripts hold entities in tuples, a map, an enum, events and an `Either`.

#[derive(Clone, Serialize, Deserialize)]
enum Order {
    Swing { at: Entity, damage: u32 },
    Poison(Entity),
}

fn spawn_level(world: &mut World) {
    let mut spawn = |name: &str, health| {
        world
            .spawn(Creature {
                name: name.into(),
                health,
            })
            .id()
    };
    let (me, [grub, chief]) = (
        spawn("the hero", 20),
        [spawn("Grub", 4), spawn("the chief", 12)],
    );
    let orders = vec![
        (
            0.5,
            Order::Swing {
                at: grub,
                damage: 4,
            },
        ),
        (0.5, Order::Poison(chief)),
        (
            0.8,
            Order::Swing {
                at: chief,
                damage: 9,
            },
        ),
    ];
    world
        .entity_mut(me)
        .insert(Script::new(|me| hero(me, orders)));
    for goblin_entity in [grub, chief] {
        world.entity_mut(goblin_entity).insert(Script::new(goblin));
    }
    world.spawn_coroutine(quest([grub, chief]));
}

#[co::coroutine(save)]
fn hero(#[world] world: &mut World, me: Entity, orders: Vec<(f32, Order)>) {
    for (delay, order) in orders {
        yield_!(delay);
        match order {
            Order::Swing { at, damage } => {
                say(
                    world,
                    format!("{} swings at {}", name(world, me), name(world, at)),
                );
                world.trigger(Hit {
                    entity: at,
                    by: me,
                    damage,
                });
                yield_!(hit_stop());
            }
            Order::Poison(victim) => {
                world
                    .entity_mut(victim)
                    .spawn_coroutine(poison((me, victim)));
                when_idle(world, checkpoint);
            }
        }
    }
}

/// Freezes the game for a moment. Under the menu it stands still too.
#[co::coroutine(save)]
fn hit_stop(#[world] _: &mut World, #[cx] cx: &mut Cx<World>) {
    cx.set_time_scale(0.0);
    defer! { cx.set_time_scale(1.0); }
    yield_!(unscaled_seconds(0.3));
}

#[co::coroutine(save)]
fn poison(#[world] world: &mut World, between: (Entity, Entity)) {
    loop {
        yield_!(0.4);
        let (by, entity) = between;
        say(world, format!("poison burns {}", name(world, entity)));
        world.trigger(Hit {
            entity,
            by,
            damage: 1,
        });
    }
}

#[co::coroutine(save)]
fn goblin(#[world] world: &mut World, me: Entity) -> Option<()> {
    let mut grudges = HashMap::<Entity, u32>::new();
    while world.get::<Creature>(me)?.health > 0 {
        for hit in yield_!(entity_events::<Hit>(me)) {
            *grudges.entry(hit.by).or_default() += hit.damage;
            let health = &mut world.get_mut::<Creature>(me)?.health;
            *health = health.saturating_sub(hit.damage);
        }
    }
    let (killer, _) = grudges.into_iter().max_by_key(|&(_, damage)| damage)?;
    say(
        world,
        format!("{} falls, cursing {}", name(world, me), name(world, killer)),
    );
    world.despawn(me);
    Some(())
}

#[co::coroutine(save)]
fn outlive(#[world] _: &mut World, fallen: Entity, survivor: Entity) -> Entity {
    yield_!(despawned(fallen));
    survivor
}

#[co::coroutine(save)]
fn quest(#[world] world: &mut World, goblins: [Entity; 2]) {
    let [a, b] = goblins;
    let first = yield_!(race((outlive(a, b), outlive(b, a))));
    yield_!(0.3);
    let (Either::First(survivor) | Either::Second(survivor)) = first;
    say(world, format!("{} stands alone", name(world, survivor)));
    yield_!(join_all(goblins.map(despawned)));
    say(world, "the dungeon is clear");
    world.write_message(AppExit::Success);
}

// The interface, which runs under the menu.

fn go_to(world: &mut World, screen: Screen) {
    world.resource_mut::<NextState<Screen>>().set(screen);
}

#[co::coroutine(save)]
fn pause_menu(#[world] world: &mut World) {
    yield_!(tween!(unscaled_seconds(0.2), |t| say(
        world,
        format!("the menu slides in: {:.0}%", t * 100.0)
    )));
    yield_!(unscaled_seconds(0.6));
    say(world, "the menu closes");
    go_to(world, Screen::Playing);
}

/// Stands in for the keyboard, and opens the menu in the middle of the second hit-stop.
#[co::coroutine(save)]
fn player(#[world] world: &mut World) {
    yield_!(unscaled_seconds(2.2));
    go_to(world, Screen::Paused);
    yield_!(pause_menu());
}

// The file.

#[derive(Serialize, Deserialize)]
struct SaveFile {
    screen: Screen,
    creatures: Vec<(Entity, Creature)>,
    scripts: SavedScripts,
}

#[derive(Resource)]
struct Checkpoint(String);

fn save(world: &mut World) -> Result<String> {
    let mut creatures = world.query::<(Entity, &Creature)>();
    let creatures = creatures
        .iter(world)
        .map(|(entity, it)| (entity, it.clone()))
        .collect();
    let screen = match *world.resource::<NextState<Screen>>() {
        NextState::Pending(next) | NextState::PendingIfDifferent(next) => next,
        NextState::Unchanged => *world.resource::<State<Screen>>().get(),
    };
    let scripts = world.save_scripts(&Registry::all())?;
    Ok(serde_json::to_string(&SaveFile {
        screen,
        creatures,
        scripts,
    })?)
}

fn load(world: &mut World, file: SaveFile) -> Result {
    let respawn = |(old, creature): (Entity, Creature)| (old, world.spawn(creature).id());
    let mut new_ids: EntityHashMap<_> = file.creatures.into_iter().map(respawn).collect();
    world.load_scripts(&Registry::all(), &file.scripts, &mut new_ids)?;
    go_to(world, file.screen);
    Ok(())
}

fn checkpoint(world: &mut World) {
    let file = save(world).expect("every script can be saved");
    world.insert_resource(Checkpoint(file));
    say(world, "checkpoint");
}

// The app.

fn app() -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, StatesPlugin, CoroutinePlugin))
        .init_state::<Screen>()
        .pause_coroutines_if(in_state(Screen::Paused))
        .init_resource::<Timeline>()
        // Steady frames in place of the wall clock, so that it runs at once and always the same.
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
            100,
        )))
        // Bevy's first frame takes no time.
        .update();
    app
}

fn new_game() -> App {
    let mut app = app();
    spawn_level(app.world_mut());
    app.world_mut()
        .spawn_coroutine_with(SpawnOptions::new().ignoring_pause_all(), player());
    app
}

/// Runs a frame, unless the game is over, and gives what was said in it.
fn frame(app: &mut App) -> Option<Vec<String>> {
    app.should_exit().is_none().then(|| {
        app.update();
        std::mem::take(&mut app.world_mut().resource_mut::<Timeline>().0)
    })
}

/// The rest of the game, for a minute at most.
fn play(app: &mut App) -> Vec<Vec<String>> {
    std::iter::from_fn(|| frame(app)).take(600).collect()
}

fn print(frames: Vec<Vec<String>>) {
    for (nth, lines) in frames.into_iter().enumerate() {
        lines
            .iter()
            .for_each(|line| println!("frame {nth:2}  {line}"));
    }
}

fn main() -> Result {
    let mut first = new_game();
    print(play(&mut first));

    println!("-- from the checkpoint, in a fresh app with other entity ids");
    let Checkpoint(file) = first.world().resource();
    let mut second = app();
    second.world_mut().spawn(Name::new("camera"));
    load(second.world_mut(), serde_json::from_str(file)?)?;
    print(play(&mut second));
    Ok(())
}

#[test]
fn the_menu_holds_the_poison_and_the_hit_stop_and_the_game_goes_on() {
    let lines = play(&mut new_game()).concat();
    let menu = lines.iter().position(|line| line.ends_with("50%")).unwrap();
    assert_eq!(
        lines[menu + 1..menu + 3],
        ["the menu slides in: 100%", "the menu closes"]
    );
    let ending = [
        "poison burns the chief",
        "the chief falls, cursing the hero",
        "the dungeon is clear",
    ];
    assert_eq!(lines[lines.len() - 3..], ending);
}

#[test]
fn a_save_of_any_frame_goes_on_the_same_under_shuffled_ids() {
    let (mut original, whole) = (new_game(), play(&mut new_game()));
    let mut random = fastrand::Rng::with_seed(1);
    for played in 0..whole.len() {
        let text = save(original.world_mut()).unwrap();
        for _ in 0..3 {
            let (mut file, mut app) = (serde_json::from_str::<SaveFile>(&text).unwrap(), app());
            random.shuffle(&mut file.creatures);
            // Strangers take the old ids, those of the dead too.
            for _ in 0..random.usize(..6) {
                app.world_mut().spawn(Creature {
                    name: "a stranger".into(),
                    health: 1,
                });
            }
            load(app.world_mut(), file).unwrap();
            assert_eq!(
                play(&mut app),
                whole[played..],
                "saved after {played} frames"
            );
        }
        frame(&mut original);
    }
}
