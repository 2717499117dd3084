//! Pauses and time scales that reach an entity's descendants.
//!
//! Each owner is linked straight to the nearest group above it, so the entities between them, which
//! are no groups, pass nothing down.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
#[cfg(feature = "reflect")]
use bevy_reflect::std_traits::ReflectDefault;
use coroutine_core::{Owner, Scheduler};

use crate::host::Call;
use crate::owner::{self, EntityOwnerExt, OwnsCoroutines};

/// Makes this entity's [`CoroutinesPaused`](crate::CoroutinesPaused) and
/// [`CoroutineTimeScale`](crate::CoroutineTimeScale) reach its descendants, by [`ChildOf`].
///
/// Each keeps its own pause, and the scales multiply. Groups may be nested. `cancel_coroutines` on a
/// group reaches its descendants too.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use coroutine_bevy::prelude::*;
/// use coroutine_bevy::CoroutineGroup;
///
/// let mut world = World::new();
/// let level = world.spawn(CoroutineGroup).id();
/// world.spawn((Name::new("goblin"), ChildOf(level)));
/// world.entity_mut(level).insert(CoroutinesPaused); // holds the goblin's scripts
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[component(on_add = form, on_remove = disband)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "reflect",
    derive(bevy_reflect::Reflect),
    reflect(no_auto_register, Component, Clone, Debug, Default, PartialEq)
)]
pub struct CoroutineGroup;

/// Is there from the first group on, so that a game without one pays nothing for its hierarchy.
#[derive(Resource)]
struct FollowsHierarchy;

fn form(mut world: DeferredWorld, context: HookContext) {
    let group = context.entity;
    world.commands().queue(move |world: &mut World| {
        if !world.contains_resource::<FollowsHierarchy>() {
            world.insert_resource(FollowsHierarchy);
            world.add_observer(on_attach);
            world.add_observer(on_detach);
        }
        owner::watch(world, Owner::from_entity(group));
        relink(world, children(world, group).to_vec(), None);
    });
}

fn disband(mut world: DeferredWorld, context: HookContext) {
    let (group, members) = (context.entity, children(&world, context.entity).to_vec());
    let relink = move |world: &mut World| relink(world, members, Some(group));
    world.commands().queue(relink);
}

fn on_attach(event: On<Insert<ChildOf>>, mut commands: Commands) {
    let child = event.entity;
    commands.queue(move |world: &mut World| relink(world, vec![child], None));
}

fn on_detach(event: On<Discard<ChildOf>>, mut world: DeferredWorld) {
    let child = event.entity;
    if let former @ Some(_) = group_above(&world, child) {
        let relink = move |world: &mut World| relink(world, vec![child], former);
        world.commands().queue(relink);
    }
}

fn children(world: &World, entity: Entity) -> &[Entity] {
    world
        .get::<Children>(entity)
        .map_or(&[], |children| children)
}

fn is_group(world: &World, entity: Entity) -> bool {
    world.get::<CoroutineGroup>(entity).is_some()
}

/// Bounds a walk, since Bevy does not rule out a cycle of parents.
fn most_entities(world: &World) -> usize {
    world.entities().len() as usize
}

fn group_above(world: &World, entity: Entity) -> Option<Entity> {
    let parent = |&entity: &Entity| world.get::<ChildOf>(entity).map(ChildOf::parent);
    let ancestors = std::iter::successors(parent(&entity), parent);
    ancestors
        .take(most_entities(world))
        .find(|&it| is_group(world, it))
}

/// What puts `entity` in the group that it belongs to, or else takes it out of the `former` one.
fn membership(world: &World, entity: Entity, former: Option<Entity>) -> Option<Call> {
    let member = Owner::from_entity(entity);
    match group_above(world, entity).map(Owner::from_entity) {
        Some(group) => Some(Call::Join { member, group }),
        None => former
            .map(Owner::from_entity)
            .map(|group| Call::Leave { member, group }),
    }
}

/// Links the owners among `open` and their descendants, down to the next group.
fn relink(world: &mut World, mut open: Vec<Entity>, former: Option<Entity>) {
    for _ in 0..most_entities(world) {
        let Some(entity) = open.pop() else { return };
        if world.get::<OwnsCoroutines>(entity).is_some()
            && let Some(call) = membership(world, entity, former)
        {
            call.submit(&mut *world);
        }
        if !is_group(world, entity) {
            open.extend(children(world, entity));
        }
    }
}

/// Links an entity that has just become an owner.
pub(crate) fn link(world: &mut World, entity: Entity) {
    if world.contains_resource::<FollowsHierarchy>()
        && let Some(call) = membership(world, entity, None)
    {
        call.submit(world);
    }
}

/// Makes the links that came with a snapshot or a save agree with the hierarchy.
pub(crate) fn reconcile(scheduler: &mut Scheduler<World>, world: &World, owners: &[Owner]) {
    if !world.contains_resource::<FollowsHierarchy>() {
        return;
    }
    for entity in owners.iter().filter_map(|owner| owner.entity()) {
        // The scheduler may never have heard of the groups above.
        let upwards = std::iter::successors(Some(entity), |&it| group_above(world, it));
        for entity in upwards.take(most_entities(world)) {
            let parent = scheduler.owner_parent(Owner::from_entity(entity));
            let former = parent
                .and_then(Owner::entity)
                .filter(|&it| is_group(world, it));
            if let Some(call) = membership(world, entity, former) {
                call.make(scheduler);
            }
        }
    }
}
