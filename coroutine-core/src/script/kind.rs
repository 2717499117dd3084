//! The few small functions that know the type of a [pool](super::pool)'s machines.
//!
//! A debug build compiles each generic function that they call once more for every script, down to
//! `Option::is_some`. So they use patterns and byte pointers where a method would be shorter.

use alloc::alloc::Layout;
use core::any::TypeId;
use core::mem::transmute;
use core::ptr;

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

/// What a scheduler asks of a machine, other than to resume. These are the type's own methods, since a
/// trait object would need a copy of each for every type. Each takes the address of a `C`.
pub(super) struct Methods<W: ?Sized> {
    pub(super) cancel: unsafe fn(*mut u8, &mut W, &mut Cx<W>),
    pub(super) map_owners: unsafe fn(*mut u8, &mut OwnerMap<'_>),
    pub(super) name: unsafe fn(*const u8) -> &'static str,
    pub(super) inspect: unsafe fn(*const u8, &mut Inspector),
    pub(super) can_copy: unsafe fn(*const u8) -> bool,
}

impl<W: ?Sized> Methods<W> {
    #[allow(clippy::missing_transmute_annotations, reason = "the fields have them")]
    const fn of<C: Coroutine<W>>() -> Self {
        // SAFETY: only the first parameter changes, and a reference to a sized type is passed just as
        // any thin pointer is.
        unsafe {
            Self {
                cancel: transmute(C::cancel as fn(&mut C, &mut W, &mut Cx<W>)),
                map_owners: transmute(C::map_owners as fn(&mut C, &mut OwnerMap<'_>)),
                name: transmute(C::name as fn(&C) -> &'static str),
                inspect: transmute(C::inspect as fn(&C, &mut Inspector)),
                can_copy: transmute(C::__can_copy as fn(&C) -> bool),
            }
        }
    }
}

impl<W: ?Sized> Clone for Methods<W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W: ?Sized> Copy for Methods<W> {}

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
    /// The address of the machine in a slot, or null.
    pub(super) find: unsafe fn(*const u8) -> *const u8,
    pub(super) methods: Methods<W>,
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
    #[allow(clippy::redundant_pattern_matching)]
    pub(crate) fn of<C: Coroutine<W, Output: TaskOutput> + Send + 'static>() -> Self {
        Self {
            id: TypeId::of::<C>(),
            layout: const { Layout::new::<Option<C>>() },
            needs_drop: const { core::mem::needs_drop::<C>() },
            can_clone: matches!(C::cloner(), Some(_)),
            type_name: C::type_name(),
            resume: resume::<W, C>,
            resume_run: if const { SHARES_A_LOOP } {
                resume_run::<W, BoxedCoroutine<'_, W, ()>>
            } else {
                resume_run::<W, C>
            },
            find: find::<C>,
            methods: const { Methods::of::<C>() },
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

// Closures would do for these two, but each would add a shim to compile for every type.
unsafe fn find<C>(slot: *const u8) -> *const u8 {
    // SAFETY: the caller may read the slot.
    match unsafe { &*(slot as *const Option<C>) } {
        Some(machine) => machine as *const C as *const u8,
        None => ptr::null(),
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
pub(super) fn no_machine() -> ! {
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
        if run.slot as usize + run.rest_of_span as usize >= len {
            no_machine();
        }
        let mut place = slots.wrapping_add(run.slot as usize * size);
        let wait = loop {
            // SAFETY: the slot is in the span, all of which the caller has to itself.
            let wait = unsafe {
                if const { SHARES_A_LOOP } {
                    (kind.resume)(place, world, cx, turns)
                } else {
                    resume::<W, C>(place, world, cx, turns)
                }
            }?;
            if !cx.kernel_mut().next_in_span(wait, &mut run) {
                break wait;
            }
            place = place.wrapping_add(size);
            if !turns.check_owner(owner_check, world, cx) {
                return None;
            }
        };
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
    let (mut index, before) = (0, *len);
    while index < count {
        // SAFETY: `index` is below `count`. Asking for the cloner here lets it be inlined.
        unsafe {
            let offset = index * const { size_of::<Option<C>>() };
            let copy = match (&*(from.add(offset) as *const Option<C>), C::cloner()) {
                (Some(machine), Some(clone)) => Some(clone(machine)),
                (Some(machine), None) => machine.__try_clone(),
                (None, _) => None,
            };
            ptr::write(to.add(offset) as *mut Option<C>, copy);
        }
        index += 1;
        // Only a panic needs to find the count up to date, and only to drop them.
        if const { core::mem::needs_drop::<C>() } {
            *len += 1;
        }
    }
    *len = before + count;
}
