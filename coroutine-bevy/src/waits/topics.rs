//! The world's side of the waits for messages and events.
//!
//! Each type has one reader or one observer, which fills the mailboxes of its listeners and wakes
//! them. So a listener costs nothing while it waits, and nothing is lost on one that is paused.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex};

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;

use crate::base::lock;
use crate::entities::watch::watch;
use crate::host::Role;

/// The topic of what is aimed at no entity.
pub(super) const EVERYWHERE: Entity = Entity::PLACEHOLDER;

/// Somewhere that items come from.
pub(super) trait Source: Copy + Send + Sync + 'static {
    type Item: Clone + Send + 'static;
    /// What it keeps in each world.
    type Reader: Default + Send + Sync;

    fn entity(self) -> Entity {
        EVERYWHERE
    }

    fn with_entity(self, _entity: Entity) -> Self {
        self
    }

    /// Panics if the game has not set it up.
    fn check(self, _world: &World) {}

    /// Has the items of this type delivered from now on. It is called once for a world.
    fn open<K: Keep<Self::Item>>(world: &mut World);

    /// Delivers what has come, if that does not happen by itself.
    fn catch_up<K: Keep<Self::Item>>(_world: &mut World) {}
}

/// What a listener keeps of the items that come.
pub(super) trait Keep<T>: Send + Sync + 'static {
    type Kept: Clone + Send + 'static;

    const KEEPS_ALL: bool;

    fn first(item: &T) -> Self::Kept;
    fn further(kept: &mut Self::Kept, item: &T);
    fn items(kept: &mut Self::Kept) -> &mut [T];
}

pub(super) enum First {}

impl<T: Clone + Send + 'static> Keep<T> for First {
    type Kept = T;

    const KEEPS_ALL: bool = false;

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

    const KEEPS_ALL: bool = true;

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

/// What has come since some moment. All who began to listen while it was empty share it.
pub(super) type Mailbox<Kept> = Arc<Mutex<Option<Kept>>>;

/// The mailboxes for one type of source. One that no listener holds any more is dropped when it is met.
#[derive(Resource)]
pub(super) struct Topics<S: Source, K: Keep<S::Item>> {
    pub(super) reader: S::Reader,
    mailboxes: Mutex<Mailboxes<K::Kept>>,
}

struct Mailboxes<Kept> {
    /// Oldest first.
    by_entity: EntityHashMap<Vec<Mailbox<Kept>>>,
    /// How many entities it had after the last sweep.
    swept: usize,
}

fn is_held<Kept>(mailbox: &Mailbox<Kept>) -> bool {
    Arc::strong_count(mailbox) > 1
}

/// What the listeners of one topic doze on. Two topics with the same token only cost a few polls.
pub(super) fn token<S: 'static>(entity: Entity) -> u64 {
    /// A `TypeId` is a hash already.
    struct Bits(u64);

    impl Hasher for Bits {
        fn write(&mut self, bytes: &[u8]) {
            self.0 =
                (bytes.iter()).fold(self.0, |bits, &byte| bits.rotate_left(8) ^ u64::from(byte));
        }

        fn finish(&self) -> u64 {
            self.0
        }
    }

    let mut bits = Bits(0);
    TypeId::of::<S>().hash(&mut bits);
    bits.finish() ^ entity.to_bits()
}

impl<S: Source, K: Keep<S::Item>> Topics<S, K> {
    /// A mailbox for what comes from now on.
    pub(super) fn subscribe(world: &mut World, entity: Entity) -> Mailbox<K::Kept> {
        Self::with_topic(world, entity, |topic| {
            if topic.last().is_none_or(|latest| lock(latest).is_some()) {
                topic.push(Mailbox::default());
            }
            topic[topic.len() - 1].clone()
        })
    }

    /// Has what comes from now on put in a mailbox that a listener already holds.
    pub(super) fn attach(world: &mut World, entity: Entity, mailbox: Mailbox<K::Kept>) {
        Self::with_topic(world, entity, |topic| topic.push(mailbox));
    }

    fn with_topic<R>(
        world: &mut World,
        entity: Entity,
        work: impl FnOnce(&mut Vec<Mailbox<K::Kept>>) -> R,
    ) -> R {
        // What came before is for the earlier listeners only.
        S::catch_up::<K>(world);
        let Some(topics) = world.get_resource::<Self>() else {
            let (by_entity, swept) = Default::default();
            let mailboxes = Mutex::new(Mailboxes { by_entity, swept });
            world.insert_resource(Self {
                reader: S::Reader::default(),
                mailboxes,
            });
            S::open::<K>(world);
            return Self::with_topic(world, entity, work);
        };
        let mut mailboxes = lock(&topics.mailboxes);
        if let Some(topic) = mailboxes.by_entity.get_mut(&entity) {
            if topic.len() == topic.capacity() && topic.len() > 1 {
                topic.retain(is_held);
                topic.reserve(topic.len());
            }
            return work(topic);
        }
        if mailboxes.by_entity.len() > 2 * mailboxes.swept {
            (mailboxes.by_entity).retain(|_, topic| topic.iter().any(is_held));
            mailboxes.swept = mailboxes.by_entity.len();
        }
        let result = work(mailboxes.by_entity.entry(entity).or_default());
        drop(mailboxes);
        // The inspector says whether it is alive.
        watch(world, entity, Role::Awaited);
        result
    }

    /// Takes every item, and says whether anyone was listening.
    pub(super) fn deliver<'a>(
        &self,
        entity: Entity,
        items: impl IntoIterator<Item = &'a S::Item>,
    ) -> bool {
        let (mut mailboxes, mut nobody) = (lock(&self.mailboxes), Vec::new());
        let topic = mailboxes.by_entity.get_mut(&entity).unwrap_or(&mut nobody);
        topic.retain(is_held);
        let has_listeners = !topic.is_empty();
        for item in items {
            for mailbox in topic.iter() {
                match &mut *lock(mailbox) {
                    Some(kept) => K::further(kept, item),
                    empty => *empty = Some(K::first(item)),
                }
            }
            if !K::KEEPS_ALL {
                topic.clear();
            }
        }
        has_listeners
    }
}
