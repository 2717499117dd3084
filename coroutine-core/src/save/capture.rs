//! From an image, and the machines that it names, to a save.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;

use super::format::{Head, SavedCall, VERSION, binary, validate};
use super::machine::{Gathered, Load, Reader, Saver, Scope};
use super::registry::Write;
use super::value::{Output, Writer};
use super::{Registry, Save, SaveError};
use crate::base::ranked::{self, Ranked};
use crate::kernel::goal::Goal;
use crate::kernel::image::{Image, TaskImage};
use crate::scheduler::calls::Call;
use crate::script::pool::Pool;
use crate::script::pools::Pools;

/// The coroutines of a save, as they are written.
struct Capture<'a, W: ?Sized> {
    registry: &'a Registry<W>,
    out: Output<Gathered>,
    names: Vec<&'a str>,
    /// The name of each machine so far.
    named: Vec<usize>,
    /// The positions of those that may not load, and so are tried.
    doubtful: Vec<usize>,
}

pub(super) fn capture<W: ?Sized + 'static>(
    mut image: Image,
    pools: &Pools<W>,
    calls: &[Call<W>],
    registry: &Registry<W>,
) -> Result<Save, SaveError> {
    rank_orders(&mut image.running);
    let count = image.running.len() + image.cancelled.len();
    let mut capture = Capture {
        registry,
        out: Output::with_shapes(Gathered::new(Some(registry.shared_scripts()))),
        names: Vec::new(),
        named: Vec::with_capacity(count),
        doubtful: Vec::new(),
    };
    capture.out.bytes.0.reserve(48 * count);
    let mut writers = vec![None; pools.iter().count()];
    let mut tasks = binary::Tasks::new(&image);
    for task in image.running.iter().chain(&image.cancelled) {
        let (pool, slot) = (&pools[task.machine.pool], task.machine.slot);
        let known = &mut writers[usize::from(task.machine.pool.0)];
        let (name, write) = match *known {
            Some(known) => known,
            None => capture.writer(pool, slot, known)?,
        };
        // A waker would not outlive the process. The machine may have more to say about that.
        if image
            .waits_of(task)
            .iter()
            .any(|it| it.goal == Goal::Future)
        {
            capture.machine(name, write, pool, slot)?;
            return Err(SaveError::unsavable(
                Some(capture.names[name]),
                "it waits for a future",
            ));
        }
        tasks.write(Some(task), name, &mut capture.out.bytes);
        capture.machine(name, write, pool, slot)?;
    }
    let mut saved = Vec::new();
    for call in calls.iter().filter(|call| !call.is_transient()) {
        saved.push(match call {
            Call::Command(command) => SavedCall::from(*command),
            Call::Spawn(options, machine) => {
                let (name, write) = capture.writer(machine, 0, &mut None)?;
                tasks.write(None, name, &mut capture.out.bytes);
                capture.machine(name, write, machine, 0)?;
                SavedCall::from(*options)
            }
        });
    }
    capture.finish(image, saved)
}

impl<'a, W: ?Sized + 'static> Capture<'a, W> {
    /// The name of a machine and the way to write it, which become `known` if all its pool shares them.
    #[cold]
    fn writer(
        &mut self,
        pool: &Pool<W>,
        slot: u32,
        known: &mut Option<(usize, Write<W>)>,
    ) -> Result<(usize, Write<W>), SaveError> {
        let (name, write) = self.registry.writer(pool, slot)?;
        let position = self.names.iter().position(|it| core::ptr::eq(*it, name));
        let name = position.unwrap_or_else(|| {
            self.names.push(name);
            self.names.len() - 1
        });
        *known = Some((name, write)).filter(|_| !pool.kind().is_boxed());
        Ok((name, write))
    }

    #[inline]
    fn machine(
        &mut self,
        name: usize,
        write: Write<W>,
        pool: &Pool<W>,
        slot: u32,
    ) -> Result<(), SaveError> {
        write(pool, slot, Saver::root(&mut self.out))
            .map_err(|error| SaveError::unsavable(Some(self.names[name]), error))?;
        if core::mem::take(&mut self.out.has_wide_integer) {
            self.doubtful.push(self.named.len());
        }
        self.named.push(name);
        Ok(())
    }

    fn finish(mut self, image: Image, calls: Vec<SavedCall>) -> Result<Save, SaveError> {
        self.out.gathered.add_nested();
        let head = Head {
            version: VERSION,
            image,
            calls,
            names: self.names,
            functions: self.out.gathered.descriptions(),
        };
        let name = |nth: usize| head.names[self.named[nth]];
        validate::limits(&head, name).map_err(SaveError::unloadable)?;
        let mut bytes = Writer(Vec::with_capacity(self.out.bytes.0.len() + 4096));
        (self.out.names.write(&mut bytes)).map_err(|error| SaveError::unsavable(None, error))?;
        binary::write_head(&head, &mut bytes);
        bytes.0.extend_from_slice(&self.out.bytes.0);
        if !self.doubtful.is_empty() || validate::may_swell(self.out.names.longest()) {
            try_out(&bytes.0, &self.doubtful, self.registry)?;
        }
        Ok(Save::seal(VERSION, bytes.0))
    }
}

/// Reads back what has been written, so that a save is refused now rather than when it is loaded.
#[cold]
fn try_out<W: ?Sized + 'static>(
    body: &[u8],
    doubtful: &[usize],
    registry: &Registry<W>,
) -> Result<(), SaveError> {
    let contents = binary::read(VERSION, body).map_err(SaveError::unloadable)?;
    let mut load = Load::new(
        contents.head.rules(),
        &contents.shapes,
        &contents.head.functions,
    );
    load.scripts = registry.scripts();
    for &nth in doubtful {
        let (name, scope) = (contents.name(nth), Scope::of(&load));
        let refuse = |cause: &dyn core::fmt::Display| {
            let cause = format!(
                "it could not be loaded again: {cause}. Serde reads no integer of 128 bits in a tagged, \
                 untagged or flattened type"
            );
            SaveError::unsavable(Some(name), cause)
        };
        let script = load
            .scripts
            .find(name, &load.former)
            .map_err(|cause| refuse(&cause))?;
        (script.read)(Reader::root(contents.machines[nth].state, &scope))
            .map_err(|error| refuse(&error.cause()))?;
    }
    Ok(())
}

/// Numbers the orders from zero, since the kernel's own tell of its past.
fn rank_orders(tasks: &mut [TaskImage]) {
    let ranked = (tasks.iter().zip(0..)).map(|(task, nth)| Ranked::new(task.order, nth));
    let mut ranked = ranked.collect();
    ranked::sort(&mut ranked, &mut Vec::new(), 0);
    for (task, rank) in ranked.into_iter().zip(0..) {
        tasks[task.index() as usize].order = rank;
    }
}
