//! The binary form of formats 2 and 3. Its bytes are in players' files, and may never change.

use alloc::vec::Vec;
use core::num::NonZeroU64;

use super::pieces::{SavedTime, Settings};
use super::{Contents, Head, SavedCall, SavedMachine, validate};
use crate::base::clock::{Time, Unit};
use crate::base::id::{Ended, MachineId, Owner, TaskHandle};
use crate::base::own_clocks::{ClockRate, OwnClocks};
use crate::base::point::ResumePoint;
use crate::kernel::goal::{Awaited, Goal};
use crate::kernel::image::{Bequest, Image, OwnerImage, Switches, TaskImage};
use crate::save::LoadError;
use crate::save::machine::Description;
use crate::save::value::{Items, Read, Shapes, Writer, decode, encode, malformed};

/// The flags of a coroutine.
const OWNER: u8 = 1;
const PARENT: u8 = 2;
const PAUSED: u8 = 4;
const FAST_FORWARD: u8 = 8;
const CLOCKS: u8 = 16;
/// It has another number of waits than one.
const COUNT: u8 = 32;
/// These two are from format 3 on.
const IGNORES_PAUSE_ALL: u8 = 64;
const BEQUEST: u8 = 128;

/// Added to the point of a bequest.
const DISOWNED: u8 = 4;

/// The flags of an owner.
const OWNER_PARENT: u8 = 1;
const OWNER_LEAD: u8 = 2;

const POINTS: [ResumePoint; 4] = [
    ResumePoint::Update,
    ResumePoint::LateUpdate,
    ResumePoint::FixedStep,
    ResumePoint::EndOfFrame,
];

/// A wait is a byte: its goal times 8, plus 4 if it owes a tick, plus its point.
const GOALS: [Goal; 12] = [
    Goal::Timer(Unit::Scaled),
    Goal::Timer(Unit::Unscaled),
    Goal::Timer(Unit::Ticks),
    Goal::Signal,
    Goal::Task,
    Goal::Tick,
    Goal::Poll,
    Goal::Drain,
    Goal::Ended(Ended::Completed),
    Goal::Ended(Ended::Cancelled),
    Goal::Ended(Ended::Failed),
    Goal::Ended(Ended::Unknown),
];

/// So many goals, from the first on, are followed by a number.
const GOALS_WITH_VALUES: u8 = 5;

/// The position among [`POINTS`].
#[inline]
fn point_code(point: ResumePoint) -> u8 {
    match point {
        ResumePoint::Update => 0,
        ResumePoint::LateUpdate => 1,
        ResumePoint::FixedStep => 2,
        ResumePoint::EndOfFrame => 3,
    }
}

/// The position among [`GOALS`].
#[inline]
fn goal_code(goal: Goal) -> u8 {
    match goal {
        Goal::Timer(Unit::Scaled) => 0,
        Goal::Timer(Unit::Unscaled) => 1,
        Goal::Timer(Unit::Ticks) => 2,
        Goal::Signal => 3,
        Goal::Task => 4,
        Goal::Tick => 5,
        Goal::Poll => 6,
        // A future has been refused before.
        Goal::Drain | Goal::Future => 7,
        Goal::Ended(Ended::Completed) => 8,
        Goal::Ended(Ended::Cancelled) => 9,
        Goal::Ended(Ended::Failed) => 10,
        Goal::Ended(Ended::Unknown) => 11,
    }
}

#[inline]
fn flag(holds: bool, flag: u8) -> u8 {
    if holds { flag } else { 0 }
}

/// The body of a save that was read from text, and so has no shapes.
pub(super) fn write(contents: &Contents<'_>) -> Vec<u8> {
    let mut out = Writer(alloc::vec![0, 0]);
    let (head, image) = (&contents.head, &contents.head.image);
    write_head(head, [image.running.len(), image.cancelled.len()], &mut out);
    let (mut writer, mut tasks) = (Tasks::new(head.version), head.tasks());
    for (nth, machine) in contents.machines.iter().enumerate() {
        writer.write(
            tasks.next().map(|task| (task, image)),
            nth < image.running.len(),
            machine.name,
            &mut out,
        );
        out.0.extend_from_slice(machine.state.bytes());
    }
    out.0
}

/// All that lies between the shapes and the first coroutine. `counts` are of the running and the cancelled.
pub(in crate::save) fn write_head(head: &Head<'_>, counts: [usize; 2], out: &mut Writer) {
    out.number(head.functions.len() as u64);
    for function in &head.functions {
        [&function.key, function.outline, &function.waits]
            .into_iter()
            .for_each(|it| out.text(it));
        if head.version >= 3 {
            [
                &function.path,
                &function.constants,
                &function.instructions,
                &function.nests,
            ]
            .into_iter()
            .for_each(|it| out.text(it));
            out.number(function.sources.len() as u64);
            (function
                .sources
                .iter()
                .flat_map(|&(name, source)| [name, source]))
            .for_each(|it| out.text(it));
        }
    }
    write_scheduler(head, out);
    counts
        .into_iter()
        .for_each(|count| out.number(count as u64));
}

