//! Calls on a scheduler through the world: made at once, or queued while it is lent out.

use std::sync::atomic::Ordering;

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use coroutine_core::engine;
use coroutine_core::{
    Control, Coroutine, Cx, Owner, Scheduler, Signal, SpawnOptions, TaskHandle, TaskOutput,
};

use super::{Host, Lane, Runner};
use crate::base::lane_id::LaneId;
use crate::base::owner::EntityOwnerExt;
use crate::base::running;

pub(super) enum Queued {
    Call(Call, Reach),
    Work(Box<dyn FnOnce(&mut Access<'_>) + Send>),
}

/// A call that goes to every scheduler, and that can be queued without an allocation.
#[derive(Clone, Copy)]
pub(crate) enum Call {
    Notify(Signal),
    /// Has the listeners that doze on this token polled.
    Wake(u64),
    Cancel(TaskHandle),
    CancelOwner(Owner),
    /// The entity has been despawned.
    Remove(Entity),
    /// Ends the coroutine of its `Script`.
    EndScript(Owner),
    /// A component has changed.
    Pace(Entity, Pace),
    /// Tells a lane of a component that the entity had before the lane knew it.
    CatchUp(Entity, Pace),
    /// Puts an owner in a group, if the scheduler knows that owner. So no lane's state depends on
    /// another lane's scripts.
    Join {
        member: Owner,
        group: Owner,
    },
    Leave {
        member: Owner,
        group: Owner,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum Pace {
    Paused(bool),
    /// The scale is finite and not negative.
    Scale(f32),
}

/// Which pauses and scales a scheduler takes in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// The main scheduler takes all.
    Main,
    /// A lane takes all that its own scripts set.
    OwnLane,
    /// From elsewhere, a lane takes only those of its owners, so that a local pause is no part of its checksum.
    OtherLane,
}

/// A scheduler, from outside a drain or from inside one.
pub(crate) enum Access<'a> {
    Outside(&'a mut Scheduler<World>),
    Inside(&'a mut Cx<World>),
}

impl Access<'_> {
    pub(crate) fn control(&mut self) -> &mut dyn Control<World> {
        match self {
            Self::Outside(scheduler) => *scheduler,
            Self::Inside(cx) => *cx,
        }
    }

    pub(crate) fn spawn<C>(&mut self, options: SpawnOptions, coroutine: C) -> TaskHandle
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        match self {
            Self::Outside(scheduler) => scheduler.spawn_with(options, coroutine),
            Self::Inside(cx) => engine::spawn_unrelated(cx, options, coroutine),
        }
    }
}

/// The scheduler that a spawn goes to: the one that it names, or else that of the running script.
///
/// # Panics
///
/// If the app has no such scheduler, since the coroutine would be lost.
#[track_caller]
pub(crate) fn lane_for_spawn<'a>(
    world: &'a mut DeferredWorld<'_>,
    named: Option<LaneId>,
) -> &'a mut Lane {
    let own = running::lane(world).filter(|_| named.is_none());
    let id = named.unwrap_or(LaneId::Main);
    let lane = Host::in_cell(world.get_resource_mut()).and_then(|host| match own {
        Some(place) => host.all.get_mut(place),
        None => host.get(id),
    });
    let Some(lane) = lane else {
        panic!("{}", id.missing());
    };
    lane
}

/// The token that is woken when `entity` is despawned.
pub(crate) fn despawn_token(entity: Entity) -> u64 {
    entity.to_bits()
}

