//! From contents that have been checked to an image, and the machines that it names.

use alloc::vec::Vec;

use super::contents::Contents;
use super::patch::{Load, Scope};
use super::registry::FormerNames;
use super::value::{Raw, ValueDeserializer, ValueError, Writer};
use super::{LoadError, LoadErrorKind, LoadReport, OnStale, Registry, SkippedCoroutine, Stale};
use crate::base::id::MachineId;
use crate::kernel::goal::{Awaited, Goal};
use crate::kernel::image::Image;
use crate::script::pools::Pools;

pub(super) fn rebuild<W: ?Sized + 'static>(
    contents: Contents<'_>,
    load: &Load<'_>,
    registry: &Registry<W>,
    on_stale: OnStale,
    pools: &mut Pools<W>,
) -> Result<(Image, LoadReport), LoadError> {
    let Contents {
        mut image,
        names,
        machines,
    } = contents;
    let (scope, former) = (Scope::of(load), FormerNames::new());
    let readers = names
        .iter()
        .map(|name| registry.reader(name, &former, pools));
    let readers: Vec<_> = readers.collect();

    // All are read first, so that damage is found before the game is asked about any.
    let mut unfit = Vec::new();
    for (nth, (task, saved)) in image.tasks_mut().zip(&machines).enumerate() {
        let name = names[saved.name];
        let error = match &readers[saved.name] {
            &Ok((read, pool)) => match read(
                ValueDeserializer::root(saved.state, &scope),
                &mut pools[pool],
            ) {
                Ok(slot) => {
                    task.machine = MachineId { pool, slot };
                    continue;
                }
                Err(error) => LoadError::of_machine(&error).of(name),
            },
            Err(unregistered) => unregistered.clone(),
        };
        if error.kind == LoadErrorKind::Damaged {
            return Err(error);
        }
        check_encoding(saved.state, load).map_err(|error| LoadError::damaged(error).of(name))?;
        task.machine = MachineId::NONE;
        let coroutine = SkippedCoroutine {
            name: name.into(),
            handle: task.handle,
            owner: task.owner,
            error,
        };
        unfit.push((nth, coroutine));
    }

    let (mut skipped, mut replaced) = (Vec::new(), Vec::new());
    let running = image.running.len();
    let mut next_order = running as u32;
    for (nth, mut coroutine) in unfit {
        let (error, state) = (&coroutine.error, machines[nth].state);
        let stale = Stale { error, state, load };
        let recover = |task| Some((task, registry.recover(&coroutine.name, &stale, pools)?));
        if let Some((task, machine)) = image.running.get_mut(nth).and_then(recover) {
            let first = task.waits.start;
            image.waits[first] = Awaited::plain(image.waits[first].point, Goal::Drain, false);
            (task.machine, task.order, task.waits) = (machine, next_order, first..first + 1);
            next_order += 1;
            replaced.push(coroutine);
            continue;
        }
        coroutine.error.add_way_out(nth < running);
        match on_stale {
            OnStale::Skip => skipped.push(coroutine),
            OnStale::Fail => return Err(coroutine.error),
        }
    }
    if !skipped.is_empty() {
        image.running.retain(|task| task.machine != MachineId::NONE);
        image.cancelled.retain(|it| it.machine != MachineId::NONE);
        skipped.sort_unstable_by_key(|coroutine| coroutine.handle);
    }
    let report = LoadReport {
        loaded: 0,
        skipped,
        replaced,
    };
    Ok((image, report))
}

/// A read stops at the first thing that does not fit, and there may be damage beyond that.
fn check_encoding(state: Raw<'_>, load: &Load<'_>) -> Result<(), ValueError> {
    Writer::default().expand(state.node(&load.shapes)?, &load.shapes)
}
