//! Whether the contents of a save describe a state that a scheduler can be in.

use alloc::vec;
use alloc::vec::Vec;

use super::pieces::SavedTime;
use super::{Contents, Head, SavedCall};
use crate::base::clock::{LATEST, Time};
use crate::base::id::TaskHandle;
use crate::base::own_clocks::OwnClocks;
use crate::base::point::ResumePoint;
use crate::kernel::goal::Goal;
use crate::kernel::image::{Image, OwnerImage, TaskImage};
use crate::save::LoadError;
use crate::save::value::{short, spelt_length};

/// For frames, steps and spawns. No game gets near it, and none that starts from it overflows.
const MAX_COUNT: u64 = 5_000_000_000_000_000_000;

/// For coroutines and for waits, well within what the scheduler can index.
const MAX_ITEMS: usize = 1 << 28;

macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(LoadError::damaged(format_args!($($message)+)));
        }
    };
}

pub(super) use require;

/// A binary save writes a name once, and may use it for a byte. With all of them spelt out, its
/// text may be so many times its size, and this many bytes more.
const MAX_SWELLING: u64 = 64;
const SWELLING_ALLOWANCE: u64 = 1 << 20;

/// Whether names this long could take a save past that.
pub(in crate::save) fn may_swell(longest_name: usize) -> bool {
    longest_name as u64 > MAX_SWELLING
}

/// For contents that were read from `size` bytes.
pub(super) fn swelling(contents: &Contents<'_>, size: usize) -> Result<(), LoadError> {
    if !may_swell(contents.shapes.longest_name()) {
        return Ok(());
    }
    let (limit, mut length) = (MAX_SWELLING * size as u64 + SWELLING_ALLOWANCE, 0);
    for (nth, machine) in contents.machines.iter().enumerate() {
        let damaged = |error| LoadError::damaged(error).of(contents.name(nth));
        length += spelt_length(machine.state, &contents.shapes).map_err(damaged)?;
        require!(
            length <= limit,
            "with its names spelt out it would take over {MAX_SWELLING} times its size and 1 MiB"
        );
    }
    Ok(())
}

/// All that a scheduler itself can fail, but for the [clocks](check_clocks) of its tasks, and so all that
/// is asked before a save is written. `most` is the number of its tasks or of its waits.
pub(in crate::save) fn limits(head: &Head<'_>, most: usize) -> Result<(), LoadError> {
    require!(
        most <= MAX_ITEMS,
        "it has more than {MAX_ITEMS} coroutines or waits"
    );
    for name in &head.names {
        short(name).map_err(LoadError::damaged)?;
    }
    check_settings(&head.image.time)?;
    check_time(&head.image)
}

pub(in crate::save) fn all(contents: &Contents<'_>) -> Result<(), LoadError> {
    let image = &contents.head.image;
    limits(
        &contents.head,
        (image.running.len() + image.cancelled.len()).max(image.waits.len()),
    )?;
    check_additions(&contents.head)?;
    check_owners(&image.owners)?;
    let mut cancelled: Vec<_> = image.cancelled.iter().map(|task| task.handle).collect();
    cancelled.sort_unstable();
    let mut ranks = vec![false; image.running.len()];
    for (nth, task) in contents.head.tasks().enumerate() {
        let checked = check_issued(task, image).and_then(|()| match nth < image.running.len() {
            true => check_running(nth, image, &mut ranks),
            false => check_cancelled(task, image, &cancelled),
        });
        checked.map_err(|error| error.of(contents.name(nth)))?;
    }
    Ok(())
}

/// What format 3 has added.
fn check_additions(head: &Head<'_>) -> Result<(), LoadError> {
    let image = &head.image;
    let is_plain = |task: &TaskImage| !task.ignores_pause_all && task.bequest.is_none();
    require!(
        head.version >= 3
            || head.calls.is_empty()
                && image.pause_all == Default::default()
                && head.tasks().all(is_plain),
        "it has something that its format version lacks"
    );
    require!(
        (image.pause_all.missed.iter().zip(image.time.readings))
            .all(|(&missed, reading)| missed <= reading),
        "more time has passed under `pause_all` than in all"
    );
    head.calls.iter().try_for_each(|call| match *call {
        SavedCall::TimeScale(scale) | SavedCall::OwnerTimeScale(_, scale) => check_scale(scale),
        _ => Ok(()),
    })
}

fn check_scale(scale: f32) -> Result<(), LoadError> {
    require!(
        scale.is_finite() && scale.is_sign_positive(),
        "a time scale must be finite and not negative, but it is {scale}"
    );
    Ok(())
}