impl Lane {
    /// Does `work` now, or as soon as the scheduler can be reached.
    pub(crate) fn submit(&mut self, work: impl FnOnce(&mut Access<'_>) + Send + 'static) {
        match &mut self.runner {
            Some(runner) => work(&mut Access::Outside(&mut runner.scheduler)),
            None => self.queue(Queued::Work(Box::new(work))),
        }
    }

    fn queue(&mut self, queued: Queued) {
        self.queued.push(queued);
        self.shared.has_queued.store(true, Ordering::Relaxed);
        running::set_made_calls(true);
    }

    pub(crate) fn apply_queued(&mut self, mut access: Access<'_>) {
        self.shared.has_queued.store(false, Ordering::Relaxed);
        for queued in self.queued.drain(..) {
            match queued {
                Queued::Call(call, reach) => call.make(access.control(), reach, &mut self.paced),
                Queued::Work(work) => work(&mut access),
            }
        }
    }

    /// Drops the queued ends of the `Script`s that a restore or a load has just brought back.
    pub(crate) fn spare_scripts(&mut self, scheduler: &Scheduler<World>) {
        self.queued.retain(|queued| match *queued {
            Queued::Call(Call::EndScript(owner), _) => {
                engine::primary_task(scheduler, owner).is_none()
            }
            _ => true,
        });
    }
}

impl Runner {
    /// Makes the calls that have been queued while it has been lent.
    pub(crate) fn apply_queued(&mut self, world: &mut World) {
        if self.shared.has_queued.load(Ordering::Relaxed)
            && let Some(lane) = Host::lane(world, self.id)
        {
            lane.apply_queued(Access::Outside(&mut self.scheduler));
        }
    }
}

impl Call {
    /// Makes the call on each scheduler, or queues it. Without the plugin it does nothing.
    pub(crate) fn submit<'w>(self, world: impl Into<DeferredWorld<'w>>) {
        let mut world = world.into();
        let caller = running::lane(&world);
        let Some(host) = Host::in_cell(world.get_resource_mut()) else {
            return;
        };
        let ambiguous = caller.filter(|&place| host.all[place].has_main_range);
        for (place, lane) in host.all.iter_mut().enumerate() {
            // After an older save, two lanes may issue the same handles. The caller's own is meant.
            if matches!(self, Self::Cancel(_))
                && ambiguous.map_or(lane.has_main_range, |caller| caller != place)
            {
                continue;
            }
            let reach = match lane.id {
                LaneId::Main => Reach::Main,
                _ if caller == Some(place) => Reach::OwnLane,
                _ => Reach::OtherLane,
            };
            match &mut lane.runner {
                Some(runner) => self.make(&mut runner.scheduler, reach, &mut lane.paced),
                None => lane.queue(Queued::Call(self, reach)),
            }
        }
    }

    fn make(self, control: &mut dyn Control<World>, reach: Reach, paced: &mut EntityHashSet) {
        match self {
            Self::Notify(signal) => _ = control.notify(signal),
            Self::Wake(token) => engine::wake(control, token),
            Self::Cancel(handle) => _ = control.cancel(handle),
            Self::CancelOwner(owner) => _ = control.cancel_owner(owner),
            Self::Remove(entity) => {
                control.remove_owner(Owner::from_entity(entity));
                engine::wake(control, despawn_token(entity));
                paced.remove(&entity);
            }
            Self::EndScript(owner) => {
                if let Some(handle) = engine::primary_task(control, owner) {
                    control.cancel(handle);
                    engine::set_primary_task(control, owner, None);
                }
            }
            Self::Pace(entity, pace) if reach == Reach::Main => pace.apply(control, entity),
            Self::Pace(entity, pace) if reach == Reach::OwnLane => {
                pace.apply_in_lane(control, entity, paced);
            }
            Self::Pace(entity, pace) | Self::CatchUp(entity, pace) => {
                if reach != Reach::Main && engine::knows_owner(control, Owner::from_entity(entity))
                {
                    pace.apply_in_lane(control, entity, paced);
                }
            }
            Self::Join { member, group } => {
                // The game may have linked the two the other way round.
                let mut above = std::iter::successors(Some(group), |&it| control.owner_parent(it));
                if engine::knows_owner(control, member)
                    && control.owner_parent(member) != Some(group)
                    && !above.any(|it| it == member)
                {
                    control.set_owner_parent(member, Some(group));
                }
            }
            Self::Leave { member, group } => {
                if control.owner_parent(member) == Some(group) {
                    control.set_owner_parent(member, None);
                }
            }
        }
    }
}

impl Pace {
    fn apply(self, control: &mut dyn Control<World>, entity: Entity) {
        let owner = Owner::from_entity(entity);
        match self {
            Self::Paused(true) => control.pause_owner(owner),
            Self::Paused(false) => control.unpause_owner(owner),
            Self::Scale(scale) => control.set_owner_time_scale(owner, scale),
        }
    }

    fn apply_in_lane(
        self,
        lane: &mut dyn Control<World>,
        entity: Entity,
        paced: &mut EntityHashSet,
    ) {
        self.apply(lane, entity);
        let owner = Owner::from_entity(entity);
        match lane.is_owner_paused(owner) || lane.owner_time_scale(owner) != 1.0 {
            true => paced.insert(entity),
            false => paced.remove(&entity),
        };
    }
}