/// The part of that which does not describe the code.
fn write_scheduler(head: &Head<'_>, out: &mut Writer) {
    let image = &head.image;
    out.number(head.names.len() as u64);
    head.names.iter().for_each(|name| out.text(name));
    write_time(&image.time, out);
    out.number(image.spawned);
    if head.version >= 3 {
        out.0.push(image.pause_all.is_on.into());
        image
            .pause_all
            .missed
            .iter()
            .for_each(|&reading| out.number(reading));
        out.number(head.calls.len() as u64);
        out.0.extend(
            head.calls
                .iter()
                .flat_map(|call| encode(call).expect("it is plain data")),
        );
    }
    out.number(image.owners.len() as u64);
    for owner in &image.owners {
        out.number(owner.owner.id());
        write_rate(owner.rate, out);
        (out.0).push(
            flag(owner.parent.is_some(), OWNER_PARENT)
                | flag(owner.primary_task.is_some(), OWNER_LEAD),
        );
        owner.parent.inspect(|parent| out.number(parent.id()));
        owner.primary_task.inspect(|lead| out.number(lead.get()));
    }
}

/// Writes the running tasks, the cancelled ones, and then the queued spawns. Its state must follow each.
pub(in crate::save) struct Tasks {
    version: u64,
    /// The serial number of the last running one.
    previous: u64,
}

impl Tasks {
    pub(in crate::save) fn new(version: u64) -> Self {
        Self {
            version,
            previous: 0,
        }
    }

    /// A queued spawn has no task.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(in crate::save) fn write(
        &mut self,
        task: Option<(&TaskImage, &Image)>,
        is_running: bool,
        name: usize,
        out: &mut Writer,
    ) {
        let running = task.map(|it| it.0).filter(|_| is_running);
        let step = running.map(|task| task.handle.serial.wrapping_sub(self.previous));
        let is_next = self.version >= 3 && step == Some(1);
        out.number(((name as u64) << u8::from(self.version >= 3)) + u64::from(is_next));
        let Some((task, image)) = task else { return };
        if !is_next {
            out.number(step.unwrap_or(task.handle.serial));
        }
        if running.is_some() {
            out.number(task.order.into());
            self.previous = task.handle.serial;
        }
        write_task(task, image, out);
    }
}

/// The index of a coroutine's name, and whether its serial number is the next, and so is left out.
#[inline]
fn read_name(version: u64, from: &mut Items<'_>) -> Read<(usize, bool)> {
    let number: usize = from.number()?;
    Ok(if version >= 3 {
        (number >> 1, number & 1 == 1)
    } else {
        (number, false)
    })
}

fn write_time(time: &Time, out: &mut Writer) {
    out.0.push(point_code(time.home));
    out.0.extend(time.scale.to_le_bytes());
    let it = SavedTime::of(time);
    let settings = [time.fixed_step, time.max_steps.into(), it.frame, it.step];
    let frames = [it.delta, it.elapsed, it.unscaled_delta, it.unscaled_elapsed];
    let steps = [it.step_delta, it.step_elapsed, it.carry];
    for number in settings.into_iter().chain(frames).chain(steps) {
        out.number(number);
    }
}

fn write_rate(rate: ClockRate, out: &mut Writer) {
    out.0.push(rate.paused.into());
    out.0.extend(rate.scale.to_le_bytes());
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn write_task(task: &TaskImage, image: &Image, out: &mut Writer) {
    let waits = image.waits_of(task);
    out.0.push(
        flag(task.owner.is_some(), OWNER)
            | flag(task.parent.is_some(), PARENT)
            | flag(task.switches.paused, PAUSED)
            | flag(task.switches.fast_forward, FAST_FORWARD)
            | flag(task.clocks.is_some(), CLOCKS)
            | flag(waits.len() != 1, COUNT)
            | flag(task.ignores_pause_all, IGNORES_PAUSE_ALL)
            | flag(task.bequest.is_some(), BEQUEST),
    );
    task.owner.inspect(|owner| out.number(owner.id()));
    task.parent.inspect(|parent| out.number(parent.serial));
    if let Some(clocks) = image.clocks_of(task) {
        write_rate(clocks.rate, out);
        (clocks.own.iter().chain(&clocks.since)).for_each(|&reading| out.number(reading));
    }
    if let Some(bequest) = task.bequest {
        out.0
            .push(point_code(bequest.point) | flag(bequest.is_disowned, DISOWNED));
    }
    if waits.len() != 1 {
        out.number(waits.len() as u64);
    }
    for wait in waits {
        let goal = goal_code(wait.goal);
        (out.0).push(goal << 3 | flag(wait.owes_tick, 4) | point_code(wait.point));
        if goal < GOALS_WITH_VALUES {
            out.number(wait.value);
        }
    }
}

pub(in crate::save) fn read(version: u64, body: &[u8]) -> Result<Contents<'_>, LoadError> {
    let contents = Body::read(version, body)
        .and_then(Body::contents)
        .map_err(LoadError::damaged)?;
    validate::swelling(&contents, body.len())?;
    Ok(contents)
}

