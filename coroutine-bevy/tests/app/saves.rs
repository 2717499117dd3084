//! Saves, loaded into another app.

use crate::listening::{Hit, Score, send};
use crate::support::*;

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn countdown(#[world] world: &mut World, from: u32) {
    defer! { log(world, "over"); }
    for left in (1..=from).rev() {
        log(world, left);
        yield_!(0.2);
    }
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn hear_both(#[world] world: &mut World, me: Entity) {
    let (score, hit) = yield_!(join((message::<Score>(), entity_event::<Hit>(me))));
    log(world, format!("{} and {}", score.0, hit.damage));
}

/// Each one has the same entity.
fn game() -> (App, Entity) {
    let mut app = app();
    let entity = app.add_message::<Score>().entity();
    (app, entity)
}

fn reopen(app: &mut App) -> App {
    let registry = Registry::new().with(countdown).with(hear_both);
    let json = app.scheduler(|it| serde_json::to_string(&it.save(&registry).unwrap()).unwrap());
    let (mut copy, _) = game();
    let mut json = serde_json::Deserializer::from_str(&json);
    copy.scheduler(|scheduler| scheduler.load(&registry, &mut json).unwrap());
    copy
}

#[test]
fn a_loaded_run_goes_on_as_the_original_does() {
    let (mut app, entity) = game();
    app.world_mut()
        .entity_mut(entity)
        .spawn_coroutine(countdown(3));
    assert_eq!([app.frame(), app.frame()].concat(), ["3"]);
    for mut app in [reopen(&mut app), app] {
        let frames = [(); 5].map(|()| app.frame().concat());
        assert_eq!(frames, ["2", "", "1", "", "over"]);
    }
}

#[test]
fn a_loaded_script_ends_with_its_entity_though_it_has_not_run_since() {
    let (mut app, entity) = game();
    app.world_mut()
        .entity_mut(entity)
        .spawn_coroutine(countdown(3));
    app.frame();
    let mut copy = reopen(&mut app);
    copy.set_frame_millis(1);
    assert_eq!(copy.frame(), NOTHING);
    copy.world_mut().despawn(entity);
    assert_eq!(copy.frame(), ["over"]);
}

#[test]
fn loaded_listeners_hear_at_once_and_keep_what_had_arrived() {
    let (mut app, entity) = game();
    app.world_mut().write_message_batch((0..50).map(Score));
    app.world_mut().spawn_coroutine(hear_both(entity));
    app.update();
    let mut listening = reopen(&mut app);
    send(listening.world_mut(), entity, 1);
    assert_eq!(listening.frame(), ["1 and 1"]);

    send(app.world_mut(), entity, 2);
    let mut heard = reopen(&mut app);
    send(heard.world_mut(), entity, 3);
    assert_eq!(heard.frame(), ["2 and 2"]);
}
