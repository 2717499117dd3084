//! Waiting for the messages and events that come after a yield.
//!
//! The world fills a listener's mailbox through a tap, whether or not it is being polled. So nothing
//! is lost on a paused coroutine, and the mailbox is all that a snapshot or a save needs.

pub(crate) mod despawn;
pub(crate) mod event;
mod listener;
pub(crate) mod message;
pub(crate) mod revive;

use std::any::type_name;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use coroutine_core::engine::OwnerMap;

/// Somewhere that items come from.
trait Source: Copy + Send + Sync + 'static {
    type Item: Clone + Send + 'static;

    /// Panics if the game has not set it up.
    fn check(self, _world: &World) {}

    /// Has the items that come from now on passed to `deliver`.
    fn open(self, world: &mut World, deliver: impl Fn(&Self::Item) + Send + Sync + 'static) -> Tap;

    /// The same place, if its entity has a new id.
    fn remapped(self, _map: &mut OwnerMap<'_>) -> Option<Self> {
        None
    }

    /// Writes what follows the function's name in the call that asked for it.
    fn write_arguments(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "::<{}>()", type_name::<Self::Item>())
    }
}

enum Tap {
    Unopened,
    /// Delivers when it is called.
    Pump(Box<dyn FnMut(&World) + Send>),
    /// Delivers by itself.
    Observer(Entity),
    Closed,
}

impl Tap {
    /// Says whether it has been opened.
    fn pump(&mut self, world: &World) -> bool {
        if let Self::Pump(pump) = self {
            pump(world);
        }
        !matches!(self, Self::Unopened)
    }
}

/// A tap, shared by its listener and the world.
type SharedTap = Arc<Mutex<Tap>>;

/// The taps that have been opened, until their listeners are dropped.
#[derive(Resource, Default)]
struct Taps(Vec<SharedTap>);

/// Nothing is left half done under these locks, so poison means nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Opens a tap, unless that has been done.
fn open<S: Source>(
    tap: &SharedTap,
    source: S,
    deliver: impl Fn(&S::Item) + Clone + Send + Sync + 'static,
    world: &mut World,
) {
    if matches!(*lock(tap), Tap::Unopened) {
        connect(tap, source, deliver, world);
        world.get_resource_or_init::<Taps>().0.push(tap.clone());
    }
}

fn connect<S: Source>(
    tap: &SharedTap,
    source: S,
    deliver: impl Fn(&S::Item) + Clone + Send + Sync + 'static,
    world: &mut World,
) {
    let opened = source.open(world, deliver.clone());
    if let Tap::Observer(observer) = opened {
        let tap = Arc::downgrade(tap);
        let again = move |world: &mut World| {
            if let Some(tap) = tap.upgrade()
                && matches!(*lock(&tap), Tap::Observer(_))
            {
                connect(&tap, source, deliver, world);
            }
        };
        world
            .entity_mut(observer)
            .insert(Reconnect(Some(Box::new(again))));
    }
    *lock(tap) = opened;
}

/// Replaces an observer that is despawned while its tap is open. Bevy does that when `clear` or
/// `retain` strips an entity that lives on.
#[derive(Component)]
#[component(on_despawn = reconnect)]
struct Reconnect(Option<Command>);

type Command = Box<dyn FnOnce(&mut World) + Send + Sync>;

fn reconnect(mut world: DeferredWorld, context: HookContext) {
    let component = world.get_mut::<Reconnect>(context.entity);
    if let Some(again) = component.and_then(|mut it| it.0.take()) {
        world.commands().queue(again);
    }
}

fn close(tap: &SharedTap, world: &mut World) {
    let tap = std::mem::replace(&mut *lock(tap), Tap::Closed);
    // An observer may have gone with its entity.
    if let Tap::Observer(observer) = tap
        && let Ok(observer) = world.get_entity_mut(observer)
    {
        observer.despawn();
    }
}

/// Collects messages before Bevy drops them, and closes the taps of listeners that were dropped
/// without a clean-up, as after a panic or a `restore`.
pub(crate) fn tend(world: &mut World) {
    let Some(mut taps) = world.get_resource_mut::<Taps>() else {
        return;
    };
    let abandoned = taps.0.extract_if(.., |tap| Arc::strong_count(tap) == 1);
    for tap in abandoned.collect::<Vec<_>>() {
        close(&tap, world);
    }
    for tap in &world.resource::<Taps>().0 {
        lock(tap).pump(world);
    }
}
