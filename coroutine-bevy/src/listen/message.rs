//! Waiting for a message.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::task::Poll;

use bevy_ecs::prelude::*;
use coroutine_core::{Cx, Instruction};

use super::{Listener, Mailbox, Source, Stage, Tap};

/// Waits for the first message of type `M` that is written after the yield, and evaluates to a
/// clone of it.
///
/// It is polled once a tick from the next on. Messages that follow the first before the coroutine
/// resumes are not seen, so use a system with a [`MessageReader`] to handle every one.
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
    NextMessage(Listener::new(Buffer(PhantomData), Stage::Idle))
}

/// The instruction that [`message`] makes. It can be part of a snapshot, and of a save if `M` can.
#[derive(Clone)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
#[must_use = "a wait does nothing until it is yielded"]
pub struct NextMessage<M: Message + Clone>(Listener<Buffer<M>>);

impl<M: Message + Clone> Instruction<World> for NextMessage<M> {
    type Output = M;

    fn start(&mut self, world: &mut World, _: &mut Cx<World>) {
        assert!(
            world.contains_resource::<Messages<M>>(),
            "no message can ever come: call `app.add_message::<{}>()`",
            type_name::<M>()
        );
        self.0.start(world);
    }

    fn poll(&mut self, world: &mut World, _: &mut Cx<World>) -> Poll<M> {
        self.0.poll(world)
    }

    fn cancel(&mut self, world: &mut World, _: &mut Cx<World>) {
        self.0.stop(world);
    }
}

impl<M: Message + Clone> fmt::Debug for NextMessage<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "message::<{}>()", type_name::<M>())
    }
}

/// The world's `Messages<M>`.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Buffer<M>(PhantomData<M>);

impl<M: Clone> Copy for Buffer<M> {}

impl<M: Message + Clone> Source for Buffer<M> {
    type Item = M;

    fn open(self, world: &mut World, mailbox: Mailbox<M>) -> Tap {
        let cursor = world.get_resource().map(Messages::<M>::get_cursor_current);
        let mut cursor = cursor.unwrap_or_default();
        Tap::Pump(Box::new(move |world| {
            if let Some(messages) = world.get_resource()
                && let Some(message) = cursor.read(messages).next()
            {
                mailbox.deliver(message);
            }
        }))
    }
}
