//! Waiting for messages.

use std::any::type_name;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use bevy_ecs::message::MessageCursor;
use bevy_ecs::prelude::*;

use super::listener::{Listener, listening};
use super::topics::{All, EVERYWHERE, First, Keep, Source, Topics, token};
use crate::base::lock;
use crate::host::calls::Call;

/// Waits for the first message of type `M` that is written after the yield, and evaluates to a
/// clone of it.
///
/// The coroutine sleeps until then, and resumes in the next tick at the soonest. Messages that follow
/// the first before it resumes are not seen: [`messages`] loses none.
///
/// # Panics
///
/// The coroutine panics at the yield if `M` has not been added with `App::add_message`.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
/// use coroutine_bevy::prelude::*;
///
/// #[derive(Message, Clone)]
/// struct Chose(&'static str);
///
/// #[co::coroutine]
/// fn recruit(#[world] world: &mut World) {
///     let Chose(name) = yield_!(message::<Chose>());
///     world.spawn(Name::new(name));
/// }
///
/// let mut app = App::new();
/// app.add_plugins((TimePlugin, CoroutinePlugin)).add_message::<Chose>();
/// app.world_mut().spawn_coroutine(recruit());
/// app.update();
/// app.world_mut().write_message(Chose("Ada"));
/// app.update();
/// let mut names = app.world_mut().query::<&Name>();
/// assert_eq!(names.single(app.world()).unwrap().as_str(), "Ada");
/// ```
pub fn message<M: Message + Clone>() -> NextMessage<M> {
    NextMessage(Listener::idle(Buffer(PhantomData)))
}

/// As [`message`], but it evaluates to all that have been written since the yield, in order. The
/// list is never empty.
///
/// If the script has just ended such a wait, with no yield since, this one goes on from there. So a
/// loop around it loses no message, not even one that its own body writes.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use coroutine_bevy::prelude::*;
///
/// #[derive(Message, Clone)]
/// struct Died(Entity);
///
/// #[co::coroutine]
/// fn bounty(#[world] world: &mut World, boss: Entity) {
///     while !yield_!(messages::<Died>()).iter().any(|died| died.0 == boss) {}
///     world.spawn(Name::new("reward"));
/// }
/// ```
pub fn messages<M: Message + Clone>() -> NextMessages<M> {
    NextMessages(Listener::idle(Buffer(PhantomData)))
}

listening!(message: NextMessage[Message + Clone] -> T, from Buffer, keeps First);
listening!(messages: NextMessages[Message + Clone] -> Vec<T>, from Buffer, keeps All);

/// The world's `Messages<M>`.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Buffer<M>(PhantomData<M>);

impl<M: Clone> Copy for Buffer<M> {}

impl<M: Message + Clone> Source for Buffer<M> {
    type Item = M;
    type Reader = Mutex<MessageCursor<M>>;

    fn check(self, world: &World) {
        assert!(
            world.contains_resource::<Messages<M>>(),
            "no message can ever come: call `app.add_message::<{}>()`",
            type_name::<M>()
        );
    }

    fn open<K: Keep<M>>(world: &mut World) {
        let readers = &mut world.get_resource_or_init::<Readers>().0;
        *readers = (readers.iter().copied())
            .chain([Self::catch_up::<K> as fn(&mut World)])
            .collect();
    }

    fn catch_up<K: Keep<M>>(world: &mut World) {
        let (Some(topics), Some(messages)) = (
            world.get_resource::<Topics<Self, K>>(),
            world.get_resource(),
        ) else {
            return;
        };
        let mut cursor = lock(&topics.reader);
        if !cursor.is_empty(messages) && topics.deliver(EVERYWHERE, cursor.read(messages)) {
            drop(cursor);
            Call::Wake(token::<Self>(EVERYWHERE)).submit(world);
        }
    }
}

/// Reads each type of message that has ever been waited for.
#[derive(Resource, Default)]
struct Readers(Arc<[fn(&mut World)]>);

/// Delivers the messages that have been written since the last call, and wakes their listeners.
pub(crate) fn read_messages(world: &mut World) {
    if let Some(Readers(readers)) = world.get_resource() {
        readers.clone().iter().for_each(|read| read(world));
    }
}
