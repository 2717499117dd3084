//! The few small functions that know the type of a [pool](super::pool)'s machines.

use alloc::alloc::Layout;
use core::any::TypeId;

use super::boxed::BoxedCoroutine;
use super::coroutine::Coroutine;
use super::cx::Cx;
use super::inspector::Inspector;
use super::output::TaskOutput;
use super::output::sealed::IntoError;
use super::owners::OwnerMap;
use super::turns::{Ending, Turns};
use crate::base::hints::prefetch;
use crate::base::id::MachineId;
use crate::base::step::Step;
use crate::base::wait::Wait;

/// What a scheduler asks of a machine, other than to resume.
pub(crate) trait Spawned<W: ?Sized> {
    fn cancel(&mut self, world: &mut W, cx: &mut Cx<W>);
    fn map_owners(&mut self, map: &mut OwnerMap<'_>);
    fn name(&self) -> &'static str;
    fn inspect(&self, inspector: &mut Inspector);
    fn can_copy(&self) -> bool;
}

impl<W: ?Sized, C: Coroutine<W>> Spawned<W> for C {
    fn cancel(&mut self, world: &mut W, cx: &mut Cx<W>) {
        Coroutine::cancel(self, world, cx);
    }

    fn map_owners(&mut self, map: &mut OwnerMap<'_>) {
        Coroutine::map_owners(self, map);
    }

    fn name(&self) -> &'static str {
        Coroutine::name(self)
    }

    fn inspect(&self, inspector: &mut Inspector) {
        Coroutine::inspect(self, inspector);
    }

    fn can_copy(&self) -> bool {
        self.__can_copy()
    }
}

/// Takes the first slot and their number.
type ResumeRun<W> = unsafe fn(
    &Kind<W>,
    (*mut u8, usize),
    MachineId,
    &mut W,
    &mut Cx<W>,
    &mut Turns<W>,
) -> Option<Wait>;

/// All that a pool knows of its type `C`. Each pointer that it is given is to an `Option<C>`.
pub(crate) struct Kind<W: ?Sized> {
    pub(super) id: TypeId,
    pub(super) layout: Layout,
    pub(super) needs_drop: bool,
    pub(super) can_clone: bool,
    pub(super) type_name: &'static str,
    pub(super) resume: unsafe fn(*mut u8, &mut W, &mut Cx<W>, &mut Turns<W>) -> Option<Wait>,
    pub(super) resume_run: ResumeRun<W>,
    pub(super) view: unsafe fn(*mut u8) -> Option<*mut dyn Spawned<W>>,
    pub(super) view_shared: unsafe fn(*const u8) -> Option<*const dyn Spawned<W>>,
    pub(super) empty: unsafe fn(*mut u8),
    /// Writes copies of so many slots to memory that holds nothing, and counts them as it goes.
    pub(super) clone: unsafe fn(*const u8, *mut u8, usize, &mut usize),
}

impl<W: ?Sized> Clone for Kind<W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W: ?Sized> Copy for Kind<W> {}

impl<W: ?Sized> Kind<W> {
    pub(crate) fn of<C: Coroutine<W, Output: TaskOutput> + Send + 'static>() -> Self {
        Self {
            id: TypeId::of::<C>(),
            layout: const { Layout::new::<Option<C>>() },
            needs_drop: const { core::mem::needs_drop::<C>() },
            can_clone: C::cloner().is_some(),
            type_name: C::type_name(),
            resume: resume::<W, C>,
            resume_run: if const { SHARES_A_LOOP } {
                resume_run::<W, BoxedCoroutine<'_, W, ()>>
            } else {
                resume_run::<W, C>
            },
            view: view::<W, C>,
            view_shared: view_shared::<W, C>,
            empty: empty::<C>,
            clone: clone::<W, C>,
        }
    }

    pub(crate) fn id(&self) -> TypeId {
        self.id
    }

    /// Whether it is what `.boxed()` or `.boxed_clone()` returns. Those go by the name of the box.
    pub(crate) fn is_boxed(&self) -> bool {
        matches!(self.type_name, "Box" | "BoxedCloneCoroutine")
    }
}

// Closures would do for these three, but each would add a shim to compile for every type.
unsafe fn view<W: ?Sized, C: Coroutine<W> + 'static>(slot: *mut u8) -> Option<*mut dyn Spawned<W>> {
    // SAFETY: the caller has the slot to itself.
    match unsafe { &mut *(slot as *mut Option<C>) } {
        Some(machine) => Some(machine as *mut C),
        None => None,
    }
}

