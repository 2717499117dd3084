//! A sentry patrols, is slowed and stunned, raises the alarm and falls, in a headless Bevy app.
//!
//! `cargo run -p coroutine-bevy --example sentry` prints the timeline.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use coroutine_bevy::prelude::*;

const ALARM: Signal = Signal::named("alarm");

#[derive(EntityEvent, Clone)]
struct Hit {
    entity: Entity,
    damage: u32,
}

fn say(world: &World, line: &str) {
    let now = world.resource::<Time<Virtual>>().elapsed_secs();
    println!("{now:4.1}s  {line}");
}

#[co::coroutine]
fn patrol(#[world] world: &mut World) {
    defer! { say(world, "the sentry leaves his round"); }
    loop {
        for post in ["gate", "well", "tower"] {
            say(world, &format!("the sentry is at the {post}"));
            yield_!(1.0);
        }
    }
}

#[co::coroutine]
fn sentry(#[world] world: &mut World, me: Entity) {
    defer! { say(world, "the sentry's torch goes out"); }
    if let Either::Second(hit) = yield_!(race((patrol(), entity_event::<Hit>(me)))) {
        say(world, &format!("the sentry takes {} damage", hit.damage));
    }
    loop {
        say(world, "the sentry shouts");
        world.notify(ALARM);
        yield_!(0.5);
    }
}

#[co::coroutine]
fn garrison(#[world] world: &mut World) {
    yield_!(ALARM);
    yield_!(2.0);
    say(world, "the garrison arrives, too late");
    world.write_message(AppExit::Success);
}

#[co::coroutine]
fn intruder(#[world] world: &mut World, entity: Entity) {
    yield_!(1.5);
    say(world, "the intruder casts a slowing spell");
    world.entity_mut(entity).insert(CoroutineTimeScale(0.5));
    yield_!(3.5);
    say(world, "the intruder stuns the sentry, and strikes");
    world.entity_mut(entity).insert(CoroutinesPaused);
    world.trigger(Hit { entity, damage: 7 });
    yield_!(1.0);
    say(world, "both spells wear off");
    world
        .entity_mut(entity)
        .remove::<(CoroutinesPaused, CoroutineTimeScale)>();
    yield_!(0.8);
    say(world, "the intruder strikes again");
    world.despawn(entity);
}

fn setup(mut commands: Commands) {
    let guard = commands.spawn_empty().id();
    commands.entity(guard).spawn_coroutine(sentry(guard));
    commands.spawn_coroutine(garrison());
    commands.spawn_coroutine(intruder(guard));
}

fn main() {
    let mut app = App::new();
    app.add_plugins((TimePlugin, CoroutinePlugin))
        // Steady frames in place of the wall clock, so that it runs at once and always the same.
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(
            20,
        )))
        .add_systems(Startup, setup);
    while app.should_exit().is_none() {
        app.update();
    }
}
