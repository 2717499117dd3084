//! `with_params`, and change detection.

use crate::support::*;

#[derive(Component)]
struct Player;

#[derive(Component)]
struct Health(u32);

#[derive(Resource, Default)]
struct Gold(u32);

#[derive(Message)]
struct Damage(Entity);

#[co::coroutine]
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
fn enemy(#[world] world: &mut World, me: Entity) -> Result {
    let mut swings = 0;
    while swings < 3 {
        let health = world.with_params(
            |player: Single<Entity, With<Player>>,
             healths: Query<&Health>,
             gold: Res<Gold>,
             mut hits: MessageWriter<Damage>,
             mut commands: Commands| {
                hits.write(Damage(*player));
                swings += 1;
                commands
                    .entity(me)
                    .insert(Name::new(format!("swing {swings}")));
                healths.get(*player).unwrap().0 + gold.0
            },
        )?;
        log(
            world,
            format!("{} at {health}", world.get::<Name>(me).unwrap()),
        );
        yield_!();
    }
    Ok(())
}

fn arena() -> App {
    let mut app = app();
    let hurt = |mut hits: MessageReader<Damage>, mut healths: Query<&mut Health>| {
        hits.read()
            .for_each(|hit| healths.get_mut(hit.0).unwrap().0 -= 1);
    };
    app.add_message::<Damage>()
        .init_resource::<Gold>()
        .add_systems(PostUpdate, hurt);
    let me = app.entity();
    app.world_mut().spawn_coroutine(enemy(me));
    app
}

#[test]
fn an_enemy_uses_system_parameters_and_can_be_cloned_and_saved() {
    let mut app = arena();
    app.world_mut().spawn((Player, Health(9)));
    assert_eq!(app.frame(), ["swing 1 at 9"]);
    let snapshot = app.snapshot();
    assert_eq!(
        [app.frame(), app.frame()].concat(),
        ["swing 2 at 8", "swing 3 at 7"]
    );
    app.restore(&snapshot);
    assert_eq!(app.frame(), ["swing 2 at 6"]);
    #[cfg(feature = "serde")]
    app.scheduler(|scheduler| {
        let registry = Registry::new().with(enemy);
        let save = serde_json::to_string(&scheduler.save(&registry).unwrap()).unwrap();
        scheduler.restore(&snapshot);
        let mut save = serde_json::Deserializer::from_str(&save);
        scheduler.load(&registry, &mut save).unwrap();
    });
    assert_eq!(app.frame(), ["swing 3 at 5"]);
}

#[test]
fn a_parameter_that_cannot_be_had_is_an_error() {
    let mut app = arena();
    record_errors(&mut app);
    assert_eq!(app.frame(), NOTHING);
    let error = take_errors()[0].to_string();
    assert!(
        error.contains("`enemy`") && error.contains("No matching entities"),
        "{error}"
    );
    assert_eq!(app.world_mut().with_params(|| 7).unwrap(), 7);
}

/// Counts the changes that it sees, both through the world and through a query.
#[co::coroutine]
#[derive(Clone)]
fn watch(#[world] world: &mut World, frames: u32) {
    loop {
        yield_!(ticks(frames));
        let hurt = world.with_params(|all: Query<(), Changed<Health>>| all.count());
        if world.is_resource_changed::<Gold>() {
            log(world, "gold");
        }
        (0..hurt.unwrap()).for_each(|_| log(world, "health"));
    }
}

#[test]
fn each_script_sees_each_change_once_whatever_the_order_of_the_drain() {
    for (watchers_first, frames) in [(true, 1), (false, 1), (true, 4), (false, 4)] {
        let mut app = app();
        let hero = app
            .init_resource::<Gold>()
            .world_mut()
            .spawn(Health(1))
            .id();
        let world = app.world_mut();
        let watchers =
            |world: &mut World| (0..2).for_each(|_| world.spawn_coroutine(watch(frames)));
        if watchers_first {
            watchers(world);
        }
        world.spawn_coroutine(next_frame(move |world| {
            world.resource_mut::<Gold>().0 += 1;
            world.get_mut::<Health>(hero).unwrap().0 += 1;
        }));
        if !watchers_first {
            watchers(world);
        }
        let seen: Vec<_> = (0..12).flat_map(|_| app.frame()).collect();
        assert_eq!(seen, ["gold", "health", "gold", "health"]);
    }
}

