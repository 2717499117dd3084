//! From contents that have been validated to an image, and the machines that it names.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::Cell;

use super::format::{Contents, Head, SavedCall, SavedMachine};
use super::machine::{Load, Reader, Resumed, Scope};
use super::value::spelt_length;
use super::{LoadError, LoadErrorKind, LoadReport, OnStale, Registry, SkippedCoroutine, Stale};
use crate::base::id::{MachineId, Owner, TaskHandle};
use crate::base::options::SpawnOptions;
use crate::kernel::goal::{Awaited, Goal};
use crate::kernel::image::Image;
use crate::scheduler::calls::Call;
use crate::script::pool::Pool;
use crate::script::pools::Pools;

/// What a scheduler becomes.
pub(super) struct Rebuilt<W: ?Sized> {
    pub(super) image: Image,
    pub(super) pools: Pools<W>,
    pub(super) calls: Vec<Call<W>>,
    pub(super) report: LoadReport,
}

pub(super) fn rebuild<W: ?Sized + 'static>(
    contents: Contents<'_>,
    registry: &Registry<W>,
    on_stale: OnStale,
) -> Result<Rebuilt<W>, LoadError> {
    let rules = contents.head.rules();
    let Head {
        mut image,
        calls,
        names,
        functions,
        ..
    } = contents.head;
    let mut load = Load::new(rules, &contents.shapes, &functions);
    (load.scripts, load.moves) = (registry.scripts(), registry.moves());
    load.accepts = on_stale == OnStale::Accept;
    let saved = Saved {
        names: &names,
        machines: &contents.machines,
        load: &load,
        registry,
    };
    // All are read first, so that damage is found before the game is asked about any.
    let mut pools = Pools::new();
    let unfit = saved.read(&mut image, &mut pools)?;
    let calls = saved.read_calls(&calls, image.running.len() + image.cancelled.len())?;
    let mut report = saved.settle(unfit, on_stale, &mut image, &mut pools)?;
    let calls = saved.settle_calls(calls, on_stale, &mut report)?;
    Ok(Rebuilt {
        image,
        pools,
        calls,
        report,
    })
}

struct Saved<'a, W: ?Sized> {
    names: &'a [&'a str],
    machines: &'a [SavedMachine<'a>],
    load: &'a Load<'a>,
    registry: &'a Registry<W>,
}

/// A coroutine that no longer fits, and the position of its machine.
type Unfit = (usize, SkippedCoroutine);

/// A queued call, or a spawn that no longer fits.
type Queued<W> = Result<Call<W>, (SpawnOptions, Unfit)>;

impl<W: ?Sized + 'static> Saved<'_, W> {
    fn read(&self, image: &mut Image, pools: &mut Pools<W>) -> Result<Vec<Unfit>, LoadError> {
        let reader = |name: &&str| {
            let (kind, read) = self.registry.reader(name, self.load)?;
            Ok((pools.pool_of(kind.id(), || kind), read))
        };
        let readers: Vec<Result<_, LoadError>> = self.names.iter().map(reader).collect();
        let waits = Cell::from_mut(&mut image.waits[..]).as_slice_of_cells();
        let (tasks, mut unfit) = (
            image.running.iter_mut().chain(&mut image.cancelled),
            Vec::new(),
        );
        for (nth, (task, saved)) in tasks.zip(self.machines).enumerate() {
            let resumed = [Resumed::whole(saved.state, &waits[task.waits.clone()])];
            let scope = Scope::resuming(self.load, &resumed);
            let error = match &readers[saved.name] {
                &Ok((pool, read)) => {
                    match read(Reader::root(saved.state, &scope), &mut pools[pool]) {
                        Ok(slot) => {
                            task.machine = MachineId { pool, slot };
                            if self.load.has_landed.take() {
                                task.waits.end = task.waits.end.min(task.waits.start + 1);
                            }
                            continue;
                        }
                        Err(error) => LoadError::of_machine(&error),
                    }
                }
                Err(unregistered) => unregistered.clone(),
            };
            self.load.has_landed.set(false);
            task.machine = MachineId::NONE;
            unfit.push(self.unfit(nth, task.handle, task.owner, error)?);
        }
        Ok(unfit)
    }

