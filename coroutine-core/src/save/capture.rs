//! From a scheduler to a document.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::iter;

use super::document::{
    Document, Goal, Handles, OwnerPace, Readings, SavedClocks, SavedCoroutine, SavedTime,
    SavedWait, Settings,
};
use super::envelope::VERSION;
use super::{Registry, SaveError};
use crate::scheduler::pool::Pool;
use crate::state::State;
use crate::state::leaf::Until;
use crate::state::queue::Awaited;
use crate::state::storage::NONE;
use crate::state::task::Task;
use crate::time::{Clock, Time, Unit};
use crate::{Scheduler, Signal};

pub(super) fn capture<'a, W: ?Sized + 'static>(
    scheduler: &Scheduler<W>,
    registry: &'a Registry<W>,
) -> Result<Document<'a>, SaveError> {
    let mut state: &State = &scheduler.cx.state;
    let mut lasting;
    if state.transient > 0 {
        lasting = Box::new(State::new(state.time.home));
        lasting.copy_from(state);
        lasting.forget_transient(|_, _| {});
        state = &lasting;
    }
    let coroutine = |row, waits: &[Awaited]| {
        let pool = &*scheduler.pools[usize::from(state.tasks[row].pool)];
        coroutine(state, row, waits, pool, registry)
    };

    let live = state.live_rows().into_iter();
    let mut queued: Vec<_> = live.map(|row| (state.awaited(row), row)).collect();
    queued.sort_unstable_by_key(|((order, _), _)| *order);
    let running = queued
        .iter()
        .map(|((_, waits), row)| coroutine(*row, waits));
    let cancelled = state.cleanups.iter().map(|&row| coroutine(row, &[]));
    Ok(Document {
        version: VERSION,
        settings: settings(&state.time),
        time: time(&state.time),
        handles: handles(state),
        owners: owners(state),
        running: running.collect::<Result<_, _>>()?,
        cancelled: cancelled.collect::<Result<_, _>>()?,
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

fn handles(state: &State) -> Handles {
    let some = |row| (row != NONE).then_some(row);
    let next = |&row: &u32| some(state.tasks[row].position);
    Handles {
        spawned: state.spawned,
        free_rows: iter::successors(some(state.tasks.first_free), next).collect(),
    }
}

fn owners(state: &State) -> Vec<OwnerPace> {
    let mut owners: Vec<_> = (state.owners.map.iter())
        .filter(|(_, group)| group.paused || group.scale != 1.0)
        .map(|(&owner, group)| OwnerPace {
            owner,
            paused: group.paused,
            time_scale: group.scale,
        })
        .collect();
    owners.sort_unstable_by_key(|pace| pace.owner);
    owners
}

fn coroutine<'a, W: ?Sized + 'static>(
    state: &State,
    row: u32,
    waits: &[Awaited],
    pool: &dyn Pool<W>,
    registry: &'a Registry<W>,
) -> Result<SavedCoroutine<'a>, SaveError> {
    let task = state.tasks[row];
    let (name, machine) = registry.write(pool, task.slot)?;
    let waits: Option<_> = waits.iter().map(|awaited| wait(state, awaited)).collect();
    let clocks = state.own_clocks(row).map(|clocks| SavedClocks {
        stopped: clocks.paused,
        time_scale: clocks.scale,
        own: Readings::of(clocks.own),
        since: Readings::of(clocks.since),
    });
    Ok(SavedCoroutine {
        name: name.into(),
        handle: state.handle(row),
        owner: state.owner_of(row),
        paused: task.is(Task::LIVE) && task.is(Task::PAUSED),
        clocks: clocks.map(Box::new),
        waits: waits.ok_or_else(|| SaveError::unsavable(Some(name), "it waits for a future"))?,
        state: machine,
    })
}

/// `None` for a future, whose waker would not outlive the process.
fn wait(state: &State, awaited: &Awaited) -> Option<SavedWait> {
    let goal = match awaited.until {
        Until::Drain => Goal::Drain,
        Until::Tick => Goal::Tick,
        Until::Poll => Goal::Condition,
        Until::Timer(Unit::Ticks) => Goal::Ticks(awaited.value),
        Until::Timer(Unit::Scaled) => Goal::Scaled(awaited.value),
        Until::Timer(Unit::Unscaled) => Goal::Unscaled(awaited.value),
        Until::Signal => Goal::Signal(Signal::new(awaited.value)),
        Until::Task => Goal::Coroutine(state.handle(awaited.value as u32)),
        Until::Ended(ended) => Goal::Ended(ended),
        Until::Future => return None,
    };
    Some(SavedWait {
        at: awaited.point,
        goal,
        owes_tick: awaited.owes_tick,
    })
}
