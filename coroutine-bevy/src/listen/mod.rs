//! Waiting for the first message or event after a yield.
//!
//! The world fills a waiter's mailbox through a tap, whether or not the waiter is being polled. So
//! nothing is lost on a paused coroutine, and the mailbox is all that a snapshot or a save needs.

pub(crate) mod event;
pub(crate) mod message;
pub(crate) mod revive;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use bevy_ecs::prelude::*;

/// Somewhere that items come from.
trait Source: Copy + Send + 'static {
    type Item: Clone + Send + 'static;

    /// Has the items that come from now on delivered to `mailbox`.
    fn open(self, world: &mut World, mailbox: Mailbox<Self::Item>) -> Tap;
}

/// Not an `Option`, since JSON cannot tell `None` from `Some` of a unit struct.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Stage<T> {
    Idle,
    Listening,
    Heard(T),
}

#[derive(Clone)]
struct Mailbox<T>(Arc<Mutex<Stage<T>>>);

impl<T: Clone> Mailbox<T> {
    /// Keeps the first item only.
    fn deliver(&self, item: &T) {
        let mut stage = lock(&self.0);
        if let Stage::Listening = *stage {
            *stage = Stage::Heard(item.clone());
        }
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
    fn pump(&mut self, world: &World) {
        if let Self::Pump(pump) = self {
            pump(world);
        }
    }
}

/// A tap, shared by its listener and the world.
type SharedTap = Arc<Mutex<Tap>>;

/// The taps that have been opened, until their listeners are dropped.
#[derive(Resource, Default)]
struct Taps(Vec<SharedTap>);

/// Nothing is left half done under these locks, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn open<S: Source>(tap: &SharedTap, source: S, mailbox: &Mailbox<S::Item>, world: &mut World) {
    if matches!(*lock(tap), Tap::Unopened) {
        let opened = source.open(world, mailbox.clone());
        *lock(tap) = opened;
        world.get_resource_or_init::<Taps>().0.push(tap.clone());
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

struct Listener<S: Source> {
    source: S,
    mailbox: Mailbox<S::Item>,
    tap: SharedTap,
}

impl<S: Source> Listener<S> {
    fn new(source: S, stage: Stage<S::Item>) -> Self {
        Self {
            source,
            mailbox: Mailbox(Arc::new(Mutex::new(stage))),
            tap: Arc::new(Mutex::new(Tap::Unopened)),
        }
    }

    fn start(&mut self, world: &mut World) {
        *self = Self::new(self.source, Stage::Listening);
        open(&self.tap, self.source, &self.mailbox, world);
    }

    fn poll(&mut self, world: &mut World) -> Poll<S::Item> {
        // A copy that no `restore` or `load` has revived listens from its first poll.
        open(&self.tap, self.source, &self.mailbox, world);
        lock(&self.tap).pump(world);
        let stage = std::mem::replace(&mut *lock(&self.mailbox.0), Stage::Listening);
        let Stage::Heard(item) = stage else {
            return Poll::Pending;
        };
        self.stop(world);
        Poll::Ready(item)
    }

    fn stop(&mut self, world: &mut World) {
        close(&self.tap, world);
    }

    /// Has a copy listen again, once the game has given the world back.
    fn revive(&self) {
        if matches!(*lock(&self.mailbox.0), Stage::Listening) {
            let (tap, source) = (Arc::downgrade(&self.tap), self.source);
            let mailbox = self.mailbox.clone();
            revive::later(move |world| {
                if let Some(tap) = tap.upgrade() {
                    open(&tap, source, &mailbox, world);
                }
            });
        }
    }
}

/// The copy in a snapshot must hear nothing more, and the copy that `restore` makes of that must.
impl<S: Source> Clone for Listener<S> {
    fn clone(&self) -> Self {
        let copy = Self::new(self.source, lock(&self.mailbox.0).clone());
        if revive::is_restoring() {
            copy.revive();
        }
        copy
    }
}

#[cfg(feature = "serde")]
mod saved {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Listener, Source, lock};

    impl<S: Source<Item: Serialize> + Serialize> Serialize for Listener<S> {
        fn serialize<T: Serializer>(&self, serializer: T) -> Result<T::Ok, T::Error> {
            (self.source, &*lock(&self.mailbox.0)).serialize(serializer)
        }
    }

    impl<'de, S: Source<Item: Deserialize<'de>> + Deserialize<'de>> Deserialize<'de> for Listener<S> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let (source, stage) = Deserialize::deserialize(deserializer)?;
            let listener = Self::new(source, stage);
            listener.revive();
            Ok(listener)
        }
    }
}