#[test]
fn a_condition_sees_a_systems_change_and_not_the_scripts_own() {
    #[co::coroutine]
    fn tax(#[world] world: &mut World) {
        loop {
            wait_until!(world.is_resource_changed::<Gold>());
            world.resource_mut::<Gold>().0 += 1;
            log(world, "taxed");
        }
    }

    let mut app = app();
    app.init_resource::<Gold>()
        .world_mut()
        .spawn_coroutine(tax());
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
    app.world_mut().resource_mut::<Gold>().0 = 5;
    assert_eq!([(); 3].map(|()| app.frame().concat()), ["taxed", "", ""]);
}

#[test]
fn a_restored_script_sees_what_it_had_not_seen_then() {
    // After a peak, a snapshot is taken in another way.
    for peak in [0, 2000] {
        let mut app = app();
        let world = app.init_resource::<Gold>().world_mut();
        (0..peak).for_each(|_| world.spawn_coroutine(next_frame(|_| {})));
        world.spawn_coroutine(watch(4));
        assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
        app.world_mut().resource_mut::<Gold>().0 += 1;
        app.frame();
        let snapshot = app.snapshot();
        for _ in 0..2 {
            assert_eq!([(); 6].map(|()| app.frame()).concat(), ["gold"]);
            app.restore(&snapshot);
        }
    }
}

#[test]
fn a_first_run_inherits_nothing_from_one_that_had_its_handle_or_its_place() {
    #[co::coroutine]
    fn glance(#[world] world: &mut World) {
        log(world, world.is_resource_changed::<Gold>());
    }

    for rolls_back in [true, false] {
        let mut app = app();
        let snapshot = app.init_resource::<Gold>().snapshot();
        app.world_mut().spawn_coroutine(say("earlier"));
        app.frame();
        app.world_mut().resource_mut::<Gold>().0 += 1;
        app.frame();
        if rolls_back {
            app.restore(&snapshot);
        }
        app.world_mut().spawn_coroutine(glance());
        assert_eq!(app.frame(), ["false"]);
    }
}

#[test]
fn closures_share_no_changes_and_a_later_script_sees_an_earlier_ones_commands() {
    #[co::coroutine]
    fn greet(#[world] world: &mut World) -> Result {
        loop {
            let new = world.with_params(|new: Query<&Health, Added<Health>>| {
                Vec::from_iter(new.iter().map(|health| health.0))
            })?;
            new.into_iter().for_each(|health| log(world, health));
            yield_!();
        }
    }

    let mut app = app();
    let world = app.world_mut();
    world.spawn_coroutine(greet());
    world.spawn_coroutine(next_frame(|world| {
        let spawn = |mut commands: Commands| _ = commands.spawn(Health(7));
        world.with_params(spawn).unwrap();
    }));
    world.spawn_coroutine(greet());
    assert_eq!([(); 4].map(|()| app.frame().concat()), ["", "7", "7", ""]);
}

#[test]
fn a_closure_that_panics_ends_its_script_alone_and_its_commands_are_dropped() {
    let mut app = app();
    record_errors(&mut app);
    for health in [0, 1] {
        app.world_mut().spawn_coroutine(next_frame(move |world| {
            let spawn = |mut commands: Commands| {
                commands.spawn(Health(health));
                assert!(health > 0);
            };
            world.with_params(spawn).unwrap();
        }));
    }
    (0..2).for_each(|_| app.update());
    let healths = |all: Query<&Health>| Vec::from_iter(all.iter().map(|health| health.0));
    assert_eq!(app.world_mut().with_params(healths).unwrap(), [1]);
    assert_eq!(take_errors().len(), 1);
}

