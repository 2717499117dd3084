//! The methods that the plugin adds to Bevy's world, commands and entities.

use bevy_ecs::prelude::*;
use coroutine_core::{Coroutine, Owner, Signal, SpawnOptions, TaskHandle, TaskOutput, engine};

use self::sealed::{Sealed, Target};
use crate::base::lane_id::LaneId;
use crate::base::owner::EntityOwnerExt;
use crate::entities::owners::adopt;
use crate::host::calls::{Call, lane_for_spawn};

/// Spawns, cancels and wakes coroutines from a [`World`] or [`Commands`].
///
/// Inside a coroutine these take effect as soon as it suspends, before any other runs. Unlike
/// `cx.spawn`, they inherit neither its owner nor its point, but they stay in its [lane](crate::LanePlugin).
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
pub trait CoroutinesExt: Sealed {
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
    #[track_caller]
    fn spawn_coroutine_with<C>(&mut self, options: SpawnOptions, coroutine: C)
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        self.spawn_in(Target(None, options), coroutine);
    }

    /// As [`spawn_coroutine`](Self::spawn_coroutine), in the [lane](crate::LanePlugin) `L`.
    ///
    /// # Panics
    ///
    /// If that lane has not been added.
    #[track_caller]
    fn spawn_coroutine_in<L: SystemSet>(
        &mut self,
        coroutine: impl Coroutine<World, Output: TaskOutput> + Send + 'static,
    ) {
        self.spawn_coroutine_in_with::<L>(SpawnOptions::new(), coroutine);
    }

    /// As [`spawn_coroutine_in`](Self::spawn_coroutine_in), with options.
    #[track_caller]
    fn spawn_coroutine_in_with<L: SystemSet>(
        &mut self,
        options: SpawnOptions,
        coroutine: impl Coroutine<World, Output: TaskOutput> + Send + 'static,
    ) {
        self.spawn_in(Target(Some(LaneId::of::<L>()), options), coroutine);
    }

    /// Wakes the coroutines that are waiting for `signal`, in every lane.
    fn notify(&mut self, signal: Signal);

    /// Cancels a coroutine, in whichever lane it runs. It does nothing to one that has ended.
    fn cancel_coroutine(&mut self, handle: TaskHandle);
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
pub trait EntityCoroutinesExt: Sealed {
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
    #[track_caller]
    fn spawn_coroutine_with<C>(&mut self, options: SpawnOptions, coroutine: C) -> &mut Self
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        self.spawn_in(Target(None, options), coroutine);
        self
    }

    /// As [`spawn_coroutine`](Self::spawn_coroutine), in the [lane](crate::LanePlugin) `L`.
    ///
    /// # Panics
    ///
    /// If that lane has not been added.
    #[track_caller]
    fn spawn_coroutine_in<L: SystemSet>(
        &mut self,
        coroutine: impl Coroutine<World, Output: TaskOutput> + Send + 'static,
    ) -> &mut Self {
        self.spawn_coroutine_in_with::<L>(SpawnOptions::new(), coroutine)
    }

    /// As [`spawn_coroutine_in`](Self::spawn_coroutine_in), with options.
    #[track_caller]
    fn spawn_coroutine_in_with<L: SystemSet>(
        &mut self,
        options: SpawnOptions,
        coroutine: impl Coroutine<World, Output: TaskOutput> + Send + 'static,
    ) -> &mut Self {
        self.spawn_in(Target(Some(LaneId::of::<L>()), options), coroutine);
        self
    }

    /// Cancels the entity's coroutines, in every lane. Its pause and its time scale stay.
    fn cancel_coroutines(&mut self) -> &mut Self;
}

mod sealed {
    use super::{Coroutine, LaneId, SpawnOptions, TaskOutput, World};

    /// Where and how to spawn. Only this crate can make one.
    pub struct Target(pub(super) Option<LaneId>, pub(super) SpawnOptions);

    pub trait Sealed {
        fn spawn_in<C>(&mut self, target: Target, coroutine: C)
        where
            C: Coroutine<World, Output: TaskOutput> + Send + 'static;
    }
}

impl Sealed for World {
    #[track_caller]
    fn spawn_in<C>(&mut self, Target(id, options): Target, coroutine: C)
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        lane_for_spawn(&mut self.into(), id)
            .submit(move |access| _ = access.spawn(options, coroutine));
        if let Some(owner) = engine::owner_in(options) {
            adopt(self, owner);
        }
    }
}

impl Sealed for Commands<'_, '_> {
    fn spawn_in<C>(&mut self, target: Target, coroutine: C)
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        self.queue(move |world: &mut World| world.spawn_in(target, coroutine));
    }
}

impl Sealed for EntityWorldMut<'_> {
    fn spawn_in<C>(&mut self, Target(id, options): Target, coroutine: C)
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        let target = Target(id, options.owner(Owner::from_entity(self.id())));
        self.world_scope(|world| world.spawn_in(target, coroutine));
    }
}

impl Sealed for EntityCommands<'_> {
    fn spawn_in<C>(&mut self, target: Target, coroutine: C)
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        self.queue_silenced(move |mut entity: EntityWorldMut| entity.spawn_in(target, coroutine));
    }
}

impl CoroutinesExt for World {
    fn notify(&mut self, signal: Signal) {
        Call::Notify(signal).submit(self);
    }

    fn cancel_coroutine(&mut self, handle: TaskHandle) {
        Call::Cancel(handle).submit(self);
    }
}

impl CoroutinesExt for Commands<'_, '_> {
    fn notify(&mut self, signal: Signal) {
        self.queue(move |world: &mut World| world.notify(signal));
    }

    fn cancel_coroutine(&mut self, handle: TaskHandle) {
        self.queue(move |world: &mut World| world.cancel_coroutine(handle));
    }
}

impl EntityCoroutinesExt for EntityWorldMut<'_> {
    fn cancel_coroutines(&mut self) -> &mut Self {
        let call = Call::CancelOwner(Owner::from_entity(self.id()));
        self.world_scope(|world| call.submit(world));
        self
    }
}

impl EntityCoroutinesExt for EntityCommands<'_> {
    fn cancel_coroutines(&mut self) -> &mut Self {
        self.queue_silenced(|mut entity: EntityWorldMut| {
            entity.cancel_coroutines();
        })
    }
}
