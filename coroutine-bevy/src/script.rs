//! A coroutine as a component.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, Mutex};

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use coroutine_core::{Coroutine, Owner, Scheduler, SpawnOptions, TaskHandle, TaskOutput, engine};

use crate::host::{Host, Lane, LaneId};
use crate::listen::lock;
use crate::owner::{self, EntityOwnerExt};

/// Spawns a coroutine that its entity owns, and cancels it when it is removed or replaced.
///
/// It starts once: one that is taken off an entity does not run on another. With the feature
/// `reflect`, a serialised world has only the coroutine's name. Such a `Script` starts nothing, and
/// [`map_entities`](crate::SchedulerEntitiesExt::map_entities) ties it to the coroutine that was loaded.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
/// use coroutine_bevy::Script;
/// use coroutine_bevy::prelude::*;
///
/// #[derive(Component)]
/// #[require(Script = Script::new(burn_out))]
/// struct Spark;
///
/// #[co::coroutine]
/// fn burn_out(#[world] world: &mut World, me: Entity) {
///     yield_!();
///     world.despawn(me);
/// }
///
/// let mut app = App::new();
/// app.add_plugins((TimePlugin, CoroutinePlugin));
/// let spark = app.world_mut().spawn(Spark).id();
/// app.update();
/// assert!(app.world().get::<Script>(spark).unwrap().handle().is_some());
/// app.update();
/// assert!(app.world().get_entity(spark).is_err());
/// ```
#[derive(Component)]
#[component(on_insert = start, on_discard = cancel)]
#[cfg_attr(
    feature = "reflect",
    derive(bevy_reflect::Reflect),
    reflect(no_auto_register, Component, Debug)
)]
pub struct Script {
    /// That of the coroutine, once it has been made.
    name: Cow<'static, str>,
    #[cfg_attr(feature = "reflect", reflect(ignore))]
    run: Run,
}

#[derive(Default)]
struct Run {
    /// Not known of one that was deserialised.
    lane: Option<LaneId>,
    start: Mutex<Option<Start>>,
    handle: SharedHandle,
}

/// Shared with the spawn, which waits in a queue during a drain.
type SharedHandle = Arc<Mutex<Option<TaskHandle>>>;

/// Makes the coroutine, spawns it, and returns its name.
type Start = Box<dyn FnOnce(Entity, &mut Lane, SharedHandle) -> &'static str + Send>;

impl Script {
    /// One that calls `make` with its entity when it is inserted. The coroutine first runs in the
    /// next drain of `Update`.
    ///
    /// Inserting it panics if [`CoroutinePlugin`](crate::CoroutinePlugin) has not been added.
    pub fn new<C>(make: impl FnOnce(Entity) -> C + Send + 'static) -> Self
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        let start: Start = Box::new(|entity, lane, handle| {
            let coroutine = make(entity);
            let name = coroutine.name();
            let options = SpawnOptions::new().owner(Owner::from_entity(entity));
            lane.submit(move |access| *lock(&handle) = Some(access.spawn(options, coroutine)));
            name
        });
        let run = Run {
            lane: Some(LaneId::Main),
            start: Mutex::new(Some(start)),
            handle: SharedHandle::default(),
        };
        let name = Cow::Borrowed("");
        Self { name, run }
    }

    /// Runs it in the [lane](crate::LanePlugin) `L`, and not in the main scheduler.
    #[must_use]
    pub fn in_lane<L: SystemSet>(mut self) -> Self {
        self.run.lane = Some(LaneId::of::<L>());
        self
    }

    /// The coroutine's handle, once it has been spawned. It may have ended since.
    pub fn handle(&self) -> Option<TaskHandle> {
        *lock(&self.run.handle)
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Script")
            .field("name", &self.name)
            .field("handle", &self.handle())
            .finish_non_exhaustive()
    }
}

fn start(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(Script { run, .. }) = world.get(entity) else {
        return;
    };
    let (Some(start), Some(id)) = (lock(&run.start).take(), run.lane) else {
        return;
    };
    let handle = run.handle.clone();
    let lane = Host::lanes(world.get_resource_mut()).and_then(|lanes| lanes.get(id));
    let name = start(entity, lane.unwrap_or_else(|| id.missing()), handle);
    if let Some(mut script) = world.get_mut::<Script>(entity) {
        script.name = name.into();
    }
    let watch = move |world: &mut World| owner::watch(world, Owner::from_entity(entity));
    world.commands().queue(watch);
}

fn cancel(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(Script { run, .. }) = world.get(entity) else {
        return;
    };
    let (id, handle) = (run.lane, run.handle.clone());
    let lanes = Host::lanes(world.get_resource_mut());
    let Some(lane) = lanes.and_then(|lanes| lanes.get(id?)) else {
        return;
    };
    lane.submit(move |mut access| {
        // After a `restore` or a `load` the handle may be that of another entity's coroutine.
        let control = access.control();
        if let Some(handle) = lock(&handle).take()
            && engine::owner_of(control, handle) == Some(Owner::from_entity(entity))
        {
            control.cancel(handle);
        }
    });
}

/// Ties each `Script` to its coroutine, in a world whose entities have been made anew.
pub(crate) fn find_again(scheduler: &Scheduler<World>, id: LaneId, world: &mut World) {
    let owned = engine::owned(scheduler);
    let mut scripts = world.query_filtered::<(Entity, &mut Script), Allow<Disabled>>();
    for (entity, mut script) in scripts.iter_mut(world) {
        let key = (Owner::from_entity(entity), &*script.name);
        let first = owned.partition_point(|&(owner, name, _)| (owner, name) < key);
        let namesakes = owned[first..]
            .iter()
            .take_while(|&&(owner, name, _)| (owner, name) == key);
        let mut handles = namesakes.map(|&(_, _, handle)| handle);
        let present = script
            .handle()
            .filter(|&it| handles.clone().any(|other| other == it));
        let found = present.or(handles.next());
        if script.run.lane == Some(id) || script.run.lane.is_none() && found.is_some() {
            let run = &mut script.bypass_change_detection().run;
            (run.lane, *lock(&run.handle)) = (Some(id), found);
        }
    }
}
