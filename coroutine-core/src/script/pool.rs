//! The machines of one type, stored inline.
//!
//! A `Vec` of each type would be safe, but rustc would compile its growing, copying and dropping
//! again for every script, and that was most of a game's build time. So a pool is one piece of code
//! over bytes, and a [`Kind`] is the few small functions that know the type.

use alloc::alloc::{Layout, alloc, dealloc, handle_alloc_error, realloc};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;
use core::ptr::{self, NonNull};

use super::coroutine::Coroutine;
use super::cx::Cx;
use super::inspector::Inspector;
use super::output::TaskOutput;
use super::output::sealed::{AnyError, IntoError};
use super::owners::OwnerMap;
use crate::base::id::{MachineId, Owner};
use crate::base::prefetch::prefetch;
use crate::base::slab;
use crate::base::step::Step;
use crate::base::unwind::for_each_despite_panic;
use crate::base::wait::Wait;

/// Why a turn has given no wait. The machine is still in its slot.
#[derive(Default)]
pub(crate) enum Ending {
    #[default]
    Completed,
    Failed(Box<dyn AnyError>),
    /// The owner check has said no, and it has not run.
    Disowned(Owner),
}

/// What stays the same over the turns of a drain.
pub(crate) struct Turns<W: ?Sized> {
    pub(crate) owner_check: OwnerCheck<W>,
    /// It comes back this way so that a wait, which is far commoner, can come in registers.
    pub(crate) ending: Ending,
}

pub(crate) type OwnerCheck<W> = Option<fn(&W, Owner) -> bool>;

impl<W: ?Sized> Turns<W> {
    /// Whether the running coroutine may have its turn.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn check_owner(&mut self, world: &W, cx: &Cx<W>) -> bool {
        if let Some(is_alive) = self.owner_check
            && let Some(owner) = cx.owner()
            && !is_alive(world, owner)
        {
            self.end(Ending::Disowned(owner));
            return false;
        }
        true
    }

    #[cold]
    fn end(&mut self, ending: Ending) {
        self.ending = ending;
    }
}