unsafe fn view_shared<W: ?Sized, C: Coroutine<W> + 'static>(
    slot: *const u8,
) -> Option<*const dyn Spawned<W>> {
    // SAFETY: the caller may read the slot.
    match unsafe { &*(slot as *const Option<C>) } {
        Some(machine) => Some(machine as *const C),
        None => None,
    }
}

unsafe fn empty<C>(slot: *mut u8) {
    // SAFETY: the caller has the slot to itself. It holds `None` even if the drop panics.
    unsafe { *(slot as *mut Option<C>) = None }
}

/// # Safety
///
/// The caller has the slot to itself.
// A debug build would only be slower to compile for having the body twice.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn resume<W: ?Sized, C: Coroutine<W, Output: TaskOutput>>(
    slot: *mut u8,
    world: &mut W,
    cx: &mut Cx<W>,
    turns: &mut Turns<W>,
) -> Option<Wait> {
    // SAFETY: as the caller promises.
    let Some(machine) = (unsafe { &mut *(slot as *mut Option<C>) }) else {
        no_machine()
    };
    match machine.__resume(world, cx) {
        Step::Yielded(wait) => Some(wait),
        Step::Complete(output) => {
            if let Some(error) = output.into_task_error() {
                turns.end(Ending::Failed(error));
            }
            None
        }
    }
}

/// Asks for both ends of a slot, which may straddle two cache lines.
#[inline(always)]
pub(super) fn prefetch_slot(slots: *const u8, size: usize, slot: u32) {
    let start = slots.addr().wrapping_add(size.wrapping_mul(slot as usize));
    prefetch(start);
    prefetch(start.wrapping_add(size).wrapping_sub(1));
}

#[cold]
fn no_machine() -> ! {
    unreachable!("a live coroutine has a machine")
}

/// A debug build inlines nothing, so a loop for each type would only be slow to compile. There
/// [`resume_run`] goes by the kind alone, and every kind has that of one type.
const SHARES_A_LOOP: bool = cfg!(debug_assertions);

/// Resumes `machine`, and then its neighbours for as long as the kernel [runs on] among them.
///
/// # Safety
///
/// The caller has the `len` slots at `slots` to itself, and they are of this `kind`.
///
/// [runs on]: crate::kernel::Kernel::next_in_run
unsafe fn resume_run<W: ?Sized, C: Coroutine<W, Output: TaskOutput>>(
    kind: &Kind<W>,
    (slots, len): (*mut u8, usize),
    machine: MachineId,
    world: &mut W,
    cx: &mut Cx<W>,
    turns: &mut Turns<W>,
) -> Option<Wait> {
    let size = if const { SHARES_A_LOOP } {
        kind.layout.size()
    } else {
        size_of::<Option<C>>()
    };
    let (mut run, owner_check) = (cx.kernel().begin_run(machine), turns.owner_check);
    loop {
        let slot = run.slot as usize;
        if slot >= len {
            no_machine();
        }
        // SAFETY: the slot is one of those that the caller has to itself.
        let wait = unsafe {
            let place = slots.add(slot * size);
            if const { SHARES_A_LOOP } {
                (kind.resume)(place, world, cx, turns)
            } else {
                resume::<W, C>(place, world, cx, turns)
            }
        }?;
        let prefetch = |later| prefetch_slot(slots, size, later);
        if (cx.kernel_mut().next_in_run(wait, &mut run, prefetch)).is_none() {
            return Some(wait);
        }
        if !turns.check_owner(owner_check, world, cx) {
            return None;
        }
    }
}

/// # Safety
///
/// The caller may read `count` slots at `from`, and has room for as many at `to` to itself.
unsafe fn clone<W: ?Sized, C: Coroutine<W> + 'static>(
    from: *const u8,
    to: *mut u8,
    count: usize,
    len: &mut usize,
) {
    let (from, to, mut index) = (from as *const Option<C>, to as *mut Option<C>, 0);
    let before = *len;
    while index < count {
        // SAFETY: `index` is below `count`. Asking for the cloner here lets it be inlined.
        unsafe {
            to.add(index).write(match (&*from.add(index), C::cloner()) {
                (Some(machine), Some(clone)) => Some(clone(machine)),
                (Some(machine), None) => machine.__try_clone(),
                (None, _) => None,
            });
        }
        index += 1;
        // Only a panic needs to find the count up to date, and only to drop them.
        if const { core::mem::needs_drop::<C>() } {
            *len += 1;
        }
    }
    *len = before + count;
}
