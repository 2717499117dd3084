//! A pool for each type of machine, and the spawns that are on their way to one.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::any::TypeId;
use core::ops::{Index, IndexMut};

use super::kind::Kind;
use super::pool::Pool;
use crate::base::id::{MachineId, PoolId};
use crate::base::unwind::for_each_despite_panic;
use crate::kernel::{Kernel, TaskId};

pub(crate) struct Pools<W: ?Sized> {
    pools: Vec<Pool<W>>,
    numbers: Numbers,
}

/// The pool of each type. It knows no world, so that a game need not compile the map again.
struct Numbers {
    all: BTreeMap<TypeId, PoolId>,
    /// The latest look-up, since spawns come in bursts of one type.
    latest: Option<(TypeId, PoolId)>,
}

impl Numbers {
    #[inline(never)]
    fn look_up(&mut self, id: TypeId) -> Option<PoolId> {
        let pool = *self.all.get(&id)?;
        self.latest = Some((id, pool));
        Some(pool)
    }

    fn set(&mut self, id: TypeId, pool: PoolId) {
        self.all.insert(id, pool);
        self.latest = Some((id, pool));
    }
}

impl<W: ?Sized> Index<PoolId> for Pools<W> {
    type Output = Pool<W>;

    #[inline(always)]
    fn index(&self, pool: PoolId) -> &Pool<W> {
        &self.pools[usize::from(pool.0)]
    }
}

impl<W: ?Sized> IndexMut<PoolId> for Pools<W> {
    #[inline(always)]
    fn index_mut(&mut self, pool: PoolId) -> &mut Pool<W> {
        &mut self.pools[usize::from(pool.0)]
    }
}

impl<W: ?Sized> Pools<W> {
    pub(crate) const fn new() -> Self {
        Self {
            pools: Vec::new(),
            numbers: Numbers {
                all: BTreeMap::new(),
                latest: None,
            },
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Pool<W>> {
        self.pools.iter()
    }

    /// The number of the pool for the type `id`, which is made on first use.
    #[inline]
    pub(crate) fn pool_of(&mut self, id: TypeId, kind: impl FnOnce() -> Kind<W>) -> PoolId {
        match self.numbers.latest {
            Some((latest, pool)) if latest == id => pool,
            _ => self.numbers.look_up(id).unwrap_or_else(|| self.add(kind)),
        }
    }

    #[cold]
    fn add(&mut self, kind: impl FnOnce() -> Kind<W>) -> PoolId {
        let (kind, pool) = (kind(), PoolId(self.pools.len() as u16));
        assert!(pool != MachineId::NONE.pool, "too many types of coroutine");
        self.numbers.set(kind.id(), pool);
        self.pools.push(Pool::new(kind));
        pool
    }

    /// Asks for a machine's memory ahead of its turn. An id that is not valid does no harm.
    #[inline(always)]
    pub(crate) fn prefetch(&self, machine: Option<MachineId>) {
        if let Some(MachineId { pool, slot }) = machine
            && let Some(pool) = self.pools.get(usize::from(pool.0))
        {
            pool.prefetch(slot);
        }
    }

    pub(crate) fn name(&self, machine: MachineId) -> &'static str {
        self[machine.pool].name(machine.slot)
    }

    /// Drops a machine, if it is still there, and gives back its slot.
    #[inline]
    pub(crate) fn remove(&mut self, machine: MachineId) {
        self[machine.pool].empty(machine.slot);
        self[machine.pool].release(machine.slot);
    }

    pub(crate) fn clear(&mut self) {
        for_each_despite_panic(&mut self.pools, Pool::clear);
    }

    /// Empties the pools, and gives the types of `other` the numbers that they have there.
    pub(crate) fn clear_like(&mut self, other: &Self) {
        self.clear();
        for (number, source) in other.pools.iter().enumerate() {
            let id = source.kind().id();
            if self
                .pools
                .get(number)
                .is_some_and(|pool| pool.kind().id() == id)
            {
                continue;
            }
            let found = self.pool_of(id, || *source.kind());
            self.pools.swap(number, found.0.into());
            self.numbers.set(self[found].kind().id(), found);
            self.numbers.set(id, PoolId(number as u16));
        }
    }

    /// Gives each pool the room that its twin in `other` has. They are numbered alike.
    pub(crate) fn reserve_like(&mut self, other: &Self) {
        for (pool, twin) in self.pools.iter_mut().zip(&other.pools) {
            pool.reserve_like(twin);
        }
    }

    /// Becomes a copy of `other`, keeping its own memory.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.clear_like(other);
        for (pool, source) in self.pools.iter_mut().zip(&other.pools) {
            pool.copy_from(source);
        }
    }
}

/// Holds the machines that are spawned while a pool is borrowed to run one of its own.
pub(crate) struct PendingSpawns<W: ?Sized> {
    /// Their numbers are not those of the scheduler's pools.
    pools: Pools<W>,
    /// For each pool, the tasks whose machines it holds.
    tasks: Vec<Vec<TaskId>>,
    /// The pools that are not empty.
    occupied: Vec<PoolId>,
}

impl<W: ?Sized> PendingSpawns<W> {
    pub(crate) const fn new() -> Self {
        Self {
            pools: Pools::new(),
            tasks: Vec::new(),
            occupied: Vec::new(),
        }
    }

    /// The pool in which the caller puts the machine of `task`.
    pub(crate) fn pool_for(
        &mut self,
        task: TaskId,
        id: TypeId,
        kind: &dyn Fn() -> Kind<W>,
    ) -> &mut Pool<W> {
        let pool = self.pools.pool_of(id, kind);
        if self.tasks.len() < self.pools.pools.len() {
            self.tasks.push(Vec::new());
            self.occupied.reserve(self.tasks.len());
        }
        let tasks = &mut self.tasks[usize::from(pool.0)];
        if tasks.is_empty() {
            self.occupied.push(pool);
        }
        tasks.push(task);
        &mut self.pools[pool]
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.occupied.is_empty()
    }

    /// Moves the machines into `pools`, and tells the kernel where they are.
    pub(crate) fn deliver(&mut self, pools: &mut Pools<W>, kernel: &mut Kernel) {
        while let Some(pending) = self.occupied.pop() {
            let from = &mut self.pools[pending];
            let pool = pools.pool_of(from.kind().id(), || *from.kind());
            let mut tasks = self.tasks[usize::from(pending.0)].drain(..);
            pools[pool].take_from(from, |slot| {
                let task = tasks.next().expect("each machine has its task");
                kernel.set_machine(task, MachineId { pool, slot });
            });
        }
    }
}
