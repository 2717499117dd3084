//! A coroutine as a component.
//!
//! The scheduler says which coroutine is a `Script`'s: it is the [primary task](engine::primary_task) of the entity's
//! owner. So that goes back with a snapshot or a save, and the component only has to [`follow`].

use std::fmt;
use std::mem::take;
use std::sync::{Arc, Mutex};

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use coroutine_core::{Coroutine, Owner, Scheduler, SpawnOptions, TaskHandle, TaskOutput, engine};

use super::owners::adopt;
use crate::base::lane_id::LaneId;
use crate::base::lock;
use crate::base::owner::{EntityOwnerExt, sorted};
use crate::host::Lane;
use crate::host::calls::{Call, lane_for_spawn};

/// Spawns a coroutine that its entity owns, and cancels it when it is removed or replaced.
///
/// A `Script` starts only once, so one that is taken off an entity does not run on another. A clone
/// of the entity gets a `Script` only if one of its components requires it.
///
/// It is rolled back and saved with its scheduler. After a `restore` or a `load`, an entity has a
/// `Script` if it had one then, and that stands for the coroutine that came back. So an entity may be
/// spawned again with a new `Script`, with one that `reflect` has saved, or with none.
///
/// ```
/// # use {bevy_app::prelude::*, bevy_ecs::prelude::*, bevy_time::TimePlugin};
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
#[component(on_insert = start, on_discard = cancel, clone_behavior = Ignore)]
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
    /// The lane that it runs in or, before it starts, the one that it asks for. It is `None` in a
    /// `Script` that was deserialised.
    lane: Option<LaneId>,
    options: SpawnOptions,
    start: Mutex<Option<Start>>,
    handle: SharedHandle,
}

/// Shared with the spawn, which waits in a queue during a drain.
type SharedHandle = Arc<Mutex<Option<TaskHandle>>>;

/// Makes the coroutine and spawns it.
type Start = Box<dyn FnOnce(Entity, SpawnOptions, &mut Lane, SharedHandle) + Send>;

impl Script {
    /// A script that calls `make` with its entity when it is inserted. The coroutine first runs in the
    /// next drain of `Update`, or in the next step of a lane whose script inserts it.
    ///
    /// Inserting it panics if [`CoroutinePlugin`](crate::CoroutinePlugin) has not been added.
    pub fn new<C>(make: impl FnOnce(Entity) -> C + Send + 'static) -> Self
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        let start: Start = Box::new(|entity, options, lane, handle| {
            let (coroutine, owner) = (make(entity), Owner::from_entity(entity));
            lane.submit(move |access| {
                // An earlier `Script` has been discarded by now, so a primary task came with a snapshot or a save.
                let task = engine::primary_task(access.control(), owner)
                    .or_else(|| Some(access.spawn(options.owner(owner), coroutine)));
                engine::set_primary_task(access.control(), owner, task);
                *lock(&handle) = task;
            });
        });
        let run = Run {
            start: Mutex::new(Some(start)),
            ..Run::default()
        };
        Self { run }
    }

    /// Runs it in the [lane](crate::LanePlugin) `L`.
    #[must_use]
    pub fn in_lane<L: SystemSet>(mut self) -> Self {
        self.run.lane = Some(LaneId::of::<L>());
        self
    }

    /// Lets it run while `pause_all` or [`pause_coroutines_if`](crate::AppCoroutinesExt::pause_coroutines_if)
    /// holds the others, as a pause menu's script must.
    #[must_use]
    pub fn ignoring_pause_all(mut self) -> Self {
        self.run.options = self.run.options.ignoring_pause_all();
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
    let Some(start) = lock(&run.start).take() else {
        return;
    };
    let (named, options, handle) = (run.lane, run.options, run.handle.clone());
    let lane = lane_for_spawn(&mut world, named);
    let id = lane.id;
    start(entity, options, lane, handle);
    if let Some(mut script) = world.get_mut::<Script>(entity) {
        script.run.lane = Some(id);
    }
    let adopt = move |world: &mut World| adopt(world, Owner::from_entity(entity));
    world.commands().queue(adopt);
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
/// Returns true if another lane's `Script` is still in the way. That lane may be restored next.
pub(crate) fn follow(scheduler: &Scheduler<World>, id: LaneId, world: &mut World) -> bool {
    let (mut lost, mut is_contested) = (Vec::new(), false);
    let mut scripts = world.query_filtered::<(Entity, &mut Script), Allow<Disabled>>();
    for (entity, mut script) in scripts.iter_mut(world) {
        let run = &mut script.bypass_change_detection().run;
        match engine::primary_task(scheduler, Owner::from_entity(entity)) {
            task @ Some(_) if run.lane.is_none_or(|lane| lane == id) => {
                (run.lane, *lock(&run.handle)) = (Some(id), task);
            }
            None if run.lane == Some(id) => {
                // Its removal then ends nothing, in this lane or another.
                run.lane = None;
                lost.push(entity);
            }
            task => is_contested |= task.is_some(),
        }
    }
    for entity in lost {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.remove::<Script>();
        }
    }
    let lacks_one = |owner: &Owner| {
        owner
            .entity()
            .is_some_and(|it| world.get::<Script>(it).is_none())
    };
    for owner in sorted(engine::owners_with_settings(scheduler).filter(lacks_one)) {
        if let task @ Some(_) = engine::primary_task(scheduler, owner)
            && let Some(Ok(mut entity)) = owner.entity().map(|it| world.get_entity_mut(it))
            && !entity.contains::<Script>()
        {
            let run = Run {
                lane: Some(id),
                handle: Arc::new(Mutex::new(task)),
                ..Run::default()
            };
            entity.insert(Script { run });
        }
    }
    is_contested
}
