//! Saves that a release wrote, with each of the plugin's waits in them. The files never change.

use serde::{Deserialize, Serialize};

use crate::listening::{Hit, Score, send};
use crate::support::*;

#[derive(SystemSet, Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Gameplay;

#[derive(Event, Clone, Serialize, Deserialize)]
struct Dusk;

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn listen(#[world] world: &mut World, me: Entity) {
    let (score, scores, hit, hits) = yield_!(join((
        message::<Score>(),
        messages::<Score>(),
        entity_event::<Hit>(me),
        entity_events::<Hit>(me),
    )));
    log(
        world,
        format!("{} {} {} {}", score.0, scores.len(), hit.damage, hits.len()),
    );
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn wake(#[world] world: &mut World, me: Entity) {
    yield_!(event::<Dusk>());
    log(world, "dusk");
    yield_!(despawned(me));
    log(world, "gone");
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn mourn(#[world] world: &mut World, me: Entity) {
    yield_!(despawned(me));
    log(world, "mourns");
}

fn registry() -> Registry<World> {
    Registry::new().with(listen).with(wake).with(mourn)
}

fn game() -> (App, Entity) {
    let mut app = app();
    app.add_plugins(LanePlugin::<Gameplay>::new(PostUpdate));
    let entity = app.add_message::<Score>().entity();
    (app, entity)
}

#[test]
fn listeners_go_on_from_format_2_with_what_they_had_heard() {
    let (old, save): (Entity, Save) =
        serde_json::from_str(include_str!("lane-format-2.json")).unwrap();
    let (mut app, me) = game();
    let stranger = app.scheduler(|main| main.spawn(sleeper("stranger")));
    with_lane::<Gameplay, _>(app.world_mut(), |lane, _| {
        lane.load(&registry(), &save).unwrap();
        lane.map_entities(&mut (old, me)).unwrap();
    })
    .unwrap();
    send(app.world_mut(), me, 8);
    // The lane's first script has the same handle, since that release gave lanes no range.
    app.world_mut().cancel_coroutine(stranger);
    assert_eq!(app.frame(), ["7 2 7 2"]);
    app.world_mut().trigger(Dusk);
    assert_eq!(app.frame(), ["dusk"]);
    app.world_mut().despawn(me);
    assert_eq!(app.frame(), ["mourns", "gone"]);
}