fn check_settings(time: &Time) -> Result<(), LoadError> {
    let (home, fixed_step) = (time.home, time.fixed_step);
    require!(
        matches!(home, ResumePoint::Update | ResumePoint::FixedStep),
        "`{home:?}` cannot be a scheduler's home point"
    );
    require!(
        (1..=LATEST).contains(&fixed_step),
        "`fixed_step` cannot be {fixed_step} nanoseconds"
    );
    check_scale(time.scale)
}

fn check_time(image: &Image) -> Result<(), LoadError> {
    let time = SavedTime::of(&image.time);
    // A part of a clock's reading cannot be more than the whole.
    let limits = [
        ("frame", time.frame, MAX_COUNT),
        ("step", time.step, MAX_COUNT),
        ("spawned", image.spawned, MAX_COUNT),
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

fn check_owners(owners: &[OwnerImage]) -> Result<(), LoadError> {
    for pair in owners.windows(2) {
        let id = pair[1].owner.id();
        require!(pair[0].owner < pair[1].owner, "owner {id} is repeated");
    }
    // Each owner is passed once, by the first walk towards a root that reaches it.
    let mut passed_by = vec![None; owners.len()];
    for (walk, owner) in owners.iter().enumerate() {
        check_scale(owner.rate.scale)?;
        require!(
            owner
                .primary_task
                .is_none_or(|lead| lead.get() <= MAX_COUNT),
            "the lead of owner {} is no handle",
            owner.owner.id()
        );
        let mut next = Some(walk);
        while let Some(nth) = next {
            if let Some(earlier) = passed_by[nth] {
                let id = owners[nth].owner.id();
                require!(earlier != walk, "owner {id} is its own ancestor");
                break;
            }
            passed_by[nth] = Some(walk);
            let find = |parent| owners.binary_search_by_key(&parent, |it| it.owner).ok();
            next = owners[nth].parent.and_then(find);
        }
    }
    Ok(())
}

fn is_running(handle: TaskHandle, among: &[TaskImage]) -> bool {
    (among.binary_search_by_key(&handle, |task| task.handle)).is_ok()
}

#[inline]
fn check_issued(task: &TaskImage, image: &Image) -> Result<(), LoadError> {
    let handle = task.handle;
    check_clocks(task, image)?;
    require!(
        (1..=image.spawned).contains(&handle.serial),
        "its handle {handle} was never issued"
    );
    Ok(())
}

#[inline]
fn check_running(nth: usize, image: &Image, ranks: &mut [bool]) -> Result<(), LoadError> {
    let (task, earlier) = (&image.running[nth], &image.running[..nth]);
    let handle = task.handle;
    require!(
        earlier.last().is_none_or(|last| last.handle < handle),
        "its handle {handle} is repeated"
    );
    let rank = ranks.get_mut(task.order as usize);
    require!(
        rank.is_some_and(|taken| !core::mem::replace(taken, true)),
        "its place in the order is not its own"
    );
    if let Some(parent) = task.parent {
        require!(
            is_running(parent, earlier),
            "its parent {parent} is not running, or was spawned after it"
        );
    }
    require!(!task.waits.is_empty(), "it waits for nothing");
    require!(
        task.bequest.is_none(),
        "it has a bequest, and is not cancelled"
    );
    for wait in image.waits_of(task) {
        let other = TaskHandle::lasting(wait.value);
        require!(
            wait.goal != Goal::Task || is_running(other, &image.running),
            "it waits for the handle {other}, which is not running"
        );
    }
    Ok(())
}

fn check_cancelled(task: &TaskImage, image: &Image, all: &[TaskHandle]) -> Result<(), LoadError> {
    let handle = task.handle;
    let next = all.get(all.partition_point(|&other| other < handle) + 1);
    require!(
        next != Some(&handle) && !is_running(handle, &image.running),
        "its handle {handle} is repeated"
    );
    require!(
        task.waits.is_empty() && !task.switches.paused && task.parent.is_none(),
        "it is cancelled, and so cannot wait, be paused or have a parent"
    );
    Ok(())
}

#[inline]
pub(in crate::save) fn check_clocks(task: &TaskImage, image: &Image) -> Result<(), LoadError> {
    (image.clocks_of(task)).map_or(Ok(()), |clocks| check_own_clocks(clocks, &image.time))
}

fn check_own_clocks(clocks: &OwnClocks, time: &Time) -> Result<(), LoadError> {
    // A time scale or fast-forward can take its own readings past the scheduler's.
    let furthest = [MAX_COUNT, MAX_COUNT, LATEST, LATEST, LATEST];
    let within = |readings: [u64; 5], limits| {
        readings
            .into_iter()
            .zip(limits)
            .all(|(it, limit)| it <= limit)
    };
    require!(
        within(clocks.since, time.readings) && within(clocks.own, furthest),
        "its clocks are ahead of the scheduler's"
    );
    check_scale(clocks.rate.scale)
}
