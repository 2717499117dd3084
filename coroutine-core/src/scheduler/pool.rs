//! The machines, stored inline in a pool for each type.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

use super::fault::sealed::IntoError;
use crate::state::line::Target;
use crate::state::storage;
use crate::{Coroutine, Cx, Inspector, Step, TaskOutput};

/// Why a pool stopped resuming. It concerns the coroutine whose turn it is by then.
pub(crate) enum Resumed {
    /// The stretch goes on with an entry that the pool cannot resume by itself.
    Next(Target),
    /// Its wait is in `Cx::yielded`, so that this type fits a register.
    Yielded,
    /// It returned, and its machine has been dropped.
    Completed,
    /// It returned the error in `Cx::failed`, and its machine is still there.
    Failed,
}

/// A [`Store`] of any type. Which slots are taken is recorded in `State::slots`.
pub(crate) trait Pool<W: ?Sized>: Send {
    /// Resumes the machine at `target`, and then its neighbours for as long as the stretch has them.
    fn resume(&mut self, target: Target, world: &mut W, cx: &mut Cx<W>) -> Resumed;
    /// Runs a machine's clean-up and drops it. An empty slot is left alone, as by `discard`.
    fn cancel(&mut self, slot: u32, world: &mut W, cx: &mut Cx<W>);
    fn discard(&mut self, slot: u32);
    /// Reads a machine, to bring it into the cache.
    fn touch(&self, slot: u32);
    fn describe(&self, slot: u32, inspector: &mut Inspector);
    fn name(&self, slot: u32) -> &'static str;
    fn machine_type(&self) -> TypeId;
    fn can_clone(&self) -> bool;
    /// An empty pool of the same type.
    fn empty(&self) -> Box<dyn Pool<W>>;
    /// Moves in the machines of a nursery of the same type.
    fn adopt(&mut self, nursery: &mut dyn Any);
    /// Becomes a copy of a pool of the same type, or empty. Slots that cannot be cloned are empty.
    fn copy_from(&mut self, other: Option<&dyn Any>);
    fn as_any(&self) -> &dyn Any;
    fn as_any_mut(&mut self) -> &mut dyn Any;
}

pub(crate) struct Store<C> {
    /// By slot. In a nursery, in the order of `destinations`.
    pub(crate) machines: Vec<Option<C>>,
    /// In a nursery, the slots that its machines have been given.
    destinations: Vec<u32>,
}

impl<C: 'static> Store<C> {
    fn new() -> Self {
        Self {
            machines: Vec::new(),
            destinations: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn of(pool: &mut dyn Any) -> &mut Self {
        pool.downcast_mut().expect("pools are numbered by type")
    }

    /// `slot` is empty, or just past the end.
    #[inline]
    pub(crate) fn put(&mut self, slot: u32, machine: Option<C>) {
        match self.machines.get_mut(slot as usize) {
            Some(place) => *place = machine,
            None => _ = storage::push(&mut self.machines, machine, 0),
        }
    }
}

impl<W: ?Sized, C> Pool<W> for Store<C>
where
    C: Coroutine<W, Output: TaskOutput> + Send + 'static,
{
    fn resume(&mut self, target: Target, world: &mut W, cx: &mut Cx<W>) -> Resumed {
        let (machines, mut slot) = (&mut self.machines[..], target.slot as usize);
        // These calls are left to the drain. In this loop they would keep it from being optimised.
        let one_at_a_time = cx.owner_check.is_some() || cx.hooks.after_resume.is_some();
        loop {
            let Some(machine) = &mut machines[slot] else {
                unreachable!("a live coroutine has a machine");
            };
            #[cfg(feature = "tracing")]
            let _span = super::trace::enter(machine.name(), || cx.handle());
            let wait = match machine.resume(world, cx) {
                Step::Yielded(wait) => wait,
                Step::Complete(output) => {
                    cx.after_resume(world);
                    if let Some(error) = output.into_task_error() {
                        cx.failed = Some(error);
                        return Resumed::Failed;
                    }
                    machines[slot] = None;
                    return Resumed::Completed;
                }
            };
            let next = if one_at_a_time {
                None
            } else {
                cx.state.next_in_stretch(wait)
            };
            let Some(next) = next else {
                cx.yielded = wait;
                return Resumed::Yielded;
            };
            if next.pool != target.pool {
                return Resumed::Next(*next);
            }
            slot = next.slot as usize;
        }
    }

    fn cancel(&mut self, slot: u32, world: &mut W, cx: &mut Cx<W>) {
        let place = &mut self.machines[slot as usize];
        if let Some(machine) = place {
            machine.cancel(world, cx);
            cx.after_resume(world);
        }
        *place = None;
    }

    fn discard(&mut self, slot: u32) {
        self.machines[slot as usize] = None;
    }

    fn touch(&self, slot: u32) {
        core::hint::black_box(self.machines[slot as usize].is_some());
    }

    fn describe(&self, slot: u32, inspector: &mut Inspector) {
        if let Some(machine) = &self.machines[slot as usize] {
            machine.inspect(inspector);
        }
    }

    fn name(&self, slot: u32) -> &'static str {
        match &self.machines[slot as usize] {
            Some(machine) => machine.name(),
            None => C::type_name(),
        }
    }

    fn machine_type(&self) -> TypeId {
        TypeId::of::<C>()
    }

    fn can_clone(&self) -> bool {
        C::cloner().is_some()
    }

    fn empty(&self) -> Box<dyn Pool<W>> {
        Box::new(Self::new())
    }

    fn adopt(&mut self, nursery: &mut dyn Any) {
        let nursery = Self::of(nursery);
        for index in 0..nursery.destinations.len() {
            self.put(nursery.destinations[index], nursery.machines[index].take());
        }
        nursery.destinations.clear();
        nursery.machines.clear();
    }

    fn copy_from(&mut self, other: Option<&dyn Any>) {
        self.machines.clear();
        let Some(other) = other.and_then(<dyn Any>::downcast_ref::<Self>) else {
            return;
        };
        self.machines.reserve_exact(other.machines.capacity());
        // Asking for the cloner inside the loop lets it be inlined.
        let copy = |machine: &Option<C>| Some(C::cloner()?(machine.as_ref()?));
        self.machines.extend(other.machines.iter().map(copy));
    }

    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }
}