    /// The machines of the spawns among them begin at `first`.
    fn read_calls(&self, calls: &[SavedCall], first: usize) -> Result<Vec<Queued<W>>, LoadError> {
        let mut machines = self.machines.iter().enumerate().skip(first);
        let read = |call: &SavedCall| {
            let options = match call.command() {
                Ok(command) => return Ok(Ok(Call::Command(command))),
                Err(options) => options,
            };
            let (nth, saved) = machines.next().expect("each spawn has a machine");
            let machine = self
                .registry
                .reader(self.names[saved.name], self.load)
                .and_then(|(kind, read)| {
                    let resumed = [Resumed::whole(saved.state, &[])];
                    let (scope, mut pool) = (
                        Scope::resuming(self.load, &resumed),
                        Box::new(Pool::new(kind)),
                    );
                    let read = read(Reader::root(saved.state, &scope), &mut pool);
                    read.map(|_| pool)
                        .map_err(|error| LoadError::of_machine(&error))
                });
            Ok(match machine {
                Ok(machine) => Ok(Call::Spawn(options, machine)),
                Err(error) => Err((
                    options,
                    self.unfit(nth, TaskHandle::default(), options.owner, error)?,
                )),
            })
        };
        calls.iter().map(read).collect()
    }

    /// As [`settle`](Self::settle), for the queued spawns.
    fn settle_calls(
        &self,
        calls: Vec<Queued<W>>,
        on_stale: OnStale,
        report: &mut LoadReport,
    ) -> Result<Vec<Call<W>>, LoadError> {
        let mut settled = Vec::new();
        for call in calls {
            settled.extend(match call {
                Ok(call) => Some(call),
                Err((options, unfit)) => (self.replacement(unfit, true, on_stale, report)?)
                    .map(|machine| Call::Spawn(options, Box::new(machine))),
            });
        }
        Ok(settled)
    }

    /// A read stops at the first thing that does not fit, and there may be damage beyond that.
    fn unfit(
        &self,
        nth: usize,
        handle: TaskHandle,
        owner: Option<Owner>,
        error: LoadError,
    ) -> Result<Unfit, LoadError> {
        let saved = self.machines[nth];
        let name = self.names[saved.name];
        let error = match (error.kind, spelt_length(saved.state, self.load.shapes)) {
            (LoadErrorKind::Damaged, _) => return Err(error.of(name)),
            (_, Err(damage)) => return Err(LoadError::damaged(damage).of(name)),
            _ => error.of(name),
        };
        let name = name.into();
        Ok((
            nth,
            SkippedCoroutine {
                name,
                handle,
                owner,
                error,
            },
        ))
    }

    /// What takes the place of one that does not fit, or `None` if it is left out.
    fn replacement(
        &self,
        (nth, mut coroutine): Unfit,
        is_running: bool,
        on_stale: OnStale,
        report: &mut LoadReport,
    ) -> Result<Option<Pool<W>>, LoadError> {
        let stale = Stale::new(&coroutine.error, self.machines[nth].state, self.load);
        if let Some(machine) = is_running
            .then(|| self.registry.recover(&coroutine.name, &stale))
            .flatten()
        {
            report.replaced.push(coroutine);
            return Ok(Some(machine));
        }
        coroutine.error.add_way_out(is_running);
        match on_stale {
            OnStale::Skip => report.skipped.push(coroutine),
            OnStale::Fail | OnStale::Accept => return Err(coroutine.error),
        }
        Ok(None)
    }

    /// Replaces those that do not fit, leaves them out, or refuses the save.
    fn settle(
        &self,
        unfit: Vec<Unfit>,
        on_stale: OnStale,
        image: &mut Image,
        pools: &mut Pools<W>,
    ) -> Result<LoadReport, LoadError> {
        let mut report = LoadReport {
            loaded: 0,
            skipped: Vec::new(),
            replaced: Vec::new(),
        };
        let running = image.running.len();
        let mut next_order = running as u32;
        for unfit @ (nth, _) in unfit {
            if let Some(mut machine) =
                self.replacement(unfit, nth < running, on_stale, &mut report)?
            {
                let task = &mut image.running[nth];
                let (first, pool) = (
                    task.waits.start,
                    pools.pool_of(machine.kind().id(), || *machine.kind()),
                );
                pools[pool].take_from(&mut machine, |slot| task.machine = MachineId { pool, slot });
                image.waits[first] = Awaited::plain(image.waits[first].point, Goal::Drain, false);
                (task.order, task.waits) = (next_order, first..first + 1);
                next_order += 1;
            }
        }
        if !report.skipped.is_empty() {
            image.running.retain(|task| task.machine != MachineId::NONE);
            image.cancelled.retain(|it| it.machine != MachineId::NONE);
            report
                .skipped
                .sort_unstable_by_key(|coroutine| coroutine.handle);
        }
        Ok(report)
    }
}
