//! What format 3 has added: `pause_all`, queued calls, bequests, boxes, constants and landings.

use std::time::Duration;

use coroutine_core::prelude::*;

use super::script::World;

const GONG: Signal = Signal::named("gong");
const LINES: &[&str] = &["one", "two", "three"];
const GONE: Owner = Owner::new(5);
const SLOW: Owner = Owner::new(6);

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn sleeper(#[world] world: &mut World, #[cx] cx: &mut Cx<World>, label: u32) {
    yield_!(0.35);
    world.note_at(cx, (label, cx.owner().map(Owner::id)));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn reader(#[world] world: &mut World) {
    landing!('top);
    for line in LINES {
        yield_!(race((GONG, sleeper(1).boxed_clone())));
        world.note(line);
    }
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn testator(#[cx] cx: &mut Cx<World>) {
    defer! { cx.spawn(sleeper(2)); }
    yield_!(seconds(9.0).at(ResumePoint::LateUpdate));
}

#[co::coroutine]
#[derive(Clone, Serialize, Deserialize)]
fn menu(#[cx] cx: &mut Cx<World>) {
    yield_!(0.7);
    cx.unpause_all();
}

pub fn registry() -> Registry<World> {
    Registry::new()
        .with(sleeper)
        .with(reader)
        .with(testator)
        .with(menu)
}

pub fn scheduler() -> Scheduler<World> {
    let (mut scheduler, world, plain) =
        (Scheduler::new(), &mut World::default(), SpawnOptions::new());
    scheduler.spawn(reader());
    scheduler.spawn_with(plain.owner(GONE), testator());
    scheduler.spawn_with(plain.ignoring_pause_all(), menu());
    let [cancelled, paused, skipped] =
        [3, 4, 5].map(|label| scheduler.spawn(sleeper(label).boxed_clone()));
    for _ in 0..2 {
        scheduler.run_frame(Duration::from_millis(100), world);
        scheduler.pause_all();
    }
    scheduler.remove_owner(GONE);

    let remote = scheduler.remote();
    remote.spawn_with(plain.at(ResumePoint::LateUpdate).owner(SLOW), sleeper(6));
    remote.spawn_with(plain.unowned().ignoring_pause_all(), sleeper(7));
    remote.notify(GONG);
    remote.cancel(cancelled);
    remote.pause(paused);
    remote.set_fast_forward(skipped, true);
    remote.cancel_owner(GONE);
    remote.remove_owner(GONE);
    remote.unpause_owner(SLOW);
    remote.set_owner_parent(SLOW, Some(Owner::new(7)));
    remote.set_owner_time_scale(SLOW, 0.5);
    remote.set_time_scale(0.9);
    remote.pause_all();
    scheduler
}
