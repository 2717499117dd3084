//! Waiting for an event on an entity.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::task::Poll;

use bevy_ecs::prelude::*;
use coroutine_core::{Cx, Instruction};

use super::{Listener, Mailbox, Source, Stage, Tap};

/// Waits for the first event of type `E` that reaches `entity` after the yield, and evaluates to a
/// clone of it.
///
/// An observer catches the event, and the coroutine resumes at its next poll, once a tick from the
/// next on. The observer is despawned when the wait ends or is cancelled.
///
/// If `entity` is despawned before an event comes, the wait never ends. Let that entity own the
/// coroutine, or use a `timeout`.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
/// use coroutine_bevy::prelude::*;
///
/// #[derive(EntityEvent, Clone)]
/// struct Hit {
///     entity: Entity,
///     damage: u32,
/// }
///
/// #[co::coroutine]
/// fn barrel(#[world] world: &mut World, me: Entity) {
///     while yield_!(entity_event::<Hit>(me)).damage < 10 {}
///     world.despawn(me);
/// }
///
/// let mut app = App::new();
/// app.add_plugins((TimePlugin, CoroutinePlugin));
/// let entity = app.world_mut().spawn_empty().id();
/// app.world_mut().entity_mut(entity).spawn_coroutine(barrel(entity));
/// app.update();
/// app.world_mut().trigger(Hit { entity, damage: 25 });
/// app.update();
/// assert!(app.world().get_entity(entity).is_err());
/// ```
pub fn entity_event<E: EntityEvent + Clone>(entity: Entity) -> NextEntityEvent<E> {
    NextEntityEvent(Listener::new(Target(entity, PhantomData), Stage::Idle))
}

/// The instruction that [`entity_event`] makes. It can be part of a snapshot, and of a save if `E`
/// can.
#[derive(Clone)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
#[must_use = "a wait does nothing until it is yielded"]
pub struct NextEntityEvent<E: EntityEvent + Clone>(Listener<Target<E>>);

impl<E: EntityEvent + Clone> Instruction<World> for NextEntityEvent<E> {
    type Output = E;

    fn start(&mut self, world: &mut World, _: &mut Cx<World>) {
        self.0.start(world);
    }

    fn poll(&mut self, world: &mut World, _: &mut Cx<World>) -> Poll<E> {
        self.0.poll(world)
    }

    fn cancel(&mut self, world: &mut World, _: &mut Cx<World>) {
        self.0.stop(world);
    }
}

impl<E: EntityEvent + Clone> fmt::Debug for NextEntityEvent<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "entity_event::<{}>({})",
            type_name::<E>(),
            self.0.source.0
        )
    }
}

#[derive(Clone)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
struct Target<E>(
    Entity,
    #[cfg_attr(feature = "serde", serde(skip))] PhantomData<E>,
);

impl<E: Clone> Copy for Target<E> {}

impl<E: EntityEvent + Clone> Source for Target<E> {
    type Item = E;

    fn open(self, world: &mut World, mailbox: Mailbox<E>) -> Tap {
        if !world.entities().contains_spawned(self.0) {
            return Tap::Closed;
        }
        let observer = Observer::new(move |event: On<E>| mailbox.deliver(event.event()));
        Tap::Observer(world.spawn(observer.with_entity(self.0)).id())
    }
}
