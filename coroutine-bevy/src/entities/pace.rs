//! The components that pause and scale an entity's coroutines.

use std::sync::Mutex;

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;
use bevy_ecs::world::DeferredWorld;
#[cfg(feature = "reflect")]
use bevy_reflect::std_traits::ReflectDefault;
use coroutine_core::{Control, Owner, Scheduler, engine};

use crate::base::lane_id::LaneId;
use crate::base::lock;
use crate::base::owner::{EntityOwnerExt, sorted};
use crate::host::Host;
use crate::host::calls::{Call, Pace};

/// Pauses the entity's coroutines, and those that it gets later, for as long as it is there.
///
/// They do not run, and none of their clocks advance. A signal, message or event that they were
/// waiting for is kept for them. With a [`CoroutineGroup`](crate::CoroutineGroup) it reaches descendants.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use coroutine_bevy::prelude::*;
/// #[co::coroutine]
/// fn stun(#[world] world: &mut World, victim: Entity) {
///     world.entity_mut(victim).insert(CoroutinesPaused);
///     yield_!(2.0);
///     if let Ok(mut victim) = world.get_entity_mut(victim) {
///         victim.remove::<CoroutinesPaused>();
///     }
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(on_add = pause, on_remove = unpause)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "reflect",
    derive(bevy_reflect::Reflect),
    reflect(no_auto_register, Component, Clone, Debug, Default, PartialEq)
)]
pub struct CoroutinesPaused;

/// Multiplies scaled time and `cx.delta()` for the entity's coroutines, in waits under way and in
/// those that it gets later. Ticks and unscaled time are not affected.
///
/// Inserting or removing it counts at once. A change in place counts from the next drain, frame or
/// step. A scale that is negative, infinite or NaN goes to Bevy's error handler, and is not applied.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use coroutine_bevy::prelude::*;
/// fn chill(commands: &mut Commands, enemy: Entity) {
///     commands.entity(enemy).insert(CoroutineTimeScale(0.5));
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(on_insert = set_scale, on_remove = reset_scale)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "reflect",
    derive(bevy_reflect::Reflect),
    reflect(no_auto_register, Component, Clone, Debug, Default, PartialEq)
)]
pub struct CoroutineTimeScale(pub f32);

impl Default for CoroutineTimeScale {
    fn default() -> Self {
        Self(1.0)
    }
}

impl CoroutineTimeScale {
    fn is_valid(self) -> bool {
        self.0.is_finite() && self.0 >= 0.0
    }
}

fn pause(world: DeferredWorld, context: HookContext) {
    Call::Pace(context.entity, Pace::Paused(true)).submit(world);
}

fn unpause(world: DeferredWorld, context: HookContext) {
    Call::Pace(context.entity, Pace::Paused(false)).submit(world);
}

/// The watcher sees the insertion too, and reports a scale that is not valid.
fn set_scale(world: DeferredWorld, context: HookContext) {
    if let Some(scale) = valid_scale(&world, context.entity) {
        Call::Pace(context.entity, scale).submit(world);
    }
}

fn reset_scale(world: DeferredWorld, context: HookContext) {
    Call::Pace(context.entity, Pace::Scale(1.0)).submit(world);
}

fn valid_scale(world: &World, entity: Entity) -> Option<Pace> {
    let scale = world.get::<CoroutineTimeScale>(entity)?;
    scale.is_valid().then_some(Pace::Scale(scale.0))
}

/// Tells the lanes that have come to know `entity` of the components that it already had.
pub(crate) fn catch_up(world: &mut World, entity: Entity) {
    if world.get::<CoroutinesPaused>(entity).is_some() {
        Call::CatchUp(entity, Pace::Paused(true)).submit(&mut *world);
    }
    if let Some(scale) = valid_scale(world, entity) {
        Call::CatchUp(entity, scale).submit(world);
    }
}

type Paced = (
    Or<(With<CoroutinesPaused>, With<CoroutineTimeScale>)>,
    Allow<Disabled>,
);

fn paced_entities(world: &mut World) -> Vec<Entity> {
    world
        .query_filtered::<Entity, Paced>()
        .iter(world)
        .collect()
}

/// Tells the main scheduler of the components that were inserted before the plugin was added.
pub(crate) fn adopt_earlier(world: &mut World) {
    for entity in paced_entities(world) {
        let is_paused = world.get::<CoroutinesPaused>(entity).is_some();
        for pace in valid_scale(world, entity)
            .into_iter()
            .chain([Pace::Paused(is_paused)])
        {
            Call::Pace(entity, pace).submit(&mut *world);
        }
    }
}

/// Makes the components say what has come back with a restore, a load or a mapping.
pub(crate) fn follow(scheduler: &Scheduler<World>, id: LaneId, world: &mut World) {
    let is_paced = |&owner: &Owner| {
        scheduler.is_owner_paused(owner) || scheduler.owner_time_scale(owner) != 1.0
    };
    let now = sorted(engine::owners_with_settings(scheduler).filter(is_paced));
    let now = now.into_iter().filter_map(Owner::entity);
    let (now, mut before) = (Vec::from_iter(now), paced_entities(world));
    if let Some(lane) = Host::lane(world, id).filter(|_| id != LaneId::Main) {
        // A lane has no say in an entity that it has had nothing to do with.
        before.retain(|&entity| {
            lane.paced.contains(&entity)
                || engine::knows_owner(scheduler, Owner::from_entity(entity))
        });
        lane.paced = now.iter().copied().collect();
    }
    for entity in before.into_iter().chain(now) {
        let owner = Owner::from_entity(entity);
        let scale = scheduler.owner_time_scale(owner);
        if let Ok(mut entity) = world.get_entity_mut(entity)
            && entity.get().map_or(1.0, |it: &CoroutineTimeScale| it.0) != scale
        {
            entity.insert(CoroutineTimeScale(scale));
        }
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            match (
                entity.contains::<CoroutinesPaused>(),
                scheduler.is_owner_paused(owner),
            ) {
                (false, true) => _ = entity.insert(CoroutinesPaused),
                (true, false) => _ = entity.remove::<CoroutinesPaused>(),
                _ => {}
            }
        }
    }
}

type ChangedScales = Query<
    'static,
    'static,
    (Entity, &'static CoroutineTimeScale),
    (Changed<CoroutineTimeScale>, Allow<Disabled>),
>;

/// Finds the scales that were changed in place, which no hook hears of.
#[derive(Resource)]
pub(crate) struct ScaleWatcher(Mutex<SystemState<ChangedScales>>);

impl FromWorld for ScaleWatcher {
    fn from_world(world: &mut World) -> Self {
        Self(Mutex::new(SystemState::new(world)))
    }
}

/// Passes on the changes since the last call, and returns an error for each that it refused.
pub(crate) fn apply_changed_scales(world: &mut World) -> Vec<BevyError> {
    let Some(ScaleWatcher(state)) = world.get_resource() else {
        return Vec::new();
    };
    let (mut changed, mut refused) = (Vec::new(), Vec::new());
    for (entity, &scale) in lock(state).get(world).expect("a query is always valid") {
        if scale.is_valid() {
            changed.push(Call::Pace(entity, Pace::Scale(scale.0)));
        } else {
            let error = format!("{scale:?} on entity {entity} must be finite and not negative");
            refused.push(error.into());
        }
    }
    changed
        .into_iter()
        .for_each(|call| call.submit(&mut *world));
    refused
}
