//! The instruction behind every wait for a message or an event.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use bevy_ecs::prelude::*;
use coroutine_core::engine::OwnerMap;

use super::{SharedTap, Source, Tap, close, lock, open, revive};

/// Not an `Option`, since JSON cannot tell `None` from `Some` of a unit struct.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Stage<T> {
    Idle,
    Listening,
    Heard(T),
}

/// What a listener keeps of the items that come.
pub(super) trait Keep<T>: 'static {
    type Kept: Clone + Send + 'static;

    fn first(item: &T) -> Self::Kept;
    fn further(kept: &mut Self::Kept, item: &T);
    fn items(kept: &mut Self::Kept) -> &mut [T];
}

pub(super) enum First {}

impl<T: Clone + Send + 'static> Keep<T> for First {
    type Kept = T;

    fn first(item: &T) -> T {
        item.clone()
    }

    fn further(_: &mut T, _: &T) {}

    fn items(kept: &mut T) -> &mut [T] {
        std::slice::from_mut(kept)
    }
}

pub(super) enum All {}

impl<T: Clone + Send + 'static> Keep<T> for All {
    type Kept = Vec<T>;

    fn first(item: &T) -> Vec<T> {
        vec![item.clone()]
    }

    fn further(kept: &mut Vec<T>, item: &T) {
        kept.push(item.clone());
    }

    fn items(kept: &mut Vec<T>) -> &mut [T] {
        kept
    }
}

pub(super) struct Listener<S: Source, K: Keep<S::Item>> {
    source: S,
    mailbox: Arc<Mutex<Stage<K::Kept>>>,
    tap: SharedTap,
}

impl<S: Source, K: Keep<S::Item>> Listener<S, K> {
    fn new(source: S, stage: Stage<K::Kept>) -> Self {
        Self {
            source,
            mailbox: Arc::new(Mutex::new(stage)),
            tap: Arc::new(Mutex::new(Tap::Unopened)),
        }
    }

    pub(super) fn idle(source: S) -> Self {
        Self::new(source, Stage::Idle)
    }

    fn deliverer(&self) -> impl Fn(&S::Item) + Clone + Send + Sync + use<S, K> {
        let mailbox = self.mailbox.clone();
        move |item| match &mut *lock(&mailbox) {
            Stage::Idle => {}
            stage @ Stage::Listening => *stage = Stage::Heard(K::first(item)),
            Stage::Heard(kept) => K::further(kept, item),
        }
    }

    pub(super) fn start(&mut self, world: &mut World) {
        self.source.check(world);
        *self = Self::new(self.source, Stage::Listening);
        open(&self.tap, self.source, self.deliverer(), world);
    }

    pub(super) fn poll(&mut self, world: &mut World) -> Poll<K::Kept> {
        let is_open = lock(&self.tap).pump(world);
        if !is_open {
            // A copy that no `restore` or `load` has revived listens from its first poll.
            open(&self.tap, self.source, self.deliverer(), world);
        }
        let stage = std::mem::replace(&mut *lock(&self.mailbox), Stage::Listening);
        let Stage::Heard(kept) = stage else {
            return Poll::Pending;
        };
        self.stop(world);
        Poll::Ready(kept)
    }

    pub(super) fn stop(&mut self, world: &mut World) {
        close(&self.tap, world);
    }

    /// Leaves the old tap behind, with the old mailbox, for `tend` to close.
    pub(super) fn map_owners(&mut self, map: &mut OwnerMap<'_>) {
        if let Some(source) = self.source.remapped(map) {
            let stage = std::mem::replace(&mut *lock(&self.mailbox), Stage::Idle);
            *self = Self::new(source, stage);
            self.revive();
        }
    }

    pub(super) fn each_heard(&mut self, visit: &mut dyn FnMut(&mut S::Item)) {
        if let Stage::Heard(kept) = &mut *lock(&self.mailbox) {
            K::items(kept).iter_mut().for_each(visit);
        }
    }

    pub(super) fn write(&self, function: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(function)?;
        self.source.write_arguments(f)
    }

    /// Has a copy listen again, once the game has given the world back.
    fn revive(&self) {
        if !matches!(*lock(&self.mailbox), Stage::Idle) {
            let (tap, source, deliver) = (Arc::downgrade(&self.tap), self.source, self.deliverer());
            revive::later(Box::new(move |world| {
                if let Some(tap) = tap.upgrade() {
                    open(&tap, source, deliver, world);
                }
            }));
        }
    }
}

/// The copy in a snapshot must hear nothing more, and the copy that `restore` makes of that must.
impl<S: Source, K: Keep<S::Item>> Clone for Listener<S, K> {
    fn clone(&self) -> Self {
        let copy = Self::new(self.source, lock(&self.mailbox).clone());
        if revive::is_restoring() {
            copy.revive();
        }
        copy
    }
}

#[cfg(feature = "serde")]
mod saved {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Keep, Listener, Source, lock};

    impl<S: Source + Serialize, K: Keep<S::Item, Kept: Serialize>> Serialize for Listener<S, K> {
        fn serialize<T: Serializer>(&self, serializer: T) -> Result<T::Ok, T::Error> {
            (self.source, &*lock(&self.mailbox)).serialize(serializer)
        }
    }

    impl<'de, S, K> Deserialize<'de> for Listener<S, K>
    where
        S: Source + Deserialize<'de>,
        K: Keep<S::Item, Kept: Deserialize<'de>>,
    {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let (source, stage) = Deserialize::deserialize(deserializer)?;
            let listener = Self::new(source, stage);
            listener.revive();
            Ok(listener)
        }
    }
}

/// Defines the public type of what `$function` returns, with the parameter `T`.
macro_rules! listening {
    ($function:ident: $name:ident<$bound:ident> -> $output:ty, from $source:ident, keeps $keep:ident) => {
        #[doc = concat!("The instruction that [`", stringify!($function), "()`] makes.")]
        /// It can be part of a snapshot, and of a save if `T` can.
        #[derive(Clone)]
        #[cfg_attr(
            feature = "serde",
            derive(serde::Serialize, serde::Deserialize),
            serde(transparent)
        )]
        #[must_use = "a wait does nothing until it is yielded"]
        pub struct $name<T: $bound + Clone>(Listener<$source<T>, $keep>);

        const _: () = {
            use std::fmt;
            use std::task::Poll;

            use coroutine_core::engine::{Holds, OwnerMap};
            use coroutine_core::{Cx, Instruction};

            impl<T: $bound + Clone> Instruction<World> for $name<T> {
                type Output = $output;

                fn start(&mut self, world: &mut World, _: &mut Cx<World>) {
                    self.0.start(world);
                }

                fn poll(&mut self, world: &mut World, _: &mut Cx<World>) -> Poll<$output> {
                    self.0.poll(world)
                }

                fn cancel(&mut self, world: &mut World, _: &mut Cx<World>) {
                    self.0.stop(world);
                }

                fn map_owners(&mut self, map: &mut OwnerMap<'_>) {
                    self.0.map_owners(map);
                }
            }

            impl<T: $bound + Clone> Holds for $name<T> {
                type Value = T;

                fn each_value(&mut self, visit: &mut dyn FnMut(&mut T)) {
                    self.0.each_heard(visit);
                }
            }

            impl<T: $bound + Clone> fmt::Debug for $name<T> {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    self.0.write(stringify!($function), f)
                }
            }
        };
    };
}

pub(super) use listening;
