//! From an image, and the machines that it names, to a save.

use alloc::vec::Vec;

use super::contents::{Contents, SavedMachine};
use super::envelope::VERSION;
use super::format2::binary;
use super::registry::Write;
use super::value::{Items, Output, Raw, ValueSerializer};
use super::{Registry, Save, SaveError, check};
use crate::kernel::goal::Goal;
use crate::kernel::image::Image;
use crate::script::pools::Pools;

pub(super) fn capture<W: ?Sized + 'static>(
    mut image: Image,
    pools: &Pools<W>,
    registry: &Registry<W>,
) -> Result<Save, SaveError> {
    rank_orders(&mut image);
    let count = image.running.len() + image.cancelled.len();
    let (mut out, mut names) = (Output::new(true), Vec::new());
    out.bytes.0.reserve(32 * count);
    let mut writers: Vec<Option<(usize, Write<W>)>> = pools.iter().map(|_| None).collect();
    let mut machines = Vec::with_capacity(count);
    for task in image.running.iter().chain(&image.cancelled) {
        let (pool, slot) = (&pools[task.machine.pool], task.machine.slot);
        let (name, write) = match &mut writers[usize::from(task.machine.pool.0)] {
            Some(known) => *known,
            unknown => {
                let (name, write) = registry.writer(pool, slot)?;
                names.push(name);
                *unknown.insert((names.len() - 1, write))
            }
        };
        write(pool, slot, ValueSerializer::root(&mut out))
            .map_err(|error| SaveError::unsavable(Some(names[name]), error))?;
        // A waker would not outlive the process.
        if image
            .waits_of(task)
            .iter()
            .any(|it| it.goal == Goal::Future)
        {
            let cause = "it waits for a future";
            return Err(SaveError::unsavable(Some(names[name]), cause));
        }
        let state = Raw::MISSING;
        machines.push(SavedMachine { name, state });
    }

    let unsavable = |error| SaveError::unsavable(None, error);
    let mut states = Items(&out.bytes.0);
    for machine in &mut machines {
        machine.state = states.value().map_err(unsavable)?;
    }
    let contents = Contents {
        image,
        names,
        machines,
    };
    check::check_limits(&contents).map_err(SaveError::unloadable)?;
    let mut shapes = Default::default();
    out.names.write(&mut shapes).map_err(unsavable)?;
    let bytes = binary::write(&contents, &shapes.0, &out.names.functions());
    Ok(Save::seal(VERSION, bytes))
}

/// Numbers the orders from zero, since the kernel's own tell of its past.
fn rank_orders(image: &mut Image) {
    let tasks = image.running.iter().zip(0_u32..);
    let keys = tasks.map(|(task, nth)| u64::from(task.order) << 32 | u64::from(nth));
    let mut keys: Vec<_> = keys.collect();
    keys.sort_unstable();
    for (key, rank) in keys.into_iter().zip(0..) {
        image.running[key as u32 as usize].order = rank;
    }
}
