//! Pauses and time scales that reach an entity's descendants.
//!
//! Each owner is linked straight to the nearest group above it, so the entities between them, which
//! are no groups, pass nothing down.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
#[cfg(feature = "reflect")]
use bevy_reflect::std_traits::ReflectDefault;
use coroutine_core::Owner;

use super::pace;
use super::watch::watch;
use crate::base::observers::add_lasting;
use crate::base::owner::EntityOwnerExt;
use crate::host::Role;
use crate::host::calls::Call;

/// Makes this entity's [`CoroutinesPaused`](crate::CoroutinesPaused) and
/// [`CoroutineTimeScale`](crate::CoroutineTimeScale) reach its descendants, by [`ChildOf`].
///
/// Each keeps its own pause, and the scales multiply. Groups may be nested. `cancel_coroutines` on a
/// group reaches its descendants too.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// use coroutine_bevy::prelude::*;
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

/// Marks a world that has had a group. A game with no groups pays nothing for its hierarchy.
#[derive(Resource)]
struct FollowsHierarchy;

/// Whether the world has ever had a group.
pub(super) fn has_any(world: &World) -> bool {
    world.contains_resource::<FollowsHierarchy>()
}

fn form(mut world: DeferredWorld, context: HookContext) {
    let group = context.entity;
    world.commands().queue(move |world: &mut World| {
        if !has_any(world) {
            world.insert_resource(FollowsHierarchy);
            add_lasting(world, || Observer::new(on_attach));
            add_lasting(world, || Observer::new(on_detach));
        }
        watch(world, group, Role::Owner);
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

pub(super) fn group_above(world: &World, entity: Entity) -> Option<Entity> {
    let parent = |&entity: &Entity| world.get::<ChildOf>(entity).map(ChildOf::parent);
    let ancestors = std::iter::successors(parent(&entity), parent);
    ancestors
        .take(most_entities(world))
        .find(|&it| is_group(world, it))
}

/// Links the owners among `open` and their descendants, down to the next group.
fn relink(world: &mut World, mut open: Vec<Entity>, former: Option<Entity>) {
    for _ in 0..most_entities(world) {
        let Some(entity) = open.pop() else { return };
        link(world, entity, former);
        if !is_group(world, entity) {
            open.extend(children(world, entity));
        }
    }
}

/// Puts `entity` in its group, or else takes it out of the `former` one. The groups above are linked
/// too, since a scheduler may never have heard of them.
pub(crate) fn link(world: &mut World, mut entity: Entity, former: Option<Entity>) {
    if !has_any(world) {
        return;
    }
    if let (Some(former), None) = (former, group_above(world, entity)) {
        let [member, group] = [entity, former].map(Owner::from_entity);
        Call::Leave { member, group }.submit(&mut *world);
    }
    for _ in 0..most_entities(world) {
        let Some(above) = group_above(world, entity) else {
            return;
        };
        let [member, group] = [entity, above].map(Owner::from_entity);
        Call::Join { member, group }.submit(&mut *world);
        pace::catch_up(world, above);
        entity = above;
    }
}

/// Whether `parent` is a group, and `member` an entity that does not belong to it.
pub(crate) fn has_left(world: &World, member: Owner, parent: Owner) -> bool {
    let entities = member.entity().zip(parent.entity());
    entities
        .is_some_and(|(it, group)| is_group(world, group) && group_above(world, it) != Some(group))
}
