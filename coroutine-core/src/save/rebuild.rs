//! From a document that has been checked to a new scheduler.

use alloc::vec::Vec;

use super::document::{Document, Goal, SavedCoroutine, SavedWait};
use super::{LoadError, LoadReport, OnStale, Registry, SkippedCoroutine};
use crate::state::State;
use crate::state::leaf::Until;
use crate::state::queue::Awaited;
use crate::state::task::Task;
use crate::time::{OwnClocks, Time, Unit};
use crate::{Ended, Scheduler};

pub(super) fn rebuild<W: ?Sized + 'static>(
    document: &Document<'_>,
    registry: &Registry<W>,
    on_stale: OnStale,
) -> Result<(Scheduler<W>, LoadReport), LoadError> {
    let mut scheduler = Scheduler::with_home(document.settings.home);
    let mut vacant = Task::new(0, 0, 0);
    vacant.set(Task::LIVE, false);
    scheduler.cx.state.tasks.items = alloc::vec![vacant; document.rows()];

    let mut skipped = Vec::new();
    for saved in document.coroutines() {
        match registry.read(&saved.name, &saved.state, &mut scheduler) {
            Ok((pool, slot)) => {
                let task = Task::new(saved.handle.serial, pool, slot);
                scheduler.cx.state.tasks[saved.handle.row] = task;
            }
            Err(error) if on_stale == OnStale::Skip => skipped.push(SkippedCoroutine {
                name: saved.name.as_ref().into(),
                handle: saved.handle,
                owner: saved.owner,
                error,
            }),
            Err(error) => return Err(error),
        }
    }
    skipped.sort_unstable_by_key(|coroutine| coroutine.handle);

    let state = &mut scheduler.cx.state;
    state.time = time(document);
    state.spawned = document.handles.spawned;
    let free_rows = document.handles.free_rows.iter().rev().copied();
    for row in free_rows.chain(skipped.iter().map(|coroutine| coroutine.handle.row)) {
        state.tasks.remove(row);
    }
    place_coroutines(state, document);
    let loaded = state.running;
    Ok((scheduler, LoadReport { loaded, skipped }))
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

/// Gives the coroutines that have a row their owners, clocks and waits.
fn place_coroutines(state: &mut State, document: &Document<'_>) {
    let kept = |saved: &&SavedCoroutine<'_>| state.find(saved.handle).is_some();
    let running: Vec<_> = document.running.iter().filter(kept).collect();
    let cancelled: Vec<_> = document.cancelled.iter().filter(kept).collect();

    for pace in &document.owners {
        state.set_owner_pace(pace.owner, |group| {
            (group.paused, group.scale) = (pace.paused, pace.time_scale);
        });
    }
    let mut in_spawn_order = running.clone();
    in_spawn_order.sort_unstable_by_key(|saved| saved.handle);
    for saved in in_spawn_order {
        state.tasks[saved.handle.row].set(Task::PAUSED, saved.paused);
        if let Some(owner) = saved.owner {
            state.join_owner(saved.handle.row, owner);
        }
        set_clocks(state, saved);
    }
    for saved in cancelled {
        state.tasks[saved.handle.row].set(Task::LIVE, false);
        state.extra(saved.handle.row).owner = saved.owner;
        set_clocks(state, saved);
        state.cleanups.push_back(saved.handle.row);
    }

    state.running = running.len();
    state.next_order = running.len() as u64;
    let mut waits = Vec::new();
    for (saved, order) in running.into_iter().zip(0..) {
        waits.clear();
        waits.extend(saved.waits.iter().map(|wait| awaited(state, wait)));
        state.rearm(saved.handle.row, order, &waits);
    }
}

fn set_clocks(state: &mut State, saved: &SavedCoroutine<'_>) {
    if let Some(clocks) = &saved.clocks {
        let clocks = OwnClocks {
            own: clocks.own.by_clock(),
            since: clocks.since.by_clock(),
            scale: clocks.time_scale,
            paused: clocks.stopped,
        };
        state.set_own_clocks(saved.handle.row, clocks);
    }
}

fn awaited(state: &State, wait: &SavedWait) -> Awaited {
    let (until, value) = match wait.goal {
        Goal::Drain => (Until::Drain, 0),
        Goal::Tick => (Until::Tick, 0),
        Goal::Condition => (Until::Poll, 0),
        Goal::Ticks(left) => (Until::Timer(Unit::Ticks), left),
        Goal::Scaled(left) => (Until::Timer(Unit::Scaled), left),
        Goal::Unscaled(left) => (Until::Timer(Unit::Unscaled), left),
        Goal::Signal(signal) => (Until::Signal, signal.id()),
        Goal::Coroutine(handle) => match state.find(handle) {
            Some(row) => (Until::Task, row.into()),
            // It has been skipped.
            None => (Until::Ended(Ended::Cancelled), 0),
        },
        Goal::Ended(ended) => (Until::Ended(ended), 0),
    };
    Awaited {
        point: wait.at,
        until,
        value,
        owes_tick: wait.owes_tick,
    }
}
