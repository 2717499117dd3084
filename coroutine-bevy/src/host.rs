//! The world's schedulers, and the calls on them: made at once, or queued while one is lent out.

use std::any::{TypeId, type_name};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use coroutine_core::engine;
use coroutine_core::{
    Control, Coroutine, Cx, Owner, Scheduler, Signal, SpawnOptions, TaskHandle, TaskOutput,
};

use crate::access::Runner;

/// Names a scheduler: the main one, or a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LaneId {
    Main,
    Lane(TypeId, &'static str),
}

/// Holds the schedulers. The mutex is never locked, and only makes them `Sync`.
#[derive(Resource, Default)]
pub(crate) struct Host(Mutex<Lanes>);

#[derive(Default)]
pub(crate) struct Lanes {
    all: Vec<Lane>,
    /// Those that are lent out, innermost last.
    lent: Vec<(usize, Loan)>,
}

/// What a scheduler has been taken out of the world for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loan {
    Drain,
    Other,
}

pub(crate) struct Lane {
    id: LaneId,
    /// `None` while it is lent out.
    runner: Option<Box<Runner>>,
    queued: Vec<Queued>,
    has_queued: HasQueued,
    pub(crate) after_drain: Vec<AfterDrain>,
    /// Whether it may have owners that nothing watches, or that are gone.
    pub(crate) has_strangers: bool,
}

/// Tells a scheduler's hooks of queued calls, which is much cheaper than finding the [`Host`].
#[derive(Clone, Default)]
pub(crate) struct HasQueued(Arc<AtomicBool>);

// Each side has the world to itself, which orders them.
impl HasQueued {
    pub(crate) fn get(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    fn set(&self, value: bool) {
        self.0.store(value, Ordering::Relaxed);
    }
}

pub(crate) type AfterDrain = Box<dyn FnOnce(&mut Scheduler<World>, &mut World) + Send>;

enum Queued {
    Call(Call),
    Work(Box<dyn FnOnce(&mut Access<'_>) + Send>),
}

/// A call that every scheduler gets, and that can be queued without an allocation.
#[derive(Clone, Copy)]
pub(crate) enum Call {
    Notify(Signal),
    Cancel(Owner),
    Remove(Owner),
    /// Ends the coroutine of its `Script`.
    EndScript(Owner),
    Pause(Owner),
    Unpause(Owner),
    /// The scale has been checked.
    Scale(Owner, f32),
    /// Only for a member that the scheduler knows, so that no lane's state depends on another's scripts.
    Join {
        member: Owner,
        group: Owner,
    },
    Leave {
        member: Owner,
        group: Owner,
    },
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

impl LaneId {
    pub(crate) fn of<L: SystemSet>() -> Self {
        Self::Lane(TypeId::of::<L>(), type_name::<L>())
    }

    /// Stops a call that would be lost, since the app has no such scheduler.
    #[track_caller]
    pub(crate) fn missing(self) -> ! {
        match self {
            Self::Main => panic!("add `CoroutinePlugin` to the app before spawning a coroutine"),
            Self::Lane(_, name) => panic!("add `LanePlugin::<{name}>` to the app before using it"),
        }
    }
}

impl Host {
    pub(crate) fn lanes(host: Option<Mut<'_, Self>>) -> Option<&mut Lanes> {
        let lanes = host?.into_inner().0.get_mut();
        Some(lanes.unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn of(world: &mut World) -> Option<&mut Lanes> {
        Self::lanes(world.get_resource_mut())
    }

    pub(crate) fn lane(world: &mut World, id: LaneId) -> Option<&mut Lane> {
        Self::of(world)?.get(id)
    }
}

impl Lanes {
    pub(crate) fn add(&mut self, id: LaneId, runner: Runner, has_queued: HasQueued) {
        self.all.push(Lane {
            id,
            runner: Some(Box::new(runner)),
            queued: Vec::new(),
            after_drain: Vec::new(),
            has_queued,
            has_strangers: false,
        });
    }

    pub(crate) fn get(&mut self, id: LaneId) -> Option<&mut Lane> {
        self.all.iter_mut().find(|lane| lane.id == id)
    }

    pub(crate) fn expect_strangers(&mut self) {
        (self.all.iter_mut()).for_each(|lane| lane.has_strangers = true);
    }

    /// The one that is being drained, or else the innermost that is lent out.
    pub(crate) fn present(&mut self) -> Option<&mut Lane> {
        let draining = self.lent.iter().rfind(|(_, loan)| *loan == Loan::Drain);
        self.all.get_mut(draining.or(self.lent.last())?.0)
    }

    pub(crate) fn take(&mut self, id: LaneId, loan: Loan) -> Option<Box<Runner>> {
        let index = self.all.iter().position(|lane| lane.id == id)?;
        let runner = self.all[index].runner.take()?;
        self.lent.push((index, loan));
        Some(runner)
    }

    /// Returns the latest that was taken, and makes the calls that are still queued for it.
    pub(crate) fn put_back(&mut self, mut runner: Box<Runner>) -> Option<&mut Lane> {
        let lane = self.all.get_mut(self.lent.pop()?.0)?;
        lane.apply_queued(Access::Outside(&mut runner.scheduler));
        lane.runner = Some(runner);
        Some(lane)
    }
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
        self.has_queued.set(true);
    }

    pub(crate) fn apply_queued(&mut self, mut access: Access<'_>) {
        self.has_queued.set(false);
        for queued in self.queued.drain(..) {
            match queued {
                Queued::Call(call) => call.make(access.control()),
                Queued::Work(work) => work(&mut access),
            }
        }
    }

    /// Drops the queued ends of the `Script`s that a restore or a load has just brought back.
    pub(crate) fn spare_scripts(&mut self, scheduler: &Scheduler<World>) {
        self.queued.retain(|queued| match *queued {
            Queued::Call(Call::EndScript(owner)) => engine::lead(scheduler, owner).is_none(),
            _ => true,
        });
    }
}

impl Call {
    fn make(self, control: &mut dyn Control<World>) {
        match self {
            Self::Notify(signal) => _ = control.notify(signal),
            Self::Cancel(owner) => _ = control.cancel_owner(owner),
            Self::Remove(owner) => _ = control.remove_owner(owner),
            Self::EndScript(owner) => {
                if let Some(handle) = engine::lead(control, owner) {
                    control.cancel(handle);
                    engine::set_lead(control, owner, None);
                }
            }
            Self::Pause(owner) => control.pause_owner(owner),
            Self::Unpause(owner) => control.unpause_owner(owner),
            Self::Scale(owner, scale) => control.set_owner_time_scale(owner, scale),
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

    /// Without a plugin there are no coroutines for it to concern.
    pub(crate) fn submit<'w>(self, world: impl Into<DeferredWorld<'w>>) {
        let mut world = world.into();
        let Some(lanes) = Host::lanes(world.get_resource_mut()) else {
            return;
        };
        for lane in &mut lanes.all {
            match &mut lane.runner {
                Some(runner) => self.make(&mut runner.scheduler),
                None => lane.queue(Queued::Call(self)),
            }
        }
    }
}
