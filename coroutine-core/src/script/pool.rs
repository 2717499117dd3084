//! The machines of one type, stored inline.
//!
//! A `Vec` of each type would be safe, but rustc would compile its growing, copying and dropping
//! again for every script, and that was most of a game's build time. So a pool is one piece of code
//! over bytes, and only its [`Kind`] knows the type.

use alloc::alloc::{Layout, alloc, dealloc, handle_alloc_error, realloc};
use alloc::vec::Vec;
use core::any::TypeId;
use core::ptr::{self, NonNull};

use super::cx::Cx;
use super::inspector::Inspector;
use super::kind::{Kind, Methods, prefetch_slot};
use super::owners::OwnerMap;
use super::turns::Turns;
use crate::base::id::MachineId;
use crate::base::slab;
use crate::base::unwind::for_each_despite_panic;
use crate::base::wait::Wait;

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
    #[inline]
    pub(crate) fn can_copy(&self) -> bool {
        let each = || (0..self.len as u32).all(|slot| self.can_copy_slot(slot));
        self.kind.can_clone || self.in_use() == 0 || self.kind.is_boxed() && each()
    }

    /// A box can be copied or not by what is in it.
    pub(crate) fn can_copy_slot(&self, slot: u32) -> bool {
        self.kind.can_clone || self.machine(slot).is_none_or(|it| it.can_copy())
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
        unsafe { ptr::write(place as *mut Option<C>, Some(machine)) };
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

    /// The machine in a slot that has one.
    #[cfg(feature = "serde")]
    pub(crate) fn get<C: 'static>(&self, slot: u32) -> &C {
        let place = self.slot_for(TypeId::of::<C>(), slot);
        // SAFETY: it is a valid `Option<C>`, which is borrowed with the pool.
        match unsafe { &*(place as *const Option<C>) } {
            Some(machine) => machine,
            None => super::kind::no_machine(),
        }
    }

    #[cfg(feature = "serde")]
    #[inline]
    fn slot_for(&self, id: TypeId, slot: u32) -> *mut u8 {
        assert!(id == self.kind.id, "pools are numbered by type");
        self.slot(slot)
    }

    #[inline]
    pub(crate) fn machine(&self, slot: u32) -> Option<Spawned<'_, W>> {
        let (slot, methods) = (self.slot(slot), &self.kind.methods);
        // SAFETY: the slot is valid, and is borrowed with the pool.
        let found = unsafe { (self.kind.find)(slot) };
        // The slot's own pointer is the one that may be written through.
        let machine = slot.with_addr(found.addr());
        (!found.is_null()).then_some(Spawned { machine, methods })
    }

    #[inline]
    pub(crate) fn machine_mut(&mut self, slot: u32) -> Option<SpawnedMut<'_, W>> {
        self.machine(slot).map(SpawnedMut)
    }

    pub(crate) fn name(&self, slot: u32) -> &'static str {
        self.machine(slot)
            .map_or(self.kind.type_name, |it| it.name())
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
        let slots = (self.slots.as_ptr(), self.len);
        // SAFETY: the first `len` slots are valid, and the pool is borrowed for the whole call.
        unsafe { (self.kind.resume_run)(&self.kind, slots, machine, world, cx, turns) }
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
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.free.clear();
        let to_drop = core::mem::take(&mut self.len);
        if !self.kind.needs_drop {
            return;
        }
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

/// A machine that is borrowed with its pool.
pub(crate) struct Spawned<'p, W: ?Sized> {
    machine: *mut u8,
    methods: &'p Methods<W>,
}

impl<W: ?Sized> Spawned<'_, W> {
    pub(crate) fn name(&self) -> &'static str {
        // SAFETY: the methods are those of the machine's type, and it may be read.
        unsafe { (self.methods.name)(self.machine) }
    }

    pub(crate) fn inspect(&self, inspector: &mut Inspector) {
        // SAFETY: as for `name`.
        unsafe { (self.methods.inspect)(self.machine, inspector) }
    }

    fn can_copy(&self) -> bool {
        // SAFETY: as for `name`.
        unsafe { (self.methods.can_copy)(self.machine) }
    }
}

/// One whose pool is borrowed mutably.
pub(crate) struct SpawnedMut<'p, W: ?Sized>(Spawned<'p, W>);

impl<W: ?Sized> SpawnedMut<'_, W> {
    #[inline]
    pub(crate) fn cancel(&mut self, world: &mut W, cx: &mut Cx<W>) {
        // SAFETY: the methods are those of the machine's type, and nothing else can reach it.
        unsafe { (self.0.methods.cancel)(self.0.machine, world, cx) }
    }

    pub(crate) fn map_owners(&mut self, map: &mut OwnerMap<'_>) {
        // SAFETY: as for `cancel`.
        unsafe { (self.0.methods.map_owners)(self.0.machine, map) }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.0.name()
    }
}
