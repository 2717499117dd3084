//! The components that pause and scale an entity's coroutines.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;
use bevy_ecs::world::DeferredWorld;
#[cfg(feature = "reflect")]
use bevy_reflect::std_traits::ReflectDefault;
use coroutine_core::{Owner, Scheduler};

use crate::EntityOwnerExt;
use crate::faults::Report;
use crate::host::Call;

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
    Call::Pause(Owner::from_entity(context.entity)).submit(world);
}

fn unpause(world: DeferredWorld, context: HookContext) {
    Call::Unpause(Owner::from_entity(context.entity)).submit(world);
}

/// The watcher sees the insertion too, and reports a scale that is not valid.
fn set_scale(world: DeferredWorld, context: HookContext) {
    if let Some(&scale) = world.get::<CoroutineTimeScale>(context.entity)
        && scale.is_valid()
    {
        Call::Scale(Owner::from_entity(context.entity), scale.0).submit(world);
    }
}

fn reset_scale(world: DeferredWorld, context: HookContext) {
    Call::Scale(Owner::from_entity(context.entity), 1.0).submit(world);
}

/// Takes over the pauses that were inserted before the plugin was added.
pub(crate) fn adopt_pauses(scheduler: &mut Scheduler<World>, world: &mut World) {
    let mut paused = world.query_filtered::<Entity, (With<CoroutinesPaused>, Allow<Disabled>)>();
    for entity in paused.iter(world) {
        scheduler.pause_owner(Owner::from_entity(entity));
    }
}

type ChangedScales = Query<
    'static,
    'static,
    (Entity, &'static CoroutineTimeScale),
    (Changed<CoroutineTimeScale>, Allow<Disabled>),
>;

/// Finds the scales that were changed in place, which no hook hears of.
pub(crate) struct ScaleWatcher(SystemState<ChangedScales>);

impl ScaleWatcher {
    pub(crate) fn new(world: &mut World) -> Self {
        Self(SystemState::new(world))
    }

    /// Applies the changes since the last call, and returns an error for each that it refused.
    pub(crate) fn apply(&mut self, scheduler: &mut Scheduler<World>, world: &World) -> Vec<Report> {
        let mut refused = Vec::new();
        let changed = self.0.get(world).expect("a query is always valid");
        for (entity, &scale) in changed {
            if scale.is_valid() {
                scheduler.set_owner_time_scale(Owner::from_entity(entity), scale.0);
            } else {
                let error = format!("{scale:?} on entity {entity} must be finite and not negative");
                refused.push(Report::new("CoroutineTimeScale", error.into()));
            }
        }
        refused
    }
}
