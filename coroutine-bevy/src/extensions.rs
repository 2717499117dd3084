//! The methods that the plugin adds to Bevy's world, commands and entities.

use bevy_ecs::prelude::*;
use coroutine_core::{Coroutine, Owner, Signal, SpawnOptions, TaskOutput};

use crate::calls::{Call, Host};
use crate::owner::{self, EntityOwnerExt};

/// Spawns and wakes coroutines from a [`World`] or [`Commands`].
///
/// Inside a coroutine these take effect as soon as it suspends, before any other runs. Unlike
/// `cx.spawn`, they inherit neither its owner nor its point.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
/// use coroutine_bevy::prelude::*;
///
/// const ALARM: Signal = Signal::named("alarm");
///
/// #[co::coroutine]
/// fn ambush(#[world] world: &mut World) {
///     yield_!(ALARM);
///     world.spawn(Name::new("guard"));
/// }
///
/// let mut app = App::new();
/// app.add_plugins((TimePlugin, CoroutinePlugin))
///     .add_systems(Startup, |mut commands: Commands| commands.spawn_coroutine(ambush()));
/// app.update();
/// app.world_mut().notify(ALARM);
/// app.update();
/// assert_eq!(app.world_mut().query::<&Name>().iter(app.world()).count(), 1);
/// ```
pub trait CoroutinesExt: sealed::Sealed {
    /// Spawns a coroutine with no owner, which first runs in the next drain of `Update`.
    ///
    /// # Panics
    ///
    /// If [`CoroutinePlugin`](crate::CoroutinePlugin) has not been added.
    #[track_caller]
    fn spawn_coroutine<C>(&mut self, coroutine: C)
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        self.spawn_coroutine_with(SpawnOptions::new(), coroutine);
    }

    /// As [`spawn_coroutine`](Self::spawn_coroutine), with options.
    fn spawn_coroutine_with<C>(&mut self, options: SpawnOptions, coroutine: C)
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static;

    /// Wakes the coroutines that are waiting for `signal`.
    fn notify(&mut self, signal: Signal);
}

/// Spawns and cancels the coroutines of one entity, from [`EntityCommands`] or [`EntityWorldMut`].
///
/// Once the entity is despawned none of its coroutines resumes again, even in the same drain, and
/// their `defer!` blocks run. Commands for an entity that is gone by then do nothing.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use coroutine_bevy::prelude::*;
///
/// #[co::coroutine]
/// fn flee() {
///     yield_!(4.0);
/// }
///
/// fn frighten(commands: &mut Commands, guard: Entity) {
///     commands.entity(guard).cancel_coroutines().spawn_coroutine(flee());
/// }
/// ```
pub trait EntityCoroutinesExt: sealed::Sealed {
    /// Spawns a coroutine that this entity owns, which first runs in the next drain of `Update`.
    ///
    /// # Panics
    ///
    /// If [`CoroutinePlugin`](crate::CoroutinePlugin) has not been added.
    #[track_caller]
    fn spawn_coroutine<C>(&mut self, coroutine: C) -> &mut Self
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        self.spawn_coroutine_with(SpawnOptions::new(), coroutine)
    }

    /// As [`spawn_coroutine`](Self::spawn_coroutine), with options. The entity is the owner,
    /// whatever they say.
    fn spawn_coroutine_with<C>(&mut self, options: SpawnOptions, coroutine: C) -> &mut Self
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static;

    /// Cancels the entity's coroutines. Its pause and its time scale stay.
    fn cancel_coroutines(&mut self) -> &mut Self;
}

mod sealed {
    use super::{Commands, EntityCommands, EntityWorldMut, World};

    pub trait Sealed {}
    impl Sealed for World {}
    impl Sealed for Commands<'_, '_> {}
    impl Sealed for EntityWorldMut<'_> {}
    impl Sealed for EntityCommands<'_> {}
}

impl CoroutinesExt for World {
    #[track_caller]
    fn spawn_coroutine_with<C>(&mut self, options: SpawnOptions, coroutine: C)
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        self.get_resource_mut::<Host>()
            .expect("add `CoroutinePlugin` to the app before spawning a coroutine")
            .spawn(options, coroutine);
    }

    fn notify(&mut self, signal: Signal) {
        Call::Notify(signal).submit(self.get_resource_mut());
    }
}

impl CoroutinesExt for Commands<'_, '_> {
    fn spawn_coroutine_with<C>(&mut self, options: SpawnOptions, coroutine: C)
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        self.queue(move |world: &mut World| world.spawn_coroutine_with(options, coroutine));
    }

    fn notify(&mut self, signal: Signal) {
        self.queue(move |world: &mut World| world.notify(signal));
    }
}

impl EntityCoroutinesExt for EntityWorldMut<'_> {
    fn spawn_coroutine_with<C>(&mut self, options: SpawnOptions, coroutine: C) -> &mut Self
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        let owner = Owner::from_entity(self.id());
        self.world_scope(|world| {
            world.spawn_coroutine_with(options.owner(owner), coroutine);
            owner::watch(world, owner);
        });
        self
    }

    fn cancel_coroutines(&mut self) -> &mut Self {
        Call::Cancel(Owner::from_entity(self.id())).submit(self.get_resource_mut());
        self
    }
}

impl EntityCoroutinesExt for EntityCommands<'_> {
    fn spawn_coroutine_with<C>(&mut self, options: SpawnOptions, coroutine: C) -> &mut Self
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        self.queue_silenced(move |mut entity: EntityWorldMut| {
            entity.spawn_coroutine_with(options, coroutine);
        })
    }

    fn cancel_coroutines(&mut self) -> &mut Self {
        self.queue_silenced(|mut entity: EntityWorldMut| {
            entity.cancel_coroutines();
        })
    }
}
