//! From an image to a document.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::document::{
    Document, Goal, Handles, OwnerPace, Readings, SavedClocks, SavedCoroutine, SavedTime,
    SavedWait, Settings,
};
use super::envelope::VERSION;
use super::{Registry, SaveError};
use crate::base::clock::{Clock, Time, Unit};
use crate::base::id::{SavedHandle, Signal};
use crate::kernel::goal::{self, Awaited};
use crate::kernel::image::{Image, TaskImage};
use crate::script::pools::Pools;

pub(super) fn capture<'a, W: ?Sized + 'static>(
    image: &Image,
    pools: &Pools<W>,
    registry: &'a Registry<W>,
) -> Result<Document<'a>, SaveError> {
    let coroutine = |task, row| coroutine(image, task, row as u32, pools, registry);
    let mut running: Vec<_> = image.running.iter().enumerate().collect();
    running.sort_unstable_by_key(|(_, task)| task.order);
    let cancelled = image.cancelled.iter().zip(running.len()..);
    let owners = image.owners.iter().map(|image| OwnerPace {
        owner: image.owner,
        parent: image.parent,
        paused: image.rate.paused,
        time_scale: image.rate.scale,
    });
    Ok(Document {
        version: VERSION,
        settings: settings(&image.time),
        time: time(&image.time),
        handles: Handles {
            spawned: image.spawned,
            free_rows: Vec::new(),
        },
        owners: owners.collect(),
        running: running
            .into_iter()
            .map(|(row, task)| coroutine(task, row))
            .collect::<Result<_, _>>()?,
        cancelled: cancelled
            .map(|(task, row)| coroutine(task, row))
            .collect::<Result<_, _>>()?,
    })
}

fn settings(time: &Time) -> Settings {
    Settings {
        home: time.home,
        time_scale: time.scale,
        fixed_step: time.fixed_step,
        max_steps_per_frame: time.max_steps,
    }
}

fn time(time: &Time) -> SavedTime {
    SavedTime {
        frame: time.read(Clock::Frames),
        step: time.read(Clock::Steps),
        delta: time.delta,
        elapsed: time.read(Clock::FrameTime),
        unscaled_delta: time.real_delta,
        unscaled_elapsed: time.real_elapsed,
        step_delta: time.step_delta,
        step_elapsed: time.read(Clock::StepTime),
        carry: time.carry,
    }
}

fn coroutine<'a, W: ?Sized + 'static>(
    image: &Image,
    task: &TaskImage,
    row: u32,
    pools: &Pools<W>,
    registry: &'a Registry<W>,
) -> Result<SavedCoroutine<'a>, SaveError> {
    let (name, machine) = registry.write(&pools[task.machine.pool], task.machine.slot)?;
    let waits: Option<_> = (image.waits_of(task).iter())
        .map(|awaited| wait(image, awaited))
        .collect();
    let clocks = task.clocks.map(|clocks| SavedClocks {
        stopped: clocks.rate.paused,
        time_scale: clocks.rate.scale,
        own: Readings::of(clocks.own),
        since: Readings::of(clocks.since),
    });
    let serial = task.handle.serial;
    Ok(SavedCoroutine {
        name: name.into(),
        handle: SavedHandle { serial, row },
        parent: task.parent,
        fast_forward: task.switches.fast_forward,
        owner: task.owner,
        paused: task.switches.paused,
        clocks: clocks.map(Box::new),
        waits: waits.ok_or_else(|| SaveError::unsavable(Some(name), "it waits for a future"))?,
        state: machine,
    })
}

/// `None` for a future, whose waker would not outlive the process.
fn wait(image: &Image, awaited: &Awaited) -> Option<SavedWait> {
    let goal = match awaited.goal {
        goal::Goal::Drain => Goal::Drain,
        goal::Goal::Tick => Goal::Tick,
        goal::Goal::Poll => Goal::Condition,
        goal::Goal::Timer(Unit::Ticks) => Goal::Ticks(awaited.value),
        goal::Goal::Timer(Unit::Scaled) => Goal::Scaled(awaited.value),
        goal::Goal::Timer(Unit::Unscaled) => Goal::Unscaled(awaited.value),
        goal::Goal::Signal => Goal::Signal(Signal::new(awaited.value)),
        goal::Goal::Task => Goal::Coroutine(SavedHandle {
            serial: awaited.value,
            row: image
                .running
                .partition_point(|task| task.handle.serial < awaited.value) as u32,
        }),
        goal::Goal::Ended(ended) => Goal::Ended(ended),
        goal::Goal::Future => return None,
    };
    Some(SavedWait {
        at: awaited.point,
        goal,
        owes_tick: awaited.owes_tick,
    })
}
