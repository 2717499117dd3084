//! Calls on the scheduler from the world: made at once, or queued while it is lent out.

use std::sync::{Mutex, PoisonError};

use bevy_ecs::prelude::*;
use coroutine_core::engine;
use coroutine_core::{Control, Coroutine, Cx, Owner, Scheduler, Signal, SpawnOptions, TaskOutput};

use crate::access::Runner;

/// Holds the scheduler. The mutex is never locked, and only makes it `Sync`.
#[derive(Resource)]
pub(crate) struct Host(Mutex<Place>);

struct Place {
    /// `None` while it is lent out.
    runner: Option<Box<Runner>>,
    queued: Vec<Queued>,
}

enum Queued {
    Call(Call),
    Spawn(SpawnOptions, Box<dyn Unspawned>),
}

/// Any call but a spawn.
#[derive(Clone, Copy)]
pub(crate) enum Call {
    Notify(Signal),
    Cancel(Owner),
    Remove(Owner),
    Pause(Owner),
    Unpause(Owner),
    /// The scale has been checked.
    Scale(Owner, f32),
}

trait Unspawned: Send {
    fn spawn(self: Box<Self>, options: SpawnOptions, scheduler: &mut Scheduler<World>);
    fn spawn_in_drain(self: Box<Self>, options: SpawnOptions, cx: &mut Cx<World>);
}

impl<C: Coroutine<World, Output: TaskOutput> + Send + 'static> Unspawned for C {
    fn spawn(self: Box<Self>, options: SpawnOptions, scheduler: &mut Scheduler<World>) {
        scheduler.spawn_with(options, *self);
    }

    fn spawn_in_drain(self: Box<Self>, options: SpawnOptions, cx: &mut Cx<World>) {
        engine::spawn_unrelated(cx, options, *self);
    }
}

impl Host {
    pub(crate) fn new(runner: Runner) -> Self {
        Self(Mutex::new(Place {
            runner: Some(Box::new(runner)),
            queued: Vec::new(),
        }))
    }

    fn place(&mut self) -> &mut Place {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn take(world: &mut World) -> Option<Box<Runner>> {
        world.get_resource_mut::<Self>()?.place().runner.take()
    }

    /// Also makes the calls that are still queued.
    pub(crate) fn put_back(world: &mut World, runner: Box<Runner>) {
        let Some(mut host) = world.get_resource_mut::<Self>() else {
            return;
        };
        let place = host.place();
        let scheduler = &mut place.runner.insert(runner).scheduler;
        for queued in place.queued.drain(..) {
            match queued {
                Queued::Call(call) => call.make(scheduler),
                Queued::Spawn(options, coroutine) => coroutine.spawn(options, scheduler),
            }
        }
    }

    pub(crate) fn spawn<C>(&mut self, options: SpawnOptions, coroutine: C)
    where
        C: Coroutine<World, Output: TaskOutput> + Send + 'static,
    {
        let Place { runner, queued } = self.place();
        match runner {
            Some(runner) => _ = runner.scheduler.spawn_with(options, coroutine),
            None => queued.push(Queued::Spawn(options, Box::new(coroutine))),
        }
    }
}

impl Call {
    fn make(self, control: &mut impl Control<World>) {
        match self {
            Self::Notify(signal) => _ = control.notify(signal),
            Self::Cancel(owner) => _ = control.cancel_owner(owner),
            Self::Remove(owner) => _ = control.remove_owner(owner),
            Self::Pause(owner) => control.pause_owner(owner),
            Self::Unpause(owner) => control.unpause_owner(owner),
            Self::Scale(owner, scale) => control.set_owner_time_scale(owner, scale),
        }
    }

    /// Without the plugin there are no coroutines for it to concern.
    pub(crate) fn submit(self, host: Option<Mut<Host>>) {
        let Some(mut host) = host else { return };
        let Place { runner, queued } = host.place();
        match runner {
            Some(runner) => self.make(&mut runner.scheduler),
            None => queued.push(Queued::Call(self)),
        }
    }
}

/// Makes the queued calls in the middle of a drain.
pub(crate) fn apply_queued(world: &mut World, cx: &mut Cx<World>) {
    let Some(mut host) = world.get_resource_mut::<Host>() else {
        return;
    };
    for queued in host.place().queued.drain(..) {
        match queued {
            Queued::Call(call) => call.make(cx),
            Queued::Spawn(options, coroutine) => coroutine.spawn_in_drain(options, cx),
        }
    }
}
