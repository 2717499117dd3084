//! The instruction behind every wait for a message or an event.

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::{Arc, OnceLock};
use std::task::Poll;

use bevy_ecs::prelude::*;
use coroutine_core::{Cx, Inspector, Owner, Scheduler, engine};

use super::topics::{EVERYWHERE, Keep, Source, Topics, token};
use crate::base::owner::EntityOwnerExt;
use crate::base::{lock, running};
use crate::host::{EndedKey, TurnData};

/// Not an `Option`, since JSON cannot tell `None` from `Some` of a unit struct.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Stage<T> {
    Idle,
    Listening,
    Heard(T),
}

/// A wait for items from `S`. A clone has all that the original had heard, but no mailbox, so a
/// listener in a snapshot hears nothing more.
pub(super) struct Listener<S: Source, K: Keep<S::Item>> {
    source: S,
    /// What it had heard before it got its present mailbox.
    stage: Stage<K::Kept>,
    mailbox: OnceLock<Arc<K::Mailbox>>,
}

/// Ties one listener's new mailbox to the world.
type Attach = Box<dyn FnOnce(&mut World) + Send + Sync>;

#[derive(Default)]
struct Attachments(Vec<Attach>);

/// Has the listeners that came with a restore, a load or a mapping hear what comes from now on.
pub(crate) fn listen_again(scheduler: &mut Scheduler<World>, world: &mut World) {
    let Attachments(all) = engine::gather(scheduler, Attachments::default());
    all.into_iter().for_each(|attach| attach(world));
    engine::wake_all(scheduler);
}

impl<S: Source, K: Keep<S::Item>> Listener<S, K> {
    fn new(source: S, stage: Stage<K::Kept>) -> Self {
        let mailbox = OnceLock::new();
        Self {
            source,
            stage,
            mailbox,
        }
    }

    pub(super) fn idle(source: S) -> Self {
        Self::new(source, Stage::Idle)
    }

    /// Its stage, with what is in its mailbox.
    fn present_stage(&self) -> Stage<K::Kept> {
        let earlier = match &self.stage {
            Stage::Heard(kept) => Some(kept),
            _ => None,
        };
        let heard = self
            .mailbox
            .get()
            .and_then(|mailbox| K::heard(earlier, mailbox));
        heard.map_or_else(|| self.stage.clone(), Stage::Heard)
    }

    /// Listens for what is delivered from now on.
    fn listen(&mut self, world: &mut World) {
        self.stage = Stage::Listening;
        self.mailbox = Topics::<S, K>::subscribe(world, self.source.entity()).into();
    }

    pub(super) fn start(&mut self, world: &mut World, cx: &mut Cx<World>) {
        // What has come so far is for the earlier listeners only.
        assert!(
            S::catch_up::<K>(world),
            "no message can ever come: call `app.add_message::<{}>()`",
            type_name::<S::Item>()
        );
        match self.take_over(cx) {
            Some(earlier) => *self = earlier,
            None => self.listen(world),
        }
    }

    pub(super) fn poll(&mut self, world: &mut World, cx: &mut Cx<World>) -> Poll<K::Kept> {
        if K::KEEPS_ALL || !self.has_heard() {
            S::catch_up::<K>(world);
        }
        // A coroutine written by hand may hide its listener from `listen_again`.
        (self.mailbox).get_or_init(|| Topics::<S, K>::subscribe(world, self.source.entity()));
        let Stage::Heard(kept) = self.present_stage() else {
            return Poll::Pending;
        };
        if K::KEEPS_ALL {
            self.listen(world);
        }
        self.stop(cx);
        Poll::Ready(kept)
    }

    /// Ends the wait. A listener that keeps all items goes on listening to the end of the turn, in case
    /// the script waits again.
    pub(super) fn stop(&mut self, cx: &mut Cx<World>) {
        let ended = std::mem::replace(self, Self::idle(self.source));
        if K::KEEPS_ALL
            && let (key, Some(turn)) = (self.key(cx), TurnData::of(cx))
        {
            lock(&turn.shared.ended).insert(key, Box::new(ended));
        }
    }

    fn take_over(&self, cx: &mut Cx<World>) -> Option<Self> {
        let key = K::KEEPS_ALL.then(|| self.key(cx))?;
        let earlier = lock(&TurnData::of(cx)?.shared.ended).remove(&key)?;
        earlier.downcast().ok().map(|earlier| *earlier)
    }

    fn key(&self, cx: &Cx<World>) -> EndedKey {
        (
            cx.handle(),
            engine::stamp(cx),
            TypeId::of::<Self>(),
            self.source.entity(),
        )
    }