fn read_function<'a>(version: u64, from: &mut Items<'a>) -> Read<Description<'a>> {
    let mut function = Description {
        key: from.text()?.into(),
        outline: from.text()?,
        waits: from.text()?.into(),
        ..Description::default()
    };
    if version >= 3 {
        for text in [
            &mut function.path,
            &mut function.constants,
            &mut function.instructions,
            &mut function.nests,
        ] {
            *text = from.text()?.into();
        }
        function.sources = from.list(|from| Ok((from.text()?, from.text()?)))?;
    }
    match function.sources.is_sorted_by(|a, b| a.0 < b.0) {
        true => Ok(function),
        false => Err(malformed("the sources of a function are out of order")),
    }
}

/// A save that has been read up to its coroutines.
pub(super) struct Body<'a> {
    pub(super) shapes: Shapes<'a>,
    pub(super) head: Head<'a>,
    /// The bytes of the head that do not describe the code.
    pub(super) scheduler: &'a [u8],
    /// How many are running, are cancelled, and are queued spawns.
    counts: [usize; 3],
    pub(super) coroutines: Items<'a>,
}

impl<'a> Body<'a> {
    pub(super) fn read(version: u64, bytes: &'a [u8]) -> Read<Self> {
        let from = &mut Items(bytes);
        let shapes = Shapes::read(from)?;
        let functions = from.list(|from| read_function(version, from))?;
        if !functions.is_sorted_by(|a, b| a.key < b.key) {
            return Err(malformed("the functions are out of order"));
        }
        let (scheduler, names) = (from.0, from.list(Items::name)?);
        let time = read_time(from)?;
        let mut image = Image::new(time.home);
        (image.time, image.spawned) = (time, from.number()?);
        let mut calls = Vec::new();
        if version >= 3 {
            image.pause_all.is_on = read_flag(from)?;
            for reading in &mut image.pause_all.missed {
                *reading = from.number()?;
            }
            calls = from.list(|from| decode::<SavedCall>(from.value()?))?;
        }
        image.owners = from.list(read_owner)?;
        let (running, cancelled): (usize, usize) = (from.number()?, from.number()?);
        // A coroutine takes five bytes or more, so a count cannot reserve much more than the input.
        if running.saturating_add(cancelled) > from.0.len() / 5 {
            return Err(malformed("the coroutines are cut short"));
        }
        Ok(Self {
            shapes,
            scheduler: &scheduler[..scheduler.len() - from.0.len()],
            counts: [
                running,
                cancelled,
                calls.iter().filter(|it| it.is_spawn()).count(),
            ],
            head: Head {
                version,
                image,
                calls,
                names,
                functions,
            },
            coroutines: *from,
        })
    }

    pub(super) fn count(&self) -> usize {
        self.counts.iter().sum()
    }

    fn contents(self) -> Read<Contents<'a>> {
        let (count, [running, cancelled, _]) = (self.count(), self.counts);
        let Self {
            shapes,
            mut head,
            coroutines: mut from,
            ..
        } = self;
        let (image, mut machines) = (&mut head.image, Vec::with_capacity(count));
        image.running.reserve(running);
        image.waits.reserve(running + running / 4);
        let mut previous = 0_u64;
        for nth in 0..count {
            let (name, is_next) = read_name(head.version, &mut from)?;
            if name >= head.names.len() || is_next && nth >= running {
                return Err(malformed("a name is not listed"));
            }
            if nth < running {
                previous = previous.saturating_add(if is_next { 1 } else { from.number()? });
                let task = read_task(previous, from.number()?, &mut from, image)?;
                image.running.push(task);
            } else if nth < running + cancelled {
                let task = read_task(from.number()?, 0, &mut from, image)?;
                image.cancelled.push(task);
            }
            machines.push(SavedMachine {
                name,
                state: from.value()?,
            });
        }
        from.end()?;
        Ok(Contents {
            head,
            machines,
            shapes,
        })
    }

    /// Passes over all that the coroutine at `nth` has before its state, and gives those bytes.
    #[inline]
    pub(super) fn skip_to_state(&self, nth: usize, from: &mut Items<'a>) -> Read<&'a [u8]> {
        let (before, [running, cancelled, _]) = (from.0, self.counts);
        let is_task = nth < running + cancelled;
        let (_, is_next) = read_name(self.head.version, from)?;
        from.skip_numbers(usize::from(is_task && !is_next) + usize::from(nth < running))?;
        if is_task {
            let [flags] = from.array()?;
            let has = |flag: u8| flags & flag != 0;
            from.skip_numbers(usize::from(has(OWNER)) + usize::from(has(PARENT)))?;
            has(CLOCKS).then(|| read_clocks(from)).transpose()?;
            from.take(has(BEQUEST).into())?;
            for _ in 0..if has(COUNT) { from.number()? } else { 1_u64 } {
                let [wait] = from.array()?;
                from.skip_numbers((wait >> 3 < GOALS_WITH_VALUES).into())?;
            }
        }
        Ok(&before[..before.len() - from.0.len()])
    }
}