#[test]
fn a_derived_parameter_and_an_optional_one() {
    #[derive(bevy_ecs::system::SystemParam)]
    struct Party<'w, 's> {
        healths: Query<'w, 's, &'static mut Health>,
        gold: ResMut<'w, Gold>,
    }

    #[co::coroutine]
    fn inn(#[world] world: &mut World, price: u32) -> Result {
        let rest = |mut party: Party, player: Option<Single<&Player>>| {
            party.gold.0 -= price;
            party.healths.iter_mut().for_each(|mut it| it.0 += 1);
            (party.gold.0, player.is_some())
        };
        let (gold, has_player) = world.with_params(rest)?;
        log(world, format!("{gold} {has_player}"));
        Ok(())
    }

    let mut app = app();
    let guest = app
        .insert_resource(Gold(9))
        .world_mut()
        .spawn(Health(1))
        .id();
    app.world_mut().spawn_coroutine(inn(2));
    assert_eq!(app.frame(), ["7 false"]);
    assert_eq!(app.world().get::<Health>(guest).unwrap().0, 2);
}

#[test]
fn a_reader_and_a_local_are_each_scripts_own() {
    #[derive(bevy_ecs::system::SystemParam)]
    struct Count<'s>(Local<'s, u32>);

    #[co::coroutine]
    #[derive(Clone)]
    fn guard(#[world] world: &mut World) -> Result {
        loop {
            let hits = world.with_params(|mut hits: MessageReader<Damage>| hits.read().count())?;
            let deaths =
                world.with_params(|mut gone: RemovedComponents<Health>| gone.read().count())?;
            let runs = world.with_params(|mut count: Count| {
                *count.0 += 1;
                *count.0
            })?;
            log(world, format!("{hits} {deaths} {runs}"));
            yield_!();
        }
    }

    let mut app = app();
    let empty = app.add_message::<Damage>().snapshot();
    (0..2).for_each(|_| app.world_mut().spawn_coroutine(guard()));
    assert_eq!(app.frame(), ["0 0 1"; 2]);
    let hero = app.world_mut().spawn(Health(1)).remove::<Health>().id();
    app.world_mut().write_message(Damage(hero));
    assert_eq!(app.frame(), ["1 1 2"; 2]);
    assert_eq!([(); 3].map(|()| app.frame())[2], ["0 0 5"; 2]);

    // This one gets the handle that the first had.
    app.restore(&empty);
    app.world_mut().spawn_coroutine(guard());
    assert_eq!(app.frame(), ["0 0 1"]);
}

#[test]
fn each_part_of_a_combinator_has_a_reader_of_its_own() {
    #[co::coroutine]
    #[derive(Clone)]
    fn guard(#[world] world: &mut World, name: &'static str, frames: u32) {
        for _ in 0..4 {
            let hits = world.with_params(|mut hits: MessageReader<Damage>| hits.read().count());
            (0..hits.unwrap()).for_each(|_| log(world, name));
            yield_!(ticks(frames));
        }
    }

    #[co::coroutine]
    #[derive(Clone)]
    fn squad(#[world] _: &mut World) {
        let pair = join((guard("a", 1), timeout(9.0, guard("b", 1))));
        yield_!(join((
            pair,
            guard("c", 2),
            join_all([guard("d", 1), guard("e", 2)])
        )));
    }

    let mut app = app();
    let hero = app.add_message::<Damage>().entity();
    app.world_mut().spawn_coroutine(squad());
    assert_eq!([app.frame(), app.frame()].concat(), NOTHING);
    app.world_mut().write_message(Damage(hero));
    assert_eq!(app.frame(), ["a", "b", "c", "d", "e"]);
    let snapshot = app.snapshot();
    app.restore(&snapshot);
    assert_eq!([(); 9].map(|()| app.frame()).concat(), NOTHING);
}