    fn has_heard(&self) -> bool {
        matches!(self.stage, Stage::Heard(_))
            || self
                .mailbox
                .get()
                .is_some_and(|mailbox| !K::is_empty(mailbox))
    }

    pub(super) fn dozes_on(&self, world: &World) -> Option<u64> {
        running::lane(world)?;
        (!self.has_heard()).then(|| token::<S>(self.source.entity()))
    }

    pub(super) fn inspect(&self, inspector: &mut Inspector) {
        let entity = self.source.entity();
        if entity != EVERYWHERE {
            inspector.awaits(Owner::from_entity(entity));
        }
        if let Some(Attachments(all)) = inspector.gathering()
            && !matches!(self.stage, Stage::Idle)
            && self.mailbox.get().is_none()
        {
            let mailbox = self.mailbox.get_or_init(Arc::default).clone();
            all.push(Box::new(move |world| {
                S::catch_up::<K>(world);
                Topics::<S, K>::attach(world, entity, mailbox);
            }));
        }
    }

    /// Writes the listener as the call of `function::<T>` that made it.
    pub(super) fn write<T>(&self, function: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{function}::<{}>", type_name::<T>())?;
        match self.source.entity() {
            entity if entity == EVERYWHERE => f.write_str("()"),
            entity => write!(f, "({entity})"),
        }
    }
}

impl<S: Source, K: Keep<S::Item>> Clone for Listener<S, K> {
    fn clone(&self) -> Self {
        Self::new(self.source, self.present_stage())
    }
}

#[cfg(feature = "serde")]
mod saved {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Keep, Listener, Source};

    impl<S: Source + Serialize, K: Keep<S::Item, Kept: Serialize>> Serialize for Listener<S, K> {
        fn serialize<T: Serializer>(&self, serializer: T) -> Result<T::Ok, T::Error> {
            (self.source, self.present_stage()).serialize(serializer)
        }
    }

    impl<'de, S, K> Deserialize<'de> for Listener<S, K>
    where
        S: Source + Deserialize<'de>,
        K: Keep<S::Item, Kept: Deserialize<'de>>,
    {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            let (source, stage) = Deserialize::deserialize(deserializer)?;
            Ok(Self::new(source, stage))
        }
    }
}

/// Defines the public type of what `$function` returns, with the parameter `T`.
macro_rules! listening {
    ($function:ident: $name:ident[$($bound:tt)+] -> $output:ty, from $source:ident, keeps $keep:ident) => {
        #[doc = concat!("The instruction that [`", stringify!($function), "()`] makes.")]
        /// It can be part of a snapshot, and of a save if what it evaluates to can.
        #[must_use = "a wait does nothing until it is yielded"]
        pub struct $name<T: $($bound)+>(Listener<$source<T>, $keep>);

        const _: () = {
            use std::fmt;
            use std::task::Poll;

            use coroutine_core::{Cx, Inspector, Instruction};

            impl<T: $($bound)+> Instruction<World> for $name<T> {
                type Output = $output;

                fn start(&mut self, world: &mut World, cx: &mut Cx<World>) {
                    self.0.start(world, cx);
                }

                fn poll(&mut self, world: &mut World, cx: &mut Cx<World>) -> Poll<$output> {
                    self.0.poll(world, cx)
                }

                fn cancel(&mut self, _: &mut World, cx: &mut Cx<World>) {
                    self.0.stop(cx);
                }

                fn dozes_on(&self, world: &World) -> Option<u64> {
                    self.0.dozes_on(world)
                }

                fn inspect(&self, inspector: &mut Inspector) {
                    self.0.inspect(inspector);
                }
            }

            impl<T: $($bound)+> Clone for $name<T> {
                fn clone(&self) -> Self {
                    Self(self.0.clone())
                }
            }

            impl<T: $($bound)+> fmt::Debug for $name<T> {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    self.0.write::<T>(stringify!($function), f)
                }
            }

            #[cfg(feature = "serde")]
            impl<T: $($bound)+> serde::Serialize for $name<T>
            where
                $output: serde::Serialize,
            {
                fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                    self.0.serialize(to)
                }
            }

            #[cfg(feature = "serde")]
            impl<'de, T: $($bound)+> serde::Deserialize<'de> for $name<T>
            where
                $output: serde::Deserialize<'de>,
            {
                fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    Listener::deserialize(from).map(Self)
                }
            }
        };
    };
}

pub(super) use listening;
