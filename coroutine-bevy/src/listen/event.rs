//! Waiting for events.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use coroutine_core::engine::OwnerMap;

use super::listener::{All, First, Listener, listening};
use super::{Source, Tap};
use crate::mapping::mapped;

/// Waits for the first event of type `E` that reaches `entity` after the yield, and evaluates to a
/// clone of it.
///
/// An observer catches the event, and the coroutine resumes at its next poll, once a tick from the
/// next on. The observer is despawned when the wait ends or is cancelled.
///
/// Events that follow the first before then are not seen: [`entity_events`] loses none.
///
/// If `entity` is despawned before an event comes, the wait never ends. Let that entity own the
/// coroutine, or race it against [`despawned`](crate::despawned).
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use coroutine_bevy::prelude::*;
///
/// #[derive(EntityEvent, Clone)]
/// struct Opened(Entity);
///
/// #[co::coroutine]
/// fn mimic(#[world] world: &mut World, me: Entity) {
///     yield_!(entity_event::<Opened>(me));
///     world.entity_mut(me).insert(Name::new("mimic"));
/// }
/// ```
pub fn entity_event<E: EntityEvent + Clone>(entity: Entity) -> NextEntityEvent<E> {
    NextEntityEvent(Listener::idle(Target(entity, PhantomData)))
}

/// As [`entity_event`], but it evaluates to all that have reached `entity` since the yield, in order.
/// That is never none. A loop with no other yield loses none, but those that its own body triggers.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
/// use coroutine_bevy::entity_events;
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
///     while yield_!(entity_events::<Hit>(me)).iter().all(|hit| hit.damage < 10) {}
///     world.despawn(me);
/// }
///
/// let mut app = App::new();
/// app.add_plugins((TimePlugin, CoroutinePlugin));
/// let entity = app.world_mut().spawn_empty().id();
/// app.world_mut().entity_mut(entity).spawn_coroutine(barrel(entity));
/// app.update();
/// app.world_mut().trigger(Hit { entity, damage: 1 });
/// app.world_mut().trigger(Hit { entity, damage: 25 });
/// app.update();
/// assert!(app.world().get_entity(entity).is_err());
/// ```
pub fn entity_events<E: EntityEvent + Clone>(entity: Entity) -> NextEntityEvents<E> {
    NextEntityEvents(Listener::idle(Target(entity, PhantomData)))
}

/// Waits for the first event of type `E` after the yield, whatever it is aimed at, and evaluates to
/// a clone of it. It is heard and polled as an [`entity_event`] is.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use coroutine_bevy::event;
/// use coroutine_bevy::prelude::*;
///
/// #[derive(Event, Clone)]
/// struct Nightfall;
///
/// #[co::coroutine]
/// fn haunt(#[world] world: &mut World) {
///     yield_!(event::<Nightfall>());
///     world.spawn(Name::new("ghost"));
/// }
/// ```
pub fn event<E: Event + Clone>() -> NextEvent<E> {
    NextEvent(Listener::idle(Everywhere(PhantomData)))
}

listening!(entity_event: NextEntityEvent<EntityEvent> -> T, from Target, keeps First);
listening!(entity_events: NextEntityEvents<EntityEvent> -> Vec<T>, from Target, keeps All);
listening!(event: NextEvent<Event> -> T, from Everywhere, keeps First);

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

    fn open(self, world: &mut World, deliver: impl Fn(&E) + Send + Sync + 'static) -> Tap {
        let exists = |world: &World| world.entities().contains_spawned(self.0);
        if !exists(world) {
            // The script may have spawned it by a command.
            world.flush();
            if !exists(world) {
                return Tap::Closed;
            }
        }
        let observer = Observer::new(move |event: On<E>| deliver(event.event()));
        Tap::Observer(world.spawn(observer.with_entity(self.0)).id())
    }

    fn remapped(self, map: &mut OwnerMap<'_>) -> Option<Self> {
        let new = mapped(self.0, map);
        (new != self.0).then_some(Self(new, PhantomData))
    }

    fn write_arguments(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "::<{}>({})", type_name::<E>(), self.0)
    }
}

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Everywhere<E>(PhantomData<E>);

impl<E: Clone> Copy for Everywhere<E> {}

impl<E: Event + Clone> Source for Everywhere<E> {
    type Item = E;

    fn open(self, world: &mut World, deliver: impl Fn(&E) + Send + Sync + 'static) -> Tap {
        let observer = Observer::new(move |event: On<E>| deliver(event.event()));
        Tap::Observer(world.spawn(observer).id())
    }
}
