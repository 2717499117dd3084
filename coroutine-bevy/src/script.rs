//! A coroutine as a component.
//!
//! The scheduler says which coroutine is a `Script`'s: it is the [lead](engine::lead) of the entity's
//! owner. So that goes back with a snapshot or a save, and the component only has to [`follow`].

use std::fmt;
use std::mem::take;
use std::sync::{Arc, Mutex};

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use coroutine_core::{Coroutine, Owner, Scheduler, SpawnOptions, TaskHandle, TaskOutput, engine};

use crate::host::{Call, Host, Lane, LaneId};
use crate::listen::lock;
use crate::owner::{self, EntityOwnerExt};

/// Spawns a coroutine that its entity owns, and cancels it when it is removed or replaced.
///
/// It starts once: one that is taken off an entity does not run on another.
///
/// It is rolled back and saved with its scheduler. After a `restore` or a `load`, an entity has a
/// `Script` if it had one then, and that stands for the coroutine that came back. So an entity may be
/// spawned again with a new `Script`, with one that `reflect` has saved, or with none.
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

/// Makes the coroutine and spawns it.
type Start = Box<dyn FnOnce(Entity, &mut Lane, SharedHandle) + Send>;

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
            let (coroutine, owner) = (make(entity), Owner::from_entity(entity));
            lane.submit(move |access| {
                // An earlier `Script` has been discarded by now, so a lead came with a snapshot or a save.
                let lead = engine::lead(access.control(), owner)
                    .or_else(|| Some(access.spawn(SpawnOptions::new().owner(owner), coroutine)));
                engine::set_lead(access.control(), owner, lead);
                *lock(&handle) = lead;
            });
        });
        let run = Run {
            lane: Some(LaneId::Main),
            start: Mutex::new(Some(start)),
            handle: SharedHandle::default(),
        };
        Self { run }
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
    start(entity, lane.unwrap_or_else(|| id.missing()), handle);
    let watch = move |world: &mut World| owner::watch(world, Owner::from_entity(entity));
    world.commands().queue(watch);
}

fn cancel(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let run = world
        .get_mut::<Script>(entity)
        .map(|mut it| take(&mut it.run));
    if run.is_some_and(|run| run.lane.is_some()) {
        Call::EndScript(Owner::from_entity(entity)).submit(world);
    }
}

/// Makes the `Script`s of a lane those that its scheduler has, after a restore, a load or a mapping.
pub(crate) fn follow(scheduler: &Scheduler<World>, id: LaneId, world: &mut World) {
    let mut lost = Vec::new();
    let mut scripts = world.query_filtered::<(Entity, &mut Script), Allow<Disabled>>();
    for (entity, mut script) in scripts.iter_mut(world) {
        let run = &mut script.bypass_change_detection().run;
        match engine::lead(scheduler, Owner::from_entity(entity)) {
            lead @ Some(_) if run.lane.is_none_or(|lane| lane == id) => {
                (run.lane, *lock(&run.handle)) = (Some(id), lead);
            }
            None if run.lane == Some(id) => {
                // Its removal then ends nothing, in this lane or another.
                run.lane = None;
                lost.push(entity);
            }
            _ => {}
        }
    }
    for entity in lost {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.remove::<Script>();
        }
    }
    for owner in engine::owners(scheduler) {
        if let lead @ Some(_) = engine::lead(scheduler, owner)
            && let Some(Ok(mut entity)) = owner.entity().map(|it| world.get_entity_mut(it))
            && !entity.contains::<Script>()
        {
            let run = Run {
                lane: Some(id),
                start: Mutex::default(),
                handle: Arc::new(Mutex::new(lead)),
            };
            entity.insert(Script { run });
        }
    }
}
