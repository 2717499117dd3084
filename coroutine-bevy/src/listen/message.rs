//! Waiting for messages.

use std::any::type_name;
use std::marker::PhantomData;

use bevy_ecs::prelude::*;

use super::listener::{All, First, Listener, listening};
use super::{Source, Tap};

/// Waits for the first message of type `M` that is written after the yield, and evaluates to a
/// clone of it.
///
/// It is polled once a tick from the next on. Messages that follow the first before the coroutine
/// resumes are not seen: [`messages`] loses none.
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

/// As [`message`], but it evaluates to all that have been written since the yield, in order. That is
/// never none. A loop with no other yield loses none, but those that its own body writes.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use coroutine_bevy::messages;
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

listening!(message: NextMessage<Message> -> T, from Buffer, keeps First);
listening!(messages: NextMessages<Message> -> Vec<T>, from Buffer, keeps All);

/// The world's `Messages<M>`.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Buffer<M>(PhantomData<M>);

impl<M: Clone> Copy for Buffer<M> {}

impl<M: Message + Clone> Source for Buffer<M> {
    type Item = M;

    fn check(self, world: &World) {
        assert!(
            world.contains_resource::<Messages<M>>(),
            "no message can ever come: call `app.add_message::<{}>()`",
            type_name::<M>()
        );
    }

    fn open(self, world: &mut World, deliver: impl Fn(&M) + Send + Sync + 'static) -> Tap {
        let cursor = world.get_resource().map(Messages::<M>::get_cursor_current);
        let mut cursor = cursor.unwrap_or_default();
        Tap::Pump(Box::new(move |world| {
            if let Some(messages) = world.get_resource() {
                cursor.read(messages).for_each(&deliver);
            }
        }))
    }
}
