//! Waiting for events.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;

use super::listener::{Listener, listening};
use super::topics::{All, EVERYWHERE, First, Keep, Source, Topics, token};
use crate::base::observers::add_lasting;
use crate::base::owner::is_or_will_be;
use crate::host::calls::Call;

/// Waits for the first event of type `E` that reaches `entity` after the yield, and evaluates to a
/// clone of it.
///
/// The coroutine sleeps until then, and resumes in the next tick at the soonest. Events that follow
/// the first before it resumes are not seen: [`entity_events`] loses none.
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
/// The list is never empty. As with [`messages`](crate::messages), a loop around it loses none.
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
/// a clone of it. It is heard as an [`entity_event`] is.
///
/// ```
/// # use bevy_ecs::prelude::*;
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

/// Waits for the first event after the yield that an observer of `On<P>` on `entity` would get, such
/// as `Add<Shield>` or `Remove<Stunned>`. It is heard as an [`entity_event`] is.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use coroutine_bevy::prelude::*;
///
/// #[derive(Component)]
/// struct Shield;
///
/// #[co::coroutine]
/// fn taunt(#[world] world: &mut World, boss: Entity) {
///     yield_!(on::<Remove<Shield>>(boss));
///     world.spawn(Name::new("now is your chance"));
/// }
/// ```
pub fn on<P: EventPattern<Event: EntityEvent>>(entity: Entity) -> Observed<P> {
    Observed(Listener::idle(Pattern(entity, PhantomData)))
}

listening!(entity_event: NextEntityEvent[EntityEvent + Clone] -> T, from Target, keeps First);
listening!(entity_events: NextEntityEvents[EntityEvent + Clone] -> Vec<T>, from Target, keeps All);
listening!(event: NextEvent[Event + Clone] -> T, from Everywhere, keeps First);
listening!(on: Observed[EventPattern<Event: EntityEvent>] -> (), from Pattern, keeps First);

/// Defines a source of the events that are aimed at one entity, and the item that it makes of each.
macro_rules! aimed {
    ($name:ident[$($bound:tt)+] => $item:ty, |$event:pat_param| $made:expr) => {
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
        struct $name<T>(Entity, #[cfg_attr(feature = "serde", serde(skip))] PhantomData<T>);

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        impl<T: $($bound)+> Source for $name<T> {
            type Item = $item;
            type Reader = ();

            fn entity(self) -> Entity {
                self.0
            }

            fn open<K: Keep<$item>>(world: &mut World) {
                add_lasting(world, || {
                    Observer::new(|on: On<T>, world: DeferredWorld| {
                        let (target, $event) = (on.event().event_target(), on.event());
                        if is_or_will_be(&world, target) {
                            deliver::<Self, K>(world, target, $made);
                        }
                    })
                });
            }
        }
    };
}

aimed!(Target[EntityEvent + Clone] => T, |event| event);
aimed!(Pattern[EventPattern<Event: EntityEvent>] => (), |_| &());

#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Everywhere<E>(PhantomData<E>);

impl<E: Clone> Copy for Everywhere<E> {}

impl<E: Event + Clone> Source for Everywhere<E> {
    type Item = E;
    type Reader = ();

    fn open<K: Keep<E>>(world: &mut World) {
        add_lasting(world, || {
            Observer::new(|on: On<E>, world: DeferredWorld| {
                deliver::<Self, K>(world, EVERYWHERE, on.event())
            })
        });
    }
}

fn deliver<S: Source, K: Keep<S::Item>>(mut world: DeferredWorld, target: Entity, item: &S::Item) {
    let topics = world.get_resource_mut::<Topics<S, K>>();
    if topics.is_some_and(|mut topics| topics.deliver(target, std::slice::from_ref(item))) {
        Call::Wake(token::<S>(target)).submit(world);
    }
}
