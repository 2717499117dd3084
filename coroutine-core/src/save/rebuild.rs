//! From a document that has been checked to an image, and the machines that it names.

use alloc::vec::Vec;

use super::document::{Document, Goal, SavedCoroutine, SavedWait};
use super::{LoadError, OnStale, Registry, SkippedCoroutine};
use crate::base::clock::{Time, Unit};
use crate::base::id::MachineId;
use crate::base::own_clocks::{ClockRate, OwnClocks};
use crate::kernel::goal::{self, Awaited};
use crate::kernel::image::{Image, OwnerImage, Switches, TaskImage};
use crate::script::pools::Pools;

pub(super) fn rebuild<W: ?Sized + 'static>(
    document: &Document<'_>,
    registry: &Registry<W>,
    on_stale: OnStale,
    pools: &mut Pools<W>,
) -> Result<(Image, Vec<SkippedCoroutine>), LoadError> {
    let (mut image, mut skipped) = (Image::new(document.settings.home), Vec::new());
    (image.time, image.spawned) = (time(document), document.handles.spawned);
    image
        .owners
        .extend(document.owners.iter().map(|pace| OwnerImage {
            owner: pace.owner,
            parent: pace.parent,
            rate: ClockRate {
                paused: pace.paused,
                scale: pace.time_scale,
            },
        }));
    for (order, saved) in document.coroutines().enumerate() {
        match registry.read(&saved.name, &saved.state, pools) {
            Ok(machine) => {
                let task = task(saved, machine, order as u32, &mut image.waits);
                match order < document.running.len() {
                    true => image.running.push(task),
                    false => image.cancelled.push(task),
                }
            }
            Err(error) if on_stale == OnStale::Skip => skipped.push(SkippedCoroutine {
                name: saved.name.as_ref().into(),
                handle: saved.handle.into(),
                owner: saved.owner,
                error,
            }),
            Err(error) => return Err(error),
        }
    }
    image.running.sort_unstable_by_key(|task| task.handle);
    skipped.sort_unstable_by_key(|coroutine| coroutine.handle);
    Ok((image, skipped))
}

fn time(Document { settings, time, .. }: &Document<'_>) -> Time {
    Time {
        home: settings.home,
        readings: time.readings(settings.home).by_clock(),
        real_elapsed: time.unscaled_elapsed,
        real_delta: time.unscaled_delta,
        delta: time.delta,
        step_delta: time.step_delta,
        scale: settings.time_scale,
        fixed_step: settings.fixed_step,
        max_steps: settings.max_steps_per_frame,
        carry: time.carry,
    }
}

fn task(
    saved: &SavedCoroutine<'_>,
    machine: MachineId,
    order: u32,
    waits: &mut Vec<Awaited>,
) -> TaskImage {
    let start = waits.len();
    waits.extend(saved.waits.iter().map(awaited));
    TaskImage {
        handle: saved.handle.into(),
        machine,
        owner: saved.owner,
        parent: saved.parent,
        switches: Switches {
            paused: saved.paused,
            fast_forward: saved.fast_forward,
        },
        clocks: saved.clocks.as_ref().map(|clocks| OwnClocks {
            own: clocks.own.by_clock(),
            since: clocks.since.by_clock(),
            rate: ClockRate {
                paused: clocks.stopped,
                scale: clocks.time_scale,
            },
        }),
        order,
        waits: start..waits.len(),
    }
}

fn awaited(wait: &SavedWait) -> Awaited {
    let (goal, value) = match wait.goal {
        Goal::Drain => (goal::Goal::Drain, 0),
        Goal::Tick => (goal::Goal::Tick, 0),
        Goal::Condition => (goal::Goal::Poll, 0),
        Goal::Ticks(left) => (goal::Goal::Timer(Unit::Ticks), left),
        Goal::Scaled(left) => (goal::Goal::Timer(Unit::Scaled), left),
        Goal::Unscaled(left) => (goal::Goal::Timer(Unit::Unscaled), left),
        Goal::Signal(signal) => (goal::Goal::Signal, signal.id()),
        Goal::Coroutine(handle) => (goal::Goal::Task, handle.serial),
        Goal::Ended(ended) => (goal::Goal::Ended(ended), 0),
    };
    Awaited {
        point: wait.at,
        goal,
        value,
        owes_tick: wait.owes_tick,
    }
}
