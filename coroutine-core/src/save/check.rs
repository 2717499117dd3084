//! Whether a document describes a state that a scheduler can be in.

use alloc::vec::Vec;
use alloc::{format, vec};

use super::LoadError;
use super::document::{Document, Goal, OwnerPace, Readings, SavedClocks, SavedCoroutine};
use crate::base::clock::LATEST;
use crate::base::id::{SavedHandle, TaskHandle};
use crate::base::point::ResumePoint;

/// For frames, steps and spawns. No game gets near it, and none that starts from it overflows.
const MAX_COUNT: u64 = 5_000_000_000_000_000_000;

/// For rows and for waits, well within what the scheduler can index.
const MAX_ITEMS: usize = 1 << 28;

macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(LoadError::damaged(format!($($message)+)));
        }
    };
}

pub(super) fn check(document: &Document<'_>) -> Result<(), LoadError> {
    check_settings(document)?;
    check_time(document)?;
    let rows = check_handles(document)?;
    let owners = check_owners(document)?;
    let now = document.time.readings(document.settings.home);
    for coroutine in &document.running {
        check_waits(coroutine, &rows)
            .and_then(|()| check_pace(coroutine, &owners))
            .map_err(|error| error.of(&coroutine.name))?;
    }
    for coroutine in &document.cancelled {
        check_cancelled(coroutine).map_err(|error| error.of(&coroutine.name))?;
    }
    for coroutine in document.coroutines() {
        if let Some(clocks) = &coroutine.clocks {
            check_clocks(clocks, now).map_err(|error| error.of(&coroutine.name))?;
        }
    }
    Ok(())
}

fn check_scale(scale: f32) -> Result<(), LoadError> {
    require!(
        scale.is_finite() && scale.is_sign_positive(),
        "a time scale must be finite and not negative, but it is {scale}"
    );
    Ok(())
}

fn check_settings(Document { settings, .. }: &Document<'_>) -> Result<(), LoadError> {
    let (home, fixed_step) = (settings.home, settings.fixed_step);
    require!(
        matches!(home, ResumePoint::Update | ResumePoint::FixedStep),
        "`{home:?}` cannot be a scheduler's home point"
    );
    require!(
        (1..=LATEST).contains(&fixed_step),
        "`fixed_step` cannot be {fixed_step} nanoseconds"
    );
    check_scale(settings.time_scale)
}