/// Numbers the machine types, and holds machines that are spawned while a pool is borrowed.
pub(crate) struct Nurseries<W: ?Sized> {
    /// Only ever looked up. The numbers depend on history, and no behaviour depends on them.
    numbers: hashbrown::HashMap<TypeId, u16>,
    stores: Vec<Box<dyn Pool<W>>>,
    /// The numbers of the stores that are not empty.
    occupied: Vec<u16>,
}

impl<W: ?Sized> Nurseries<W> {
    pub(crate) fn new() -> Self {
        Self {
            numbers: hashbrown::HashMap::new(),
            stores: Vec::new(),
            occupied: Vec::new(),
        }
    }

    /// The number of the pool for `C`, which exists after the next [`deliver`](Self::deliver).
    #[inline]
    pub(crate) fn pool_of<C>(&mut self) -> u16
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        match self.numbers.get(&TypeId::of::<C>()) {
            Some(&pool) => pool,
            None => self.register(Box::new(Store::<C>::new())),
        }
    }

    #[cold]
    fn register(&mut self, store: Box<dyn Pool<W>>) -> u16 {
        let pool = self.stores.len() as u16;
        assert!(pool != Target::NO_POOL, "too many types of coroutine");
        self.numbers.insert(store.machine_type(), pool);
        self.stores.push(store);
        self.occupied.reserve(self.stores.len());
        pool
    }

    pub(crate) fn put<C: 'static>(&mut self, pool: u16, slot: u32, machine: C) {
        let store = Store::of(self.stores[usize::from(pool)].as_any_mut());
        if store.machines.is_empty() {
            self.occupied.push(pool);
        }
        store.machines.push(Some(machine));
        store.destinations.push(slot);
    }

    /// Gives `pools` one pool for each type, and moves the new machines into them.
    #[inline(always)]
    pub(crate) fn deliver(&mut self, pools: &mut Vec<Box<dyn Pool<W>>>) {
        if !self.occupied.is_empty() || pools.len() < self.stores.len() {
            self.deliver_some(pools);
        }
    }

    fn deliver_some(&mut self, pools: &mut Vec<Box<dyn Pool<W>>>) {
        while pools.len() < self.stores.len() {
            pools.push(self.stores[pools.len()].empty());
        }
        while let Some(pool) = self.occupied.pop() {
            let pool = usize::from(pool);
            pools[pool].adopt(self.stores[pool].as_any_mut());
        }
    }

    /// Numbers the types as `pools` has them.
    pub(crate) fn renumber(&mut self, pools: &[Box<dyn Pool<W>>]) {
        *self = Self::new();
        for pool in pools {
            self.register(pool.empty());
        }
    }
}
