//! Taking a scheduler out of the world, so that both can be borrowed, and putting it back.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::channel;

use bevy_ecs::prelude::*;
use bevy_time::prelude::*;
use coroutine_core::engine::{self, Changes};
use coroutine_core::{Control, Owner, ResumePoint, Scheduler};

use super::faults::{self, Report};
use super::{settle, turn};
use crate::base::lane_id::{LaneId, NoScheduler};
use crate::base::owner::EntityOwnerExt;
use crate::base::{lock, running};
use crate::entities::pace::{self, CoroutinesPaused, ScaleWatcher};
use crate::entities::{owners, watch};
use crate::host::{Host, HostCell, Loan, Runner, Shared, Unsettled};
use crate::params::Cache;
use crate::waits::message::read_messages;

/// Adds a scheduler to the world, under the `name` that saves know it by.
pub(crate) fn install(
    world: &mut World,
    id: LaneId,
    name: String,
    mut scheduler: Scheduler<World>,
) {
    world.init_resource::<HostCell>();
    world.init_resource::<ScaleWatcher>();
    let (params, shared) = (Cache::new(world), Arc::<Shared>::default());
    let host = Host::of(world).expect("it was just added");
    let (names, (sender, faults)) = (host.names.clone(), channel());
    scheduler.on_fault(move |fault| _ = sender.send(fault));
    let (living, status) = (names.clone(), shared.clone());
    engine::set_remarks(&mut scheduler, move |scheduler, task| {
        let absences = task
            .awaited
            .iter()
            .filter_map(|owner| lock(&living).absence(owner.entity()?));
        (status
            .activity
            .standstill(scheduler, task)
            .into_iter()
            .chain(absences))
        .collect()
    });
    engine::set_owner_names(&mut scheduler, move |owner| {
        Some(lock(&names).label(owner.entity()?))
    });
    let place = host.all.len();
    turn::install(&mut scheduler, place, shared.clone());
    engine::set_part_hook(&mut scheduler, running::follow_part);
    let unsettled = Unsettled::default();
    host.add(
        name,
        Runner {
            id,
            place,
            scheduler,
            shared,
            faults,
            params,
            unsettled,
            changes: Changes::default(),
        },
    );
    if id == LaneId::Main {
        pace::adopt_earlier(world);
    }
}

/// Brings a scheduler that is lent up to date with the world, and resumes what is ready at `point`.
pub(crate) fn drain(runner: &mut Runner, point: ResumePoint, world: &mut World) {
    world.flush();
    runner.shared.activity.drain(point);
    let unborn = owners::adopt_newborn(world);
    settle::before_drain(runner, world, &unborn);
    read_messages(world);
    runner.apply_queued(world);
    // A script waits for its entity. The hold lasts for the drain, so that no snapshot has it.
    let mut held = unborn;
    let scheduler = &mut runner.scheduler;
    held.retain(|&entity| !scheduler.is_owner_paused(Owner::from_entity(entity)));
    (held.iter()).for_each(|&entity| scheduler.pause_owner(Owner::from_entity(entity)));
    let scripts = turn::enter(world, runner.place, &runner.shared);
    scheduler.drain(point, world);
    drop(scripts);
    held.retain(|&entity| world.get::<CoroutinesPaused>(entity).is_none());
    (held.iter()).for_each(|&entity| scheduler.unpause_owner(Owner::from_entity(entity)));
}

/// Lends a scheduler to the game, which may do anything with it.
pub(crate) fn lend_to_game<R>(
    world: &mut World,
    id: LaneId,
    work: impl FnOnce(&mut Scheduler<World>, &mut World) -> R,
) -> Result<R, NoScheduler> {
    // A snapshot must hold the messages that have arrived since the last drain.
    read_messages(world);
    watch::refresh_names(world);
    lend(world, id, Loan::Other, |runner, world| {
        let time = world
            .get_resource::<Time<Virtual>>()
            .filter(|_| id == LaneId::Main);
        (runner.shared.activity).set_time_paused(time.is_some_and(Time::is_paused));
        engine::note_owners(&mut runner.scheduler);
        let result = catch_unwind(AssertUnwindSafe(|| work(&mut runner.scheduler, world)));
        runner.changes = settle::after_loan(runner, world);
        result.unwrap_or_else(|payload| resume_unwind(payload))
    })
}

/// Runs `work` with a scheduler that is out of the world, and puts it back even after a panic.
pub(crate) fn lend<R>(
    world: &mut World,
    id: LaneId,
    loan: Loan,
    work: impl FnOnce(&mut Runner, &mut World) -> R,
) -> Result<R, NoScheduler> {
    let mut runner = Host::of(world).ok_or(id.missing())?.take(id, loan)?;
    let _game = running::enter(None);
    let refused = pace::apply_changed_scales(world).into_iter();
    let mut reports = Vec::from_iter(refused.map(|it| Report::new("CoroutineTimeScale", it)));
    runner.apply_queued(world);
    let speed = (id == LaneId::Main).then(|| take_speed(&mut runner.scheduler, world));

    runner.params.trade();
    // Bevy lets a game survive a system's panic.
    let result = catch_unwind(AssertUnwindSafe(|| work(&mut runner, world)));
    runner.params.trade();
    lock(&runner.shared.ended).clear();
    settle::sweep_params(&mut runner);

    // Only a change is written back, which leaves a speed that was set through the world alone.
    let wanted = runner.scheduler.time_scale();
    if speed.is_some_and(|speed| speed != wanted)
        && let Some(mut time) = world.get_resource_mut::<Time<Virtual>>()
    {
        time.set_relative_speed(wanted);
    }
    reports.extend(
        runner
            .faults
            .try_iter()
            .map(|fault| Report::of(fault, world)),
    );
    let waiting = Host::of(world).map(|host| (host.put_back(runner), host.take_put_off()));
    let (after_drain, when_idle) = waiting.unwrap_or_default();
    for work in after_drain {
        lend_to_game::<()>(world, id, work)?;
    }
    when_idle.into_iter().for_each(|work| work(world));
    faults::hand_over(reports, world);
    Ok(result.unwrap_or_else(|payload| resume_unwind(payload)))
}

/// The main scheduler's time scale is the speed of `Time<Virtual>`.
fn take_speed(scheduler: &mut Scheduler<World>, world: &World) -> f32 {
    let time = world.get_resource::<Time<Virtual>>();
    let speed = time.map_or(1.0, |time| time.relative_speed().min(f32::MAX));
    scheduler.set_time_scale(speed);
    speed
}