fn read_time(from: &mut Items<'_>) -> Read<Time> {
    let home = POINTS.get(from.number::<usize>()?);
    let settings = Settings {
        home: *home.ok_or_else(|| malformed("a point is of no known kind"))?,
        time_scale: f32::from_le_bytes(from.array()?),
        fixed_step: from.number()?,
        max_steps_per_frame: from.number()?,
    };
    let time = SavedTime {
        frame: from.number()?,
        step: from.number()?,
        delta: from.number()?,
        elapsed: from.number()?,
        unscaled_delta: from.number()?,
        unscaled_elapsed: from.number()?,
        step_delta: from.number()?,
        step_elapsed: from.number()?,
        carry: from.number()?,
    };
    Ok(time.time(&settings))
}

fn read_flag(from: &mut Items<'_>) -> Read<bool> {
    match from.array()? {
        [flag @ (0 | 1)] => Ok(flag == 1),
        _ => Err(malformed("a flag is neither set nor clear")),
    }
}

fn read_rate(from: &mut Items<'_>) -> Read<ClockRate> {
    Ok(ClockRate {
        paused: read_flag(from)?,
        scale: f32::from_le_bytes(from.array()?),
    })
}

fn read_owner(from: &mut Items<'_>) -> Read<OwnerImage> {
    let (owner, rate) = (Owner::new(from.number()?), read_rate(from)?);
    let [flags @ ..4] = from.array()? else {
        return Err(malformed("an owner has an unknown flag"));
    };
    let mut number_if = |flag| (flags & flag != 0).then(|| from.number()).transpose();
    Ok(OwnerImage {
        owner,
        rate,
        parent: number_if(OWNER_PARENT)?.map(Owner::new),
        primary_task: number_if(OWNER_LEAD)?.and_then(NonZeroU64::new),
    })
}

fn read_clocks(from: &mut Items<'_>) -> Read<OwnClocks> {
    let mut clocks = OwnClocks::IN_STEP;
    clocks.rate = read_rate(from)?;
    for reading in clocks.own.iter_mut().chain(&mut clocks.since) {
        *reading = from.number()?;
    }
    Ok(clocks)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn read_task(serial: u64, order: u32, from: &mut Items<'_>, image: &mut Image) -> Read<TaskImage> {
    let [flags] = from.array()?;
    let has = |flag: u8| flags & flag != 0;
    let owner = has(OWNER).then(|| from.number()).transpose()?;
    let parent = has(PARENT).then(|| from.number()).transpose()?;
    let clocks = match has(CLOCKS) {
        true => Some(image.add_clocks(read_clocks(from)?)),
        false => None,
    };
    let bequest = match has(BEQUEST).then(|| from.array()).transpose()? {
        None => None,
        Some([byte @ ..8]) => Some(Bequest {
            point: POINTS[usize::from(byte & 3)],
            is_disowned: byte & DISOWNED != 0,
        }),
        Some(_) => return Err(malformed("a bequest has an unknown flag")),
    };
    let (start, waits) = (image.waits.len(), &mut image.waits);
    for _ in 0..if has(COUNT) { from.number()? } else { 1_u64 } {
        let [byte] = from.array()?;
        let goal = GOALS.get(usize::from(byte >> 3));
        let has_value = byte >> 3 < GOALS_WITH_VALUES;
        waits.push(Awaited {
            point: POINTS[usize::from(byte & 3)],
            goal: *goal.ok_or_else(|| malformed("a wait is of no known kind"))?,
            value: if has_value { from.number()? } else { 0 },
            owes_tick: byte & 4 != 0,
        });
    }
    Ok(TaskImage {
        handle: TaskHandle::lasting(serial),
        machine: MachineId::NONE,
        owner: owner.map(Owner::new),
        parent: parent.map(TaskHandle::lasting),
        switches: Switches {
            paused: has(PAUSED),
            fast_forward: has(FAST_FORWARD),
        },
        clocks,
        order,
        waits: start..waits.len(),
        ignores_pause_all: has(IGNORES_PAUSE_ALL),
        bequest,
        stamp: 0,
    })
}
