//! An entity's coroutines end with it.

use crate::support::*;

#[test]
fn a_despawn_in_mid_drain_stops_and_cleans_up_before_the_next_script() {
    let despawners: [fn(&mut World, Entity); 2] = [
        |world, entity| assert!(world.despawn(entity)),
        |world, entity| world.commands().entity(entity).despawn(),
    ];
    for despawn in despawners {
        let mut app = app();
        let (victim, world) = (app.entity(), app.world_mut());
        world.entity_mut(victim).spawn_coroutine(ticker("early"));
        world.spawn_coroutine(next_frame(move |world| despawn(world, victim)));
        world.spawn_coroutine(ticker("other"));
        world
            .entity_mut(victim)
            .spawn_coroutine(ticker("late"))
            .spawn_coroutine(sleeper("asleep"));
        assert_eq!(app.frame(), ["early", "other", "late"]);
        assert_eq!(
            app.frame(),
            ["early", "early ends", "late ends", "asleep ends", "other"]
        );
        assert_eq!(app.frame(), ["other"]);
        assert_eq!(app.running(), 1);
    }
}

#[test]
fn a_script_that_despawns_its_own_entity_runs_to_its_next_wait() {
    #[co::coroutine]
    fn expire(#[world] world: &mut World, #[cx] cx: &mut Cx<World>) {
        defer! {
            log(world, "cleaned up");
            cx.spawn(say("heir by cx"));
            world.spawn_coroutine(say("heir by the world"));
        }
        world.despawn(cx.owner().unwrap().entity().unwrap());
        log(world, "despawned");
        yield_!();
        log(world, "resumed");
    }

    let mut app = app();
    app.world_mut().spawn_empty().spawn_coroutine(expire());
    assert_eq!(app.frame(), ["despawned", "cleaned up"]);
    assert_eq!(app.frame(), ["heir by cx", "heir by the world"]);
    assert_eq!(app.running(), 0);
}

#[test]
fn a_despawned_parent_ends_the_sleeping_scripts_of_its_children() {
    let mut app = app();
    let parent = app.entity();
    app.world_mut()
        .spawn(ChildOf(parent))
        .spawn_coroutine(sleeper("child"));
    app.update();
    app.world_mut().despawn(parent);
    assert_eq!(app.running(), 0);
    assert_eq!(app.frame(), ["child ends"]);
}

#[test]
fn a_despawn_is_heard_however_the_owner_was_given() {
    #[co::coroutine]
    fn delegate(#[cx] cx: &mut Cx<World>, to: Entity) {
        cx.spawn_with(owned_by(to), sleeper("cx"));
    }

    let mut app = app();
    let owners @ [a, b, c] = [app.entity(), app.entity(), app.entity()];
    app.world_mut().spawn_coroutine(delegate(a));
    app.world_mut()
        .spawn_coroutine_with(owned_by(b), sleeper("options"));
    app.scheduler(|scheduler| scheduler.spawn_with(owned_by(c), sleeper("scheduler")));
    (0..2).for_each(|_| app.update());
    for owner in owners {
        app.world_mut().despawn(owner);
    }
    assert_eq!(app.frame(), ["cx ends", "options ends", "scheduler ends"]);
}

#[test]
fn clearing_an_entity_neither_ends_its_scripts_nor_hides_its_despawn() {
    let mut app = app();
    let entity = app
        .world_mut()
        .spawn_empty()
        .spawn_coroutine(sleeper("a"))
        .id();
    app.update();
    app.world_mut().entity_mut(entity).clear();
    assert_eq!(app.frame(), NOTHING);
    app.world_mut().despawn(entity);
    assert_eq!(app.frame(), ["a ends"]);
}

#[test]
fn nothing_runs_for_an_entity_that_is_already_gone() {
    let mut app = app();
    let (entity, world) = (app.entity(), app.world_mut());
    let mut commands = world.commands();
    commands.entity(entity).despawn();
    commands
        .entity(entity)
        .spawn_coroutine(say("commands"))
        .cancel_coroutines();
    commands.spawn_coroutine_with(owned_by(entity), say("options"));
    world.flush();
    assert_eq!(app.frame(), NOTHING);
    assert_eq!(app.running(), 0);
}

#[test]
fn a_despawned_entity_leaves_no_pause_and_no_scale_behind() {
    let mut app = app();
    let paced = (CoroutinesPaused, CoroutineTimeScale(0.5));
    let busy = app
        .world_mut()
        .spawn(paced)
        .spawn_coroutine(sleeper("a"))
        .id();
    let idle = app.world_mut().spawn(paced).id();
    app.update();
    for entity in [busy, idle] {
        let owner = Owner::from_entity(entity);
        let pace = |it: &mut Scheduler<_>| (it.is_owner_paused(owner), it.owner_time_scale(owner));
        assert_eq!(app.scheduler(pace), (true, 0.5));
        app.world_mut().despawn(entity);
        assert_eq!(app.scheduler(pace), (false, 1.0));
    }
    assert_eq!(app.running(), 0);
}

#[test]
fn small_owner_ids_are_the_games_own() {
    let mut app = app();
    for id in [0, 1, 7, (1 << 31) - 1] {
        let owner = Owner::new(id);
        assert_eq!(owner.entity(), None);
        app.world_mut()
            .spawn_coroutine_with(SpawnOptions::new().owner(owner), ticker("a"));
        assert_eq!(app.running(), 1);
        assert_eq!(app.frame(), ["a"]);
        app.scheduler(|scheduler| scheduler.cancel_owner(owner));
        assert_eq!(app.frame(), ["a ends"]);
    }
}

#[test]
fn a_despawn_is_heard_of_an_owner_that_a_later_command_spawned() {
    let mut app = app();
    let entity = app.world_mut().commands().spawn_empty().id();
    (app.world_mut()).spawn_coroutine_with(owned_by(entity), sleeper("a"));
    assert_eq!(app.frame(), NOTHING);
    app.world_mut().despawn(entity);
    assert_eq!(app.frame(), ["a ends"]);
}