/// What a scheduler asks of a machine, other than to resume.
pub(crate) trait Spawned<W: ?Sized> {
    fn cancel(&mut self, world: &mut W, cx: &mut Cx<W>);
    fn map_owners(&mut self, map: &mut OwnerMap<'_>);
    fn name(&self) -> &'static str;
    fn inspect(&self, inspector: &mut Inspector);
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
}

/// Takes the first slot and their number.
type ResumeRun<W> =
    unsafe fn(*mut u8, usize, MachineId, &mut W, &mut Cx<W>, &mut Turns<W>) -> Option<Wait>;

/// All that a pool knows of its type `C`. Each pointer that it is given is to an `Option<C>`.
pub(crate) struct Kind<W: ?Sized> {
    id: TypeId,
    layout: Layout,
    needs_drop: bool,
    can_clone: bool,
    type_name: &'static str,
    resume: unsafe fn(*mut u8, &mut W, &mut Cx<W>, &mut Turns<W>) -> Option<Wait>,
    resume_run: ResumeRun<W>,
    view: unsafe fn(*mut u8) -> Option<*mut dyn Spawned<W>>,
    view_shared: unsafe fn(*const u8) -> Option<*const dyn Spawned<W>>,
    empty: unsafe fn(*mut u8),
    /// Writes copies of so many slots to memory that holds nothing, and counts them as it goes.
    clone: unsafe fn(*const u8, *mut u8, usize, &mut usize),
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
            resume_run: resume_run::<W, C>,
            // SAFETY: the caller has the slot to itself.
            view: |slot| match unsafe { &mut *(slot as *mut Option<C>) } {
                Some(machine) => Some(machine as *mut C as *mut dyn Spawned<W>),
                None => None,
            },
            // SAFETY: the caller may read the slot.
            view_shared: |slot| match unsafe { &*(slot as *const Option<C>) } {
                Some(machine) => Some(machine as *const C as *const dyn Spawned<W>),
                None => None,
            },
            // SAFETY: the caller has the slot to itself. It holds `None` even if the drop panics.
            empty: |slot| unsafe { *(slot as *mut Option<C>) = None },
            clone: clone::<W, C>,
        }
    }

    pub(crate) fn id(&self) -> TypeId {
        self.id
    }

    /// Whether it is what `.boxed()` or `.boxed_clone()` returns. Those go by the name of the box.
    #[cfg(feature = "serde")]
    pub(crate) fn is_boxed(&self) -> bool {
        matches!(self.type_name, "Box" | "BoxedCloneCoroutine")
    }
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
    match machine.resume(world, cx) {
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
fn prefetch_slot(slots: *const u8, size: usize, slot: u32) {
    let start = slots.addr().wrapping_add(size.wrapping_mul(slot as usize));
    prefetch(start);
    prefetch(start.wrapping_add(size).wrapping_sub(1));
}

#[cold]
fn no_machine() -> ! {
    unreachable!("a live coroutine has a machine")
}

/// Resumes `machine`, and then its neighbours for as long as the kernel [runs on] among them.
///
/// # Safety
///
/// The caller has the `len` slots at `slots` to itself.
///
/// [runs on]: crate::kernel::Kernel::next_in_run
unsafe fn resume_run<W: ?Sized, C: Coroutine<W, Output: TaskOutput>>(
    slots: *mut u8,
    len: usize,
    MachineId { pool, mut slot }: MachineId,
    world: &mut W,
    cx: &mut Cx<W>,
    turns: &mut Turns<W>,
) -> Option<Wait> {
    loop {
        if slot as usize >= len {
            no_machine();
        }
        // SAFETY: the slot is one of those that the caller has to itself.
        let wait = unsafe {
            resume::<W, C>(
                (slots as *mut Option<C>).add(slot as usize) as _,
                world,
                cx,
                turns,
            )
        }?;
        let prefetch = |later| prefetch_slot(slots, size_of::<Option<C>>(), later);
        match cx.kernel_mut().next_in_run(wait, pool, prefetch) {
            Some(next) => slot = next,
            None => return Some(wait),
        }
        if !turns.check_owner(world, cx) {
            return None;
        }
    }
}

/// # Safety
///
/// The caller may read `count` slots at `from`, and has room for as many at `to` to itself.
unsafe fn clone<W: ?Sized, C: Coroutine<W>>(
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
                _ => None,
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

/// No behaviour depends on which slot a machine gets.
pub(crate) struct Pool<W: ?Sized> {
    kind: Kind<W>,
    /// Room for `capacity` values of `Option<C>`, of which the first `len` are valid and are owned.
    /// It is always aligned for them, and is an allocation unless that room is no bytes.
    slots: NonNull<u8>,
    len: usize,
    capacity: usize,
    /// The slots below `len` that are not in use.
    free: Vec<u32>,
}

// SAFETY: a `Kind` is made only for a type that is `Send`. A pool is not `Sync`.
unsafe impl<W: ?Sized> Send for Pool<W> {}

impl<W: ?Sized> Pool<W> {
    pub(crate) fn new(kind: Kind<W>) -> Self {
        let aligned = ptr::without_provenance_mut(kind.layout.align());
        Self {
            kind,
            slots: NonNull::new(aligned).expect("no alignment is zero"),
            len: 0,
            capacity: 0,
            free: Vec::new(),
        }
    }

    pub(crate) fn kind(&self) -> &Kind<W> {
        &self.kind
    }

    /// How many slots it has, free ones included.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn in_use(&self) -> usize {
        self.len - self.free.len()
    }

    /// Whether a copy would lack none of its machines.
    pub(crate) fn can_copy(&self) -> bool {
        self.kind.can_clone || self.in_use() == 0
    }

    fn layout(&self, capacity: usize) -> Layout {
        let size = self.kind.layout.size().checked_mul(capacity);
        let layout =
            size.and_then(|size| Layout::from_size_align(size, self.kind.layout.align()).ok());
        layout.expect("too many coroutines")
    }

    /// Makes room for `capacity` slots in all.
    #[inline]
    fn reserve(&mut self, capacity: usize) {
        if capacity > self.capacity {
            self.grow(capacity);
        }
    }

    pub(crate) fn reserve_like(&mut self, other: &Self) {
        self.reserve(other.capacity);
        self.free
            .reserve_exact(other.free.capacity().saturating_sub(self.free.len()));
    }

    #[cold]
    fn grow(&mut self, capacity: usize) {
        let (old, new) = (self.layout(self.capacity), self.layout(capacity));
        let slots = match (old.size(), new.size()) {
            (_, 0) => self.slots.as_ptr(),
            // SAFETY: the size is not zero.
            (0, _) => unsafe { alloc(new) },
            // SAFETY: it was allocated with `old`, and `new` is a layout of the same alignment.
            (_, size) => unsafe { realloc(self.slots.as_ptr(), old, size) },
        };
        self.slots = NonNull::new(slots).unwrap_or_else(|| handle_alloc_error(new));
        self.capacity = capacity;
    }

    /// Where a slot lies, or would.
    #[inline]
    fn address(&self, slot: usize) -> *mut u8 {
        self.slots
            .as_ptr()
            .wrapping_add(slot * self.kind.layout.size())
    }

    /// The address of a valid slot.
    #[inline]
    fn slot(&self, slot: u32) -> *mut u8 {
        assert!((slot as usize) < self.len);
        self.address(slot as usize)
    }

    /// Makes room for one more slot at the end, and gives its address.
    #[inline]
    fn end(&mut self) -> *mut u8 {
        if self.len == self.capacity {
            self.grow(slab::room_to_grow(self.len + 1, self.kind.layout.size(), 0));
        }
        self.address(self.len)
    }

    /// Takes a slot for a machine of the type `id`, which the caller must write at once.
    #[inline]
    fn claim(&mut self, id: TypeId) -> (u32, *mut u8) {
        assert!(id == self.kind.id, "pools are numbered by type");
        if let Some(slot) = self.free.pop() {
            return (slot, self.slot(slot));
        }
        let place = self.end();
        self.len += 1;
        (self.len as u32 - 1, place)
    }

    #[inline]
    pub(crate) fn insert<C: 'static>(&mut self, machine: C) -> u32 {
        let (slot, place) = self.claim(TypeId::of::<C>());
        // SAFETY: the slot is for an `Option<C>`, and holds `None` or nothing.
        unsafe { (place as *mut Option<C>).write(Some(machine)) };
        slot
    }

    /// Moves in the machines of a pool with no free slot, and tells `placed` their slots in turn.
    pub(crate) fn take_from(&mut self, other: &mut Self, mut placed: impl FnMut(u32)) {
        for index in 0..core::mem::take(&mut other.len) {
            let (slot, place) = self.claim(other.kind.id);
            // SAFETY: both are slots of one type in different pools, and `other` owns its no more.
            unsafe {
                ptr::copy_nonoverlapping(other.address(index), place, self.kind.layout.size())
            };
            placed(slot);
        }
    }

    #[cfg(feature = "serde")]
    pub(crate) fn get<C: 'static>(&self, slot: u32) -> Option<&C> {
        assert!(
            TypeId::of::<C>() == self.kind.id,
            "pools are numbered by type"
        );
        // SAFETY: it is a valid `Option<C>`, which is borrowed with the pool.
        unsafe { &*(self.slot(slot) as *const Option<C>) }.as_ref()
    }

    pub(crate) fn machine(&self, slot: u32) -> Option<&dyn Spawned<W>> {
        // SAFETY: the slot is valid, and is borrowed with the pool.
        unsafe { Some(&*(self.kind.view_shared)(self.slot(slot))?) }
    }

    pub(crate) fn machine_mut(&mut self, slot: u32) -> Option<&mut dyn Spawned<W>> {
        // SAFETY: the slot is valid, and is borrowed with the pool.
        unsafe { Some(&mut *(self.kind.view)(self.slot(slot))?) }
    }

    pub(crate) fn name(&self, slot: u32) -> &'static str {
        self.machine(slot)
            .map_or(self.kind.type_name, Spawned::name)
    }

    #[inline(always)]
    pub(crate) fn resume(
        &mut self,
        slot: u32,
        world: &mut W,
        cx: &mut Cx<W>,
        turns: &mut Turns<W>,
    ) -> Option<Wait> {
        // SAFETY: the slot is valid, and the pool is borrowed for the whole call.
        unsafe { (self.kind.resume)(self.slot(slot), world, cx, turns) }
    }

    /// Goes on with the neighbours of `machine` that are in this pool, and runs no hook between them.
    #[inline(always)]
    pub(crate) fn resume_run(
        &mut self,
        machine: MachineId,
        world: &mut W,
        cx: &mut Cx<W>,
        turns: &mut Turns<W>,
    ) -> Option<Wait> {
        // SAFETY: the first `len` slots are valid, and the pool is borrowed for the whole call.
        unsafe { (self.kind.resume_run)(self.slots.as_ptr(), self.len, machine, world, cx, turns) }
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, slot: u32) {
        prefetch_slot(self.slots.as_ptr(), self.kind.layout.size(), slot);
    }

    /// Drops a slot's machine, if it still has one.
    #[inline]
    pub(crate) fn empty(&mut self, slot: u32) {
        // SAFETY: the slot is valid, and the pool is borrowed.
        unsafe { (self.kind.empty)(self.slot(slot)) }
    }

    /// Gives back a slot that has been emptied.
    #[inline]
    pub(crate) fn release(&mut self, slot: u32) {
        slab::push(&mut self.free, slot, self.len);
    }

    /// Drops every machine, even if one panics.
    pub(crate) fn clear(&mut self) {
        let to_drop = if self.kind.needs_drop { self.len } else { 0 };
        self.len = 0;
        self.free.clear();
        // SAFETY: those slots were valid, and the pool owns them no more.
        for_each_despite_panic(0..to_drop, |slot| unsafe {
            (self.kind.empty)(self.address(slot))
        });
    }

    /// Becomes a copy of a pool of the same type. What cannot be cloned leaves an empty slot.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        assert!(other.kind.id == self.kind.id, "pools are numbered by type");
        self.clear();
        let room = slab::room_to_copy(self.capacity, other.len, other.capacity, other.len + 16);
        self.reserve(room.max(other.len));
        // SAFETY: `other` has that many slots of this type, and this one has room for them.
        unsafe {
            (self.kind.clone)(
                other.slots.as_ptr(),
                self.slots.as_ptr(),
                other.len,
                &mut self.len,
            )
        };
        slab::copy(&mut self.free, &other.free, other.len);
    }

    /// Adds a copy of one slot of a pool of the same type, and says where.
    pub(crate) fn push_copy(&mut self, other: &Self, slot: u32) -> u32 {
        assert!(other.kind.id == self.kind.id, "pools are numbered by type");
        let place = self.end();
        // SAFETY: the slot is valid and of this type, and `place` is the room just past the end.
        unsafe { (self.kind.clone)(other.slot(slot), place, 1, &mut self.len) };
        self.len as u32 - 1
    }
}

impl<W: ?Sized> Drop for Pool<W> {
    fn drop(&mut self) {
        // The memory is given back even if a machine panics.
        for_each_despite_panic([false, true], |is_clear| {
            let layout = self.layout(self.capacity);
            if !is_clear {
                self.clear();
            } else if layout.size() > 0 {
                // SAFETY: it was allocated with this layout, and holds nothing now.
                unsafe { dealloc(self.slots.as_ptr(), layout) };
            }
        });
    }
}