fn check_time(Document { time, handles, .. }: &Document<'_>) -> Result<(), LoadError> {
    // A part of a clock's reading cannot be more than the whole.
    let limits = [
        ("frame", time.frame, MAX_COUNT),
        ("step", time.step, MAX_COUNT),
        ("spawned", handles.spawned, MAX_COUNT),
        ("elapsed", time.elapsed, LATEST),
        ("unscaled_elapsed", time.unscaled_elapsed, LATEST),
        ("step_elapsed", time.step_elapsed, LATEST),
        ("delta", time.delta, time.elapsed),
        ("unscaled_delta", time.unscaled_delta, time.unscaled_elapsed),
        ("step_delta", time.step_delta, time.step_elapsed),
        ("carry", time.carry, time.elapsed),
    ];
    for (name, value, limit) in limits {
        require!(
            value <= limit,
            "`{name}` is {value}, but can be at most {limit}"
        );
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Row {
    Unlisted,
    /// With this serial number.
    Running(u64),
    Other,
}

/// Every row is listed exactly once, so the table is no larger than the input.
fn check_handles(document: &Document<'_>) -> Result<Vec<Row>, LoadError> {
    let waits: usize = document.running.iter().map(|one| one.waits.len()).sum();
    require!(
        document.rows().max(waits) <= MAX_ITEMS,
        "it has more than {MAX_ITEMS} coroutines or waits"
    );
    let mut rows = vec![Row::Unlisted; document.rows()];
    let mut claim = |row: u32, claimant| match rows.get_mut(row as usize) {
        Some(place @ Row::Unlisted) => {
            *place = claimant;
            Ok(())
        }
        Some(_) => Err(LoadError::damaged(format!("two handles have row {row}"))),
        None => Err(LoadError::damaged(format!(
            "a handle has row {row}, but only {} rows are listed",
            document.rows()
        ))),
    };
    for (nth, coroutine) in document.coroutines().enumerate() {
        let SavedHandle { serial, row } = coroutine.handle;
        let claimant = match nth < document.running.len() {
            true => Row::Running(serial),
            false => Row::Other,
        };
        claim(row, claimant).map_err(|error| error.of(&coroutine.name))?;
    }
    for &row in &document.handles.free_rows {
        claim(row, Row::Other)?;
    }

    let mut by_serial: Vec<_> = document.coroutines().collect();
    by_serial.sort_unstable_by_key(|coroutine| coroutine.handle.serial);
    let mut previous = 0;
    for SavedCoroutine { name, handle, .. } in by_serial {
        check_serial((*handle).into(), previous, document.handles.spawned)
            .map_err(|error| error.of(name))?;
        previous = handle.serial;
    }
    Ok(rows)
}

fn check_serial(handle: TaskHandle, previous: u64, spawned: u64) -> Result<(), LoadError> {
    let serial = handle.serial;
    require!(
        (1..=spawned).contains(&serial),
        "its handle {handle} was never issued"
    );
    require!(serial != previous, "its handle {handle} is repeated");
    Ok(())
}

/// Returns them sorted.
fn check_owners<'a>(document: &'a Document<'_>) -> Result<Vec<&'a OwnerPace>, LoadError> {
    let mut owners: Vec<_> = document.owners.iter().collect();
    owners.sort_unstable_by_key(|pace| pace.owner);
    let mut previous = None;
    for pace in &owners {
        require!(
            previous != Some(pace.owner),
            "owner {} is repeated",
            pace.owner.id()
        );
        check_scale(pace.time_scale)?;
        previous = Some(pace.owner);
    }
    Ok(owners)
}

fn check_waits(coroutine: &SavedCoroutine<'_>, rows: &[Row]) -> Result<(), LoadError> {
    require!(!coroutine.waits.is_empty(), "it waits for nothing");
    for wait in &coroutine.waits {
        if let Goal::Coroutine(handle) = wait.goal {
            require!(
                rows.get(handle.row as usize) == Some(&Row::Running(handle.serial)),
                "it waits for the handle {}, which is not running",
                TaskHandle::from(handle)
            );
        }
    }
    Ok(())
}

fn check_cancelled(coroutine: &SavedCoroutine<'_>) -> Result<(), LoadError> {
    require!(
        coroutine.waits.is_empty() && !coroutine.paused,
        "it is cancelled, and so can neither wait nor be paused"
    );
    Ok(())
}

fn check_pace(coroutine: &SavedCoroutine<'_>, owners: &[&OwnerPace]) -> Result<(), LoadError> {
    // What a tree hands down is worked out again by the load.
    if coroutine.parent.is_some() || owners.iter().any(|pace| pace.parent.is_some()) {
        return Ok(());
    }
    let find = |owner| owners.binary_search_by_key(&owner, |pace| pace.owner).ok();
    let expected = match coroutine.owner.and_then(find).map(|nth| owners[nth]) {
        Some(owner) => (coroutine.paused || owner.paused, owner.time_scale),
        None => (coroutine.paused, 1.0),
    };
    let clocks = coroutine.clocks.as_ref();
    require!(
        clocks.map_or((false, 1.0), |clocks| (clocks.stopped, clocks.time_scale)) == expected,
        "its clocks disagree with its pause, or with its owner's pause or time scale"
    );
    Ok(())
}

fn check_clocks(clocks: &SavedClocks, now: Readings) -> Result<(), LoadError> {
    let (own, since) = (clocks.own, clocks.since);
    let within = |readings: Readings, limits: Readings| {
        let mut pairs = readings.by_clock().into_iter().zip(limits.by_clock());
        pairs.all(|(reading, limit)| reading <= limit)
    };
    // A fast-forward winds each of its own past the scheduler's.
    let furthest = Readings::of([MAX_COUNT, MAX_COUNT, LATEST, LATEST, LATEST]);
    require!(
        within(since, now) && within(own, furthest),
        "its clocks are ahead of the scheduler's"
    );
    check_scale(clocks.time_scale)
}
