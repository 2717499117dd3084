//! A game that is saved in mid-script, and loaded into an app whose entity ids differ.

use bevy_ecs::entity::EntityHashMap;

use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(EntityEvent, Clone, Serialize, Deserialize)]
struct Hit(Entity);

fn name(world: &World, entity: Entity) -> String {
    world.get::<Name>(entity).unwrap().to_string()
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn fuse(#[world] world: &mut World, bomb: Entity) {
    yield_!('burning: 0.3);
    log(world, format!("{} goes off", name(world, bomb)));
    world.despawn(bomb);
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn guard(#[world] world: &mut World, me: Entity) {
    defer! { log(world, "guard ends"); }
    loop {
        for Hit(victim) in yield_!(entity_events::<Hit>(me)) {
            log(world, format!("{} is hit", name(world, victim)));
        }
    }
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn greet(#[world] world: &mut World, guests: Vec<Entity>) {
    for guest in guests {
        yield_!(tween!(0.2, |t| if t == 1.0 {
            log(world, format!("hello, {}", name(world, guest)));
        }));
    }
}

fn registry() -> Registry<World> {
    Registry::new().with(fuse).with(guard).with(greet)
}

const CAST: [&str; 3] = ["bomb", "player", "guard"];

/// The game after two frames, and the save of its scripts.
fn saved_game() -> (App, [Entity; 3], String) {
    let mut app = app();
    let world = app.world_mut();
    let cast @ [bomb, player, sentry] = CAST.map(|name| world.spawn(Name::new(name)).id());
    world.entity_mut(bomb).spawn_coroutine(fuse(bomb));
    world.entity_mut(sentry).insert(Script::new(guard));
    world.spawn_coroutine(greet(vec![sentry, player]));
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
    app.world_mut().trigger(Hit(sentry));
    let save = app.scheduler(|it| serde_json::to_string(&it.save(&registry()).unwrap()).unwrap());
    (app, cast, save)
}

fn load(app: &mut App, save: &str, map: &mut EntityHashMap<Entity>) {
    app.scheduler(|scheduler| {
        let mut save = serde_json::Deserializer::from_str(save);
        scheduler.load(&registry(), &mut save).unwrap();
        scheduler.map_entities(map).unwrap();
    });
}

fn assert_goes_on(app: &mut App, [bomb, player, sentry]: [Entity; 3]) {
    app.world_mut().trigger(Hit(sentry));
    assert_eq!(
        app.frame(),
        ["guard is hit", "guard is hit", "hello, guard"]
    );
    assert_eq!(app.frame(), ["bomb goes off"]);
    assert_eq!(app.frame(), ["hello, player"]);
    assert!(app.world().get_entity(bomb).is_err() && app.world().get_entity(player).is_ok());
}

#[test]
fn every_script_acts_on_the_right_entity() {
    let (mut original, old, save) = saved_game();
    let mut app = app();
    // The player gets the id that the bomb had.
    let [player, sentry, bomb] =
        ["player", "guard", "bomb"].map(|it| app.world_mut().spawn(Name::new(it)).id());
    assert_eq!(player, old[0]);
    load(
        &mut app,
        &save,
        &mut old.into_iter().zip([bomb, player, sentry]).collect(),
    );
    assert_goes_on(&mut original, old);
    assert_goes_on(&mut app, [bomb, player, sentry]);
    app.world_mut().despawn(sentry);
    assert_eq!(app.frame(), ["guard ends"]);
}

#[cfg(feature = "reflect")]
#[test]
fn the_same_through_bevys_serialised_world_and_its_entity_map() {
    use std::any::TypeId;

    use bevy_asset::{AssetPath, LoadFromPath, UntypedHandle};
    use bevy_world_serialization::DynamicWorldBuilder;
    use bevy_world_serialization::serde::WorldDeserializer;

    use serde::de::DeserializeSeed;

    struct NoAssets;

    impl LoadFromPath for NoAssets {
        fn load_from_path_erased(&mut self, _: TypeId, path: AssetPath<'static>) -> UntypedHandle {
            panic!("this world has no assets, yet it names {path}")
        }
    }

    let (mut original, old, _) = saved_game();
    let pace = (CoroutineGroup, CoroutinesPaused, CoroutineTimeScale(0.5));
    original
        .register_type::<Name>()
        .world_mut()
        .entity_mut(old[1])
        .insert(pace);
    let save =
        original.scheduler(|it| serde_json::to_string(&it.save(&registry()).unwrap()).unwrap());
    let types = original.world().resource::<AppTypeRegistry>().read();
    let builder = DynamicWorldBuilder::from_world(original.world(), &types);
    let text = builder
        .extract_entities(old.into_iter())
        .build()
        .serialize(&types)
        .unwrap();

    let mut app = app();
    app.register_type::<Name>()
        .world_mut()
        .spawn(Name::new("camera"));
    let types = app.world().resource::<AppTypeRegistry>().clone();
    let reader = WorldDeserializer {
        type_registry: &types.read(),
        load_from_path: &mut NoAssets,
    };
    let entities = reader.deserialize(&mut ron::Deserializer::from_str(&text).unwrap());
    let mut map = EntityHashMap::default();
    entities
        .unwrap()
        .write_to_world(app.world_mut(), &mut map)
        .unwrap();
    load(&mut app, &save, &mut map);

    let new = old.map(|entity| map[&entity]);
    assert_ne!(new, old);
    let player = app.world().entity(new[1]);
    assert!(player.contains::<CoroutineGroup>() && player.contains::<CoroutinesPaused>());
    assert_eq!(player.get(), Some(&CoroutineTimeScale(0.5)));
    assert_goes_on(&mut app, new);
    app.world_mut().entity_mut(new[2]).remove::<Script>();
    assert_eq!(app.frame(), ["guard ends"]);
}

#[test]
fn a_script_asks_for_a_checkpoint_that_finds_it_past_the_asking() {
    #[derive(Resource)]
    struct Checkpoint(String);

    #[co::coroutine]
    #[derive(Serialize, Deserialize)]
    fn shrine(#[world] world: &mut World) {
        after_drain(world, checkpoint);
        log(world, "asked");
        yield_!(0.1);
        log(world, "goes on");
    }

    fn checkpoint(scheduler: &mut Scheduler<World>, world: &mut World) {
        let save = scheduler.save(&Registry::new().with(shrine)).unwrap();
        world.insert_resource(Checkpoint(serde_json::to_string(&save).unwrap()));
        log(world, "saved");
    }

    let mut original = app();
    original.world_mut().spawn_coroutine(shrine());
    original.world_mut().spawn_coroutine(say("same drain"));
    assert_eq!(original.frame(), ["asked", "same drain", "saved"]);
    let mut save = serde_json::Deserializer::from_str(&original.world().resource::<Checkpoint>().0);
    let mut app = app();
    app.scheduler(|scheduler| {
        scheduler
            .load(&Registry::new().with(shrine), &mut save)
            .unwrap()
    });
    assert_eq!(app.frame(), ["goes on"]);
}
