//! From the kernel's tasks, and the machines that they name, to a save.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;

use super::format::{Head, SavedCall, VERSION, binary, validate};
use super::machine::{Gathered, Load, Reader, Saver, Scope};
use super::registry::Write;
use super::value::{Output, Writer};
use super::{Registry, Save, SaveError};
use crate::kernel::Kernel;
use crate::kernel::goal::Goal;
use crate::kernel::image::Image;
use crate::scheduler::calls::Call;
use crate::script::pool::Pool;
use crate::script::pools::Pools;

/// The coroutines of a save, as they are written.
struct Capture<'a, W: ?Sized> {
    registry: &'a Registry<W>,
    out: Output<Gathered>,
    names: Vec<&'a str>,
    /// How many machines there have been so far.
    count: usize,
    /// The positions of those that may not load, and so are tried.
    doubtful: Vec<usize>,
}

pub(super) fn capture<W: ?Sized + 'static>(
    kernel: &Kernel,
    pools: &Pools<W>,
    calls: &[Call<W>],
    registry: &Registry<W>,
) -> Result<Save, SaveError> {
    let mut capture = Capture {
        registry,
        out: Output::with_shapes(Gathered::new(Some(registry.shared_scripts()))),
        names: Vec::new(),
        count: 0,
        doubtful: Vec::new(),
    };
    capture
        .out
        .bytes
        .0
        .reserve(4096 + 48 * kernel.running_count());
    let mut writers = vec![None; pools.iter().count()];
    let (mut tasks, mut counts, mut waits) = (binary::Tasks::new(VERSION), [0; 2], 0);
    let image = kernel.stream(|task, image| {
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
        validate::check_clocks(task, image)
            .map_err(|it| SaveError::unloadable(it.of(capture.names[name])))?;
        let is_running = !task.waits.is_empty();
        counts[usize::from(!is_running)] += 1;
        waits += task.waits.len();
        tasks.write(
            Some((task, image)),
            is_running,
            name,
            &mut capture.out.bytes,
        );
        capture.machine(name, write, pool, slot)
    })?;
    let mut saved = Vec::new();
    for call in calls.iter().filter(|call| !call.is_transient()) {
        saved.push(match call {
            Call::Command(command) => SavedCall::from(*command),
            Call::Spawn(options, machine) => {
                let (name, write) = capture.writer(machine, 0, &mut None)?;
                tasks.write(None, false, name, &mut capture.out.bytes);
                capture.machine(name, write, machine, 0)?;
                SavedCall::from(*options)
            }
        });
    }
    capture.finish(image, saved, counts, waits)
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
            self.doubtful.push(self.count);
        }
        self.count += 1;
        Ok(())
    }

    /// `counts` are of the running tasks and the cancelled.
    fn finish(
        mut self,
        image: Image,
        calls: Vec<SavedCall>,
        counts: [usize; 2],
        waits: usize,
    ) -> Result<Save, SaveError> {
        self.out.gathered.add_nested();
        let head = Head {
            version: VERSION,
            image,
            calls,
            names: self.names,
            functions: self.out.gathered.descriptions(),
        };
        validate::limits(&head, waits.max(self.count)).map_err(SaveError::unloadable)?;
        let (mut front, mut bytes) = (Writer(Vec::with_capacity(4096)), self.out.bytes);
        (self.out.names.write(&mut front)).map_err(|error| SaveError::unsavable(None, error))?;
        binary::write_head(&head, counts, &mut front);
        bytes.prepend(&front.0);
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
