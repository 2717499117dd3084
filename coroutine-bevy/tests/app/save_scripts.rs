//! `save_scripts` and `load_scripts`.

use bevy_ecs::entity::EntityHashMap;

use crate::support::*;

#[derive(SystemSet, Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Netcode;

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn greet(#[world] world: &mut World, guest: Entity) {
    yield_!(ticks(2));
    let name = world
        .get::<Name>(guest)
        .map_or("nobody".into(), Name::to_string);
    log(world, name);
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn mourn(#[world] world: &mut World, friend: Entity) {
    yield_!(despawned(friend));
    log(world, "mourns");
}

fn registry() -> Registry<World> {
    Registry::new().with(greet).with(mourn).with(ticker)
}

fn with_a_lane() -> App {
    let mut app = app();
    app.add_plugins(LanePlugin::<Netcode>::new(PostUpdate));
    app
}

fn named(app: &mut App, name: &'static str) -> Entity {
    app.world_mut().spawn(Name::new(name)).id()
}

fn through_json(app: &mut App) -> SavedScripts {
    let saved = app.world_mut().save_scripts(&registry()).unwrap();
    serde_json::from_str(&serde_json::to_string(&saved).unwrap()).unwrap()
}

fn rest(app: &mut App) -> Vec<String> {
    [(); 3].map(|()| app.frame()).concat()
}

/// A save with a script in each scheduler, and the entity that they hold.
fn saved_in_both() -> (SavedScripts, Entity) {
    let mut old = with_a_lane();
    let guest = named(&mut old, "guest");
    let mut owner = old.world_mut().entity_mut(guest);
    owner
        .spawn_coroutine(greet(guest))
        .insert(Script::new(greet).in_lane::<Netcode>());
    old.world_mut()
        .spawn_coroutine_with(SpawnOptions::new().transient(), next_frame(|_| {}));
    old.frame();
    (through_json(&mut old), guest)
}

#[test]
fn every_scheduler_is_saved_and_mapped() {
    let ((saved, old), mut app) = (saved_in_both(), with_a_lane());
    let [stranger, guest] = ["stranger", "guest"].map(|it| named(&mut app, it));
    assert_eq!(stranger, old);
    app.world_mut().spawn_coroutine(say("dropped"));
    let report = app
        .world_mut()
        .load_scripts(&registry(), &saved, &mut (old, guest));
    assert_eq!(report.unwrap().loaded, 2);
    assert!(app.world().entity(guest).contains::<Script>());
    assert_eq!(rest(&mut app), ["guest"; 2]);
}

#[test]
fn a_load_that_fails_in_one_scheduler_changes_none() {
    let mut old = with_a_lane();
    old.world_mut().spawn_coroutine(greet(Entity::PLACEHOLDER));
    let owner = old
        .world_mut()
        .spawn_empty()
        .spawn_coroutine_in::<Netcode>(ticker("cut"))
        .id();
    let saved = through_json(&mut old);

    let (mut app, patched) = (with_a_lane(), Registry::new().with(greet));
    let [_, heir] = [app.entity(), app.entity()];
    app.world_mut().spawn_coroutine(say("main"));
    app.world_mut().spawn_coroutine_in::<Netcode>(say("lane"));
    let error = app
        .world_mut()
        .load_scripts(&patched, &saved, &mut ())
        .unwrap_err();
    assert!(
        matches!(&error, ScriptsError::Load(_)) && error.to_string().contains("ticker"),
        "{error}"
    );
    assert_eq!(rest(&mut app), ["main", "lane"]);

    let report =
        (app.world_mut()).load_scripts_with(&patched, &saved, &mut (owner, heir), OnStale::Skip);
    assert_eq!(
        report.unwrap().skipped[0].owner,
        Some(Owner::from_entity(heir))
    );
    assert_eq!(rest(&mut app), ["nobody"]);
}

#[test]
fn a_lane_that_the_app_lacks_is_an_error_and_one_that_the_save_lacks_is_emptied() {
    let error = app()
        .world_mut()
        .load_scripts(&registry(), &saved_in_both().0, &mut ());
    assert!(
        error
            .unwrap_err()
            .to_string()
            .contains("the lane `Netcode`")
    );

    let (saved, mut app) = (through_json(&mut app()), with_a_lane());
    app.world_mut()
        .spawn_coroutine_in::<Netcode>(say("dropped"));
    app.world_mut()
        .load_scripts(&registry(), &saved, &mut ())
        .unwrap();
    app.world_mut().spawn_coroutine_in::<Netcode>(say("later"));
    assert_eq!(rest(&mut app), ["later"]);
}

#[test]
fn an_entity_that_had_died_or_did_not_come_back_is_never_a_stranger() {
    let mut old = app();
    let [dead, overwritten, kept, unsaved] = [(); 4].map(|()| old.entity());
    for guest in [dead, overwritten, kept, unsaved] {
        old.world_mut().spawn_coroutine(greet(guest));
    }
    old.world_mut().spawn_coroutine(mourn(unsaved));
    old.frame();
    old.world_mut().despawn(dead);
    let mut saved = through_json(&mut old);

    // However often it is saved again.
    for round in 0..5 {
        let mut app = app();
        let [stranger, heir] = ["stranger", "kept"].map(|it| named(&mut app, it));
        assert_eq!([stranger, heir], [dead, overwritten]);
        let mut map = EntityHashMap::from([(if round == 0 { kept } else { heir }, heir)]);
        app.world_mut()
            .load_scripts(&registry(), &saved, &mut map)
            .unwrap();
        saved = through_json(&mut app);
        (0..9).for_each(|_| _ = named(&mut app, "latecomer"));
        assert_eq!(
            rest(&mut app),
            ["mourns", "nobody", "nobody", "kept", "nobody"]
        );
    }
}

#[test]
fn after_a_plain_load_a_wait_for_an_id_that_this_app_never_gave_out_ends() {
    let mut old = app();
    let unsaved = old.entity();
    old.world_mut().spawn_coroutine(mourn(unsaved));
    old.frame();
    let (save, mut app) = (old.scheduler(|it| it.save(&registry()).unwrap()), app());
    app.scheduler(|it| it.load(&registry(), &save).unwrap());
    assert_eq!(app.frame(), ["mourns"]);
}

#[test]
fn a_script_saves_when_idle_and_is_told_so_otherwise() {
    #[derive(Resource)]
    struct Checkpoint(SavedScripts);

    let mut app = with_a_lane();
    app.world_mut().spawn_coroutine(ticker("a"));
    app.world_mut()
        .spawn_coroutine_in::<Netcode>(next_frame(|world| {
            let error = world.save_scripts(&registry()).unwrap_err();
            assert!(error.to_string().contains("`when_idle`"), "{error}");
            when_idle(world, |world| {
                let saved = world.save_scripts(&registry()).unwrap();
                world.insert_resource(Checkpoint(saved));
            });
        }));
    (0..2).for_each(|_| app.update());
    let Checkpoint(saved) = app.world_mut().remove_resource().unwrap();
    assert_eq!(
        app.world_mut()
            .load_scripts(&registry(), &saved, &mut ())
            .unwrap()
            .loaded,
        1
    );
}

#[test]
fn an_unsaved_entity_whose_id_has_gone_to_one_that_no_script_holds_is_lost() {
    let mut old = app();
    let goblin = old.entity();
    let menu = old.world_mut().spawn(Script::new(greet)).id();
    let (saved, plain) = (
        through_json(&mut old),
        old.scheduler(|it| it.save(&registry()).unwrap()),
    );
    for is_plain in [false, true] {
        let mut app = app();
        let [_, new_goblin] = ["camera", "goblin"].map(|it| named(&mut app, it));
        assert_eq!(new_goblin, menu);
        let mut map = EntityHashMap::from([(goblin, new_goblin)]);
        match is_plain {
            true => app.scheduler(|it| {
                it.load(&registry(), &plain)
                    .map(|_| it.map_entities(&mut map).unwrap())
                    .unwrap()
            }),
            false => {
                _ = app
                    .world_mut()
                    .load_scripts(&registry(), &saved, &mut map)
                    .unwrap()
            }
        }
        assert_eq!(rest(&mut app), NOTHING);
        assert!(!app.world().entity(new_goblin).contains::<Script>());
    }
}

#[test]
fn entities_that_have_died_under_one_id_in_different_apps_stay_apart() {
    #[co::coroutine]
    #[derive(Serialize, Deserialize)]
    fn tally(#[world] world: &mut World) {
        let mut kills = std::collections::BTreeSet::new();
        loop {
            let victim = world.spawn_empty().id();
            world.despawn(victim);
            kills.insert(victim);
            log(world, kills.len());
            yield_!();
        }
    }

    let (mut app, registry) = (app(), Registry::new().with(tally));
    app.world_mut().spawn_coroutine(tally());
    for kills in 1..5 {
        assert_eq!(app.frame(), [kills.to_string()]);
        let saved = app.world_mut().save_scripts(&registry).unwrap();
        app = crate::support::app();
        app.world_mut()
            .load_scripts(&registry, &saved, &mut ())
            .unwrap();
    }
}

#[test]
fn a_save_that_lacks_the_main_scheduler_is_refused() {
    let mut lane_only = App::new();
    lane_only.add_plugins(LanePlugin::<Netcode>::new(PostUpdate));
    let (saved, mut app) = (through_json(&mut lane_only), with_a_lane());
    let error = app
        .world_mut()
        .load_scripts(&registry(), &saved, &mut ())
        .unwrap_err();
    assert!(matches!(error, ScriptsError::Incomplete), "{error}");
}

#[test]
fn a_checksum_refuses_keys_that_it_cannot_tell_apart() {
    #[co::coroutine]
    #[derive(Serialize, Deserialize)]
    fn remember(#[world] world: &mut World, list: Vec<Entity>, map: EntityHashMap<u32>) {
        log(world, list.len() + map.len());
    }

    let (mut app, registry) = (app(), Registry::new().with(remember));
    let [a, b] = [app.entity(), app.entity()];
    app.world_mut()
        .spawn_coroutine(remember(vec![a, b], [(a, 1)].into()));
    assert!(app.scheduler(|it| it.checksum(&registry, |_| None)).is_ok());
    app.world_mut()
        .spawn_coroutine(remember(vec![], [(a, 1), (b, 2)].into()));
    let error = app
        .scheduler(|it| it.checksum(&registry, |_| None))
        .unwrap_err();
    assert!(matches!(error, ScriptsError::SameSharedId), "{error}");
}
