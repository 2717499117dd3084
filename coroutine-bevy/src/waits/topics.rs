//! The world's side of the waits for messages and events.
//!
//! Each type has one reader or one observer, which fills the mailboxes of its listeners and wakes
//! them. So a listener costs nothing while it waits, and a paused one misses nothing.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, OnceLock};

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;

use crate::base::lock;
use crate::entities::watch::watch;
use crate::host::Role;

/// The topic of what is aimed at no entity.
pub(super) const EVERYWHERE: Entity = Entity::PLACEHOLDER;

/// Somewhere that items come from.
pub(super) trait Source: Copy + Send + Sync + 'static {
    type Item: Clone + Send + Sync + 'static;
    /// The state that the source keeps in each world.
    type Reader: Default + Send + Sync;

    fn entity(self) -> Entity {
        EVERYWHERE
    }

    /// Has the items of this type delivered from now on. It is called once for a world.
    fn open<K: Keep<Self::Item>>(world: &mut World);

    /// Delivers what has come, if that does not happen by itself. Says whether anything can come.
    fn catch_up<K: Keep<Self::Item>>(_world: &mut World) -> bool {
        true
    }
}

/// What a listener keeps of the items that come.
pub(super) trait Keep<T>: Send + Sync + 'static {
    type Kept: Clone + Send + 'static;
    /// What has come since some moment. All who began to listen while it was empty share it.
    type Mailbox: Default + Send + Sync;

    const KEEPS_ALL: bool;

    fn put(mailbox: &Self::Mailbox, item: &T);
    fn is_empty(mailbox: &Self::Mailbox) -> bool;
    /// All that a listener has heard: `earlier`, and then what is in its mailbox.
    fn heard(earlier: Option<&Self::Kept>, mailbox: &Self::Mailbox) -> Option<Self::Kept>;
}

pub(super) enum First {}

impl<T: Clone + Send + Sync + 'static> Keep<T> for First {
    type Kept = T;
    type Mailbox = OnceLock<T>;

    const KEEPS_ALL: bool = false;

    fn put(mailbox: &OnceLock<T>, item: &T) {
        mailbox.get_or_init(|| item.clone());
    }

    fn is_empty(mailbox: &OnceLock<T>) -> bool {
        mailbox.get().is_none()
    }

    fn heard(earlier: Option<&T>, mailbox: &OnceLock<T>) -> Option<T> {
        earlier.or(mailbox.get()).cloned()
    }
}

pub(super) enum All {}

impl<T: Clone + Send + 'static> Keep<T> for All {
    type Kept = Vec<T>;
    type Mailbox = Mutex<Vec<T>>;

    const KEEPS_ALL: bool = true;

    fn put(mailbox: &Mutex<Vec<T>>, item: &T) {
        lock(mailbox).push(item.clone());
    }

    fn is_empty(mailbox: &Mutex<Vec<T>>) -> bool {
        lock(mailbox).is_empty()
    }

    fn heard(earlier: Option<&Vec<T>>, mailbox: &Mutex<Vec<T>>) -> Option<Vec<T>> {
        let all = [earlier.map_or(&[][..], Vec::as_slice), &lock(mailbox)].concat();
        Some(all).filter(|all| !all.is_empty())
    }
}

/// The mailboxes for one type of source. One that no listener holds any more is dropped when it is met.
#[derive(Resource)]
pub(super) struct Topics<S: Source, K: Keep<S::Item>> {
    pub(super) reader: S::Reader,
    /// Oldest first.
    by_entity: EntityHashMap<Vec<Arc<K::Mailbox>>>,
    /// How many entities it had after the last sweep.
    swept: usize,
}

fn is_held<Mailbox>(mailbox: &Arc<Mailbox>) -> bool {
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

        fn write_u64(&mut self, bits: u64) {
            self.0 ^= bits;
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
    /// A mailbox for what is delivered from now on.
    pub(super) fn subscribe(world: &mut World, entity: Entity) -> Arc<K::Mailbox> {
        Self::with_topic(world, entity, |topic| {
            if topic.last().is_none_or(|latest| !K::is_empty(latest)) {
                push(topic, Arc::default());
            }
            topic[topic.len() - 1].clone()
        })
    }

    /// Has what is delivered from now on put in a mailbox that a listener already holds.
    pub(super) fn attach(world: &mut World, entity: Entity, mailbox: Arc<K::Mailbox>) {
        Self::with_topic(world, entity, |topic| push(topic, mailbox));
    }

    fn with_topic<R>(
        world: &mut World,
        entity: Entity,
        work: impl FnOnce(&mut Vec<Arc<K::Mailbox>>) -> R,
    ) -> R {
        let Some(topics) = world.get_resource_mut::<Self>().map(Mut::into_inner) else {
            let (reader, by_entity, swept) = Default::default();
            world.insert_resource(Self {
                reader,
                by_entity,
                swept,
            });
            S::open::<K>(world);
            return Self::with_topic(world, entity, work);
        };
        if let Some(topic) = topics.by_entity.get_mut(&entity) {
            return work(topic);
        }
        if topics.by_entity.len() > 2 * topics.swept {
            (topics.by_entity).retain(|_, topic| topic.iter().any(is_held));
            topics.swept = topics.by_entity.len();
        }
        let result = work(topics.by_entity.entry(entity).or_default());
        // The inspector says whether it is alive.
        watch(world, entity, Role::Awaited);
        result
    }

    pub(super) fn has_listeners(&self, entity: Entity) -> bool {
        (self.by_entity.get(&entity)).is_some_and(|topic| topic.iter().any(is_held))
    }

    /// Puts `items` in the mailboxes of `entity`, and says whether anyone was listening.
    pub(super) fn deliver(&mut self, entity: Entity, items: &[S::Item]) -> bool {
        let Some(topic) = self.by_entity.get_mut(&entity) else {
            return false;
        };
        topic.retain(is_held);
        let has_listeners = !topic.is_empty();
        for mailbox in topic.iter() {
            items.iter().for_each(|item| K::put(mailbox, item));
        }
        if !K::KEEPS_ALL && !items.is_empty() {
            topic.clear();
        }
        has_listeners
    }
}

/// Drops the mailboxes that nobody holds before the topic would grow, so that it grows only with
/// the listeners that are alive.
fn push<Mailbox>(topic: &mut Vec<Arc<Mailbox>>, mailbox: Arc<Mailbox>) {
    if topic.len() == topic.capacity() {
        topic.retain(is_held);
        topic.reserve(topic.len());
    }
    topic.push(mailbox);
}
