//! The machines, stored inline in a pool for each type.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::{Any, TypeId};

use super::fault::sealed::IntoError;
use crate::state::line::Target;
use crate::state::prefetch::Span;
use crate::state::storage;
use crate::{Coroutine, Cx, Inspector, Step, TaskOutput};

/// What came of the latest resume.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Resumed {
    /// It yielded the wait that the stretch goes on with.
    Again,
    /// Its wait is in `Cx::yielded`, so that this type fits a register.
    Yielded,
    /// It returned, and its machine has been dropped.
    Completed,
    /// It returned the error in `Cx::failed`, and its machine is still there.
    Failed,
}

/// A [`Store`] of any type. Which slots are taken is recorded in `State::slots`.
pub(crate) trait Pool<W: ?Sized>: Send {
    fn resume(&mut self, slot: u32, world: &mut W, cx: &mut Cx<W>) -> Resumed;
    /// Resumes the machine in `slot`, and then its neighbours for as long as the stretch has them.
    /// `pool` is its own number. It runs no hook between them.
    fn resume_many(&mut self, pool: u16, slot: u32, world: &mut W, cx: &mut Cx<W>) -> Resumed;
    /// Runs a machine's clean-up and drops it. An empty slot is left alone, as by `discard`.
    fn cancel(&mut self, slot: u32, world: &mut W, cx: &mut Cx<W>);
    fn discard(&mut self, slot: u32);
    fn span(&self) -> Span;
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
    // Not `always`: a long body is better called from the loop below than copied into it.
    #[inline]
    fn resume(&mut self, slot: u32, world: &mut W, cx: &mut Cx<W>) -> Resumed {
        let place = &mut self.machines[slot as usize];
        let Some(machine) = place else {
            unreachable!("a live coroutine has a machine");
        };
        #[cfg(feature = "tracing")]
        let _span = super::trace::enter(machine.name(), || cx.handle());
        match machine.resume(world, cx) {
            Step::Yielded(wait) if cx.state.stretches(&wait) => Resumed::Again,
            Step::Yielded(wait) => {
                cx.yielded = wait;
                Resumed::Yielded
            }
            Step::Complete(output) => {
                cx.after_resume(world);
                if let Some(error) = output.into_task_error() {
                    cx.failed = Some(error);
                    return Resumed::Failed;
                }
                *place = None;
                Resumed::Completed
            }
        }
    }

    fn resume_many(&mut self, pool: u16, mut slot: u32, world: &mut W, cx: &mut Cx<W>) -> Resumed {
        let mut stride = cx.state.checked_stride();
        loop {
            let resumed = self.resume(slot, world, cx);
            if resumed != Resumed::Again {
                return resumed;
            }
            match cx.state.advance_in(pool, &mut stride) {
                Some(next) => slot = next,
                None => return resumed,
            }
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

    fn span(&self) -> Span {
        Span::of(&self.machines)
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
    /// The latest look-up, since spawns come in bursts of one type.
    latest: Option<(TypeId, u16)>,
    stores: Vec<Box<dyn Pool<W>>>,
    /// The numbers of the stores that are not empty.
    occupied: Vec<u16>,
}

impl<W: ?Sized> Nurseries<W> {
    pub(crate) fn new() -> Self {
        Self {
            numbers: hashbrown::HashMap::new(),
            latest: None,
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
        match self.latest {
            Some((machine, pool)) if machine == TypeId::of::<C>() => pool,
            _ => self.look_up(TypeId::of::<C>(), || Box::new(Store::<C>::new())),
        }
    }

    fn look_up(&mut self, machine: TypeId, new: fn() -> Box<dyn Pool<W>>) -> u16 {
        let known = self.numbers.get(&machine).copied();
        let pool = known.unwrap_or_else(|| self.register(new()));
        self.latest = Some((machine, pool));
        pool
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
