//! The names that coroutines are saved under, and the way from a name back to a type.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::TypeId;
use core::cell::OnceCell;
use core::fmt;
use core::panic::{RefUnwindSafe, UnwindSafe};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::patch::{Load, Rules, Scope};
use super::value::{Raw, ValueDeserializer, ValueError, ValueSerializer};
use super::{LoadError, LoadErrorKind, SaveError, Stale};
use crate::base::id::{MachineId, PoolId};
use crate::script::coroutine::Coroutine;
use crate::script::kind::Kind;
use crate::script::output::TaskOutput;
use crate::script::pool::Pool;
use crate::script::pools::Pools;

/// Writes the machine in a slot of a pool.
pub(super) type Write<W> = fn(&Pool<W>, u32, ValueSerializer<'_>) -> Result<(), ValueError>;

/// Reads a machine into its pool, and gives its slot.
pub(super) type Read<W> = fn(ValueDeserializer<'_>, &mut Pool<W>) -> Result<u32, ValueError>;

/// A type of machine, and the way to read it.
type Reader<W> = (fn() -> Kind<W>, Read<W>);

/// Puts the machine that replaces a stale one in its pool.
type Recover<W> = Arc<dyn Fn(&Stale<'_>, &mut Pools<W>) -> Option<MachineId> + Send + Sync>;

/// The registered coroutines that say, with `#[save(was = ..)]`, that they once had each name.
type Claims<W> = BTreeMap<&'static str, Vec<(String, Reader<W>)>>;

/// Worked out once in a load, and only if it meets an unknown name.
pub(super) type FormerNames<W> = OnceCell<Claims<W>>;

/// The coroutines that can be saved and loaded, by name.
///
/// It needs only those that are spawned. One that is nested is saved as part of its parent.
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[co::coroutine]
/// #[derive(Serialize, Deserialize)]
/// fn patrol(#[world] log: &mut Vec<String>, post: u32) {
///     yield_!(1.0);
///     log.push(format!("all quiet at post {post}"));
/// }
///
/// // It was once called `guard`, and players still have saves from then.
/// let registry = Registry::new().with(patrol).with_name("guard", patrol);
/// ```
pub struct Registry<W: ?Sized> {
    writers: BTreeMap<TypeId, (String, Write<W>)>,
    readers: BTreeMap<String, Reader<W>>,
    recoveries: BTreeMap<String, Recover<W>>,
}

/// A function that returns a `C`. It is never called: it stands for a type that has no name.
#[diagnostic::on_unimplemented(
    message = "a registry takes the function that makes a coroutine, not `{Self}`",
    note = "write `.with(patrol)` rather than `.with(patrol(..))`; the function may have up to 16 parameters"
)]
pub trait Constructor<Arguments, C> {}

macro_rules! constructors {
    () => {
        impl<F: FnOnce() -> C, C> Constructor<(), C> for F {}
    };
    ($first:ident $($rest:ident)*) => {
        impl<F, C, $first, $($rest),*> Constructor<($first, $($rest,)*), C> for F
        where
            F: FnOnce($first, $($rest),*) -> C,
        {
        }

        constructors!($($rest)*);
    };
}

constructors!(A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14 A15 A16);

impl<W: ?Sized + 'static> Registry<W> {
    /// An empty registry.
    pub const fn new() -> Self {
        Self {
            writers: BTreeMap::new(),
            readers: BTreeMap::new(),
            recoveries: BTreeMap::new(),
        }
    }

    /// Adds the coroutine that `function` returns, under its bare name.
    ///
    /// It must derive `Serialize` and `Deserialize`. For one written by hand, pass any function
    /// that makes it; the name is then its [`type_name`](Coroutine::type_name).
    ///
    /// # Panics
    ///
    /// If the name is taken, as it is by another instance of the same generic function.
    #[must_use]
    #[track_caller]
    pub fn with<Arguments, C>(self, function: impl Constructor<Arguments, C>) -> Self
    where
        C: Coroutine<W, Output: TaskOutput> + Serialize + DeserializeOwned + Send + 'static,
    {
        self.with_name(C::type_name(), function)
    }

    /// As [`with`](Self::with), under a name of your choice.
    ///
    /// A coroutine that is added more than once is saved under its first name, and loads from any.
    ///
    /// # Panics
    ///
    /// If the name is taken.
    #[must_use]
    #[track_caller]
    pub fn with_name<Arguments, C>(
        mut self,
        name: &str,
        _function: impl Constructor<Arguments, C>,
    ) -> Self
    where
        C: Coroutine<W, Output: TaskOutput> + Serialize + DeserializeOwned + Send + 'static,
    {
        self.add(name, write::<W, C>, (Kind::of::<C>, read::<W, C>));
        self
    }

    #[track_caller]
    fn add(&mut self, name: &str, write: Write<W>, reader: Reader<W>) {
        assert!(
            self.readers.insert(name.into(), reader).is_none(),
            "the name `{name}` is registered twice: give one of them another with `with_name`"
        );
        let machine = reader.0().id();
        self.writers.entry(machine).or_insert((name.into(), write));
    }

    /// Gives a way back for a running coroutine that was saved as `name`, and that no longer fits
    /// its function or is no longer registered.
    ///
    /// What `recover` returns takes over the handle, owner, pause, parent and children. It starts as
    /// if it had been spawned after the load, at the point of the first saved wait. The old `defer!`
    /// blocks do not run, and those who wait for the handle wait on. With `None`,
    /// [`OnStale`](crate::OnStale) decides. To be saved in its turn, it must be registered too.
    ///
    /// ```
    /// use coroutine_core::Stale;
    /// use coroutine_core::prelude::*;
    ///
    /// #[co::coroutine]
    /// #[derive(Serialize, Deserialize)]
    /// fn haggle(#[world] gold: &mut u32, stake: u32) {
    ///     yield_!(60.0);
    ///     *gold += 2 * stake;
    /// }
    ///
    /// #[co::coroutine]
    /// fn refund(#[world] gold: &mut u32, stake: u32) {
    ///     *gold += stake;
    /// }
    ///
    /// let (mut scheduler, mut gold) = (Scheduler::new(), 0);
    /// scheduler.start(haggle(30), &mut gold);
    /// let save = scheduler.save(&Registry::new().with(haggle))?;
    ///
    /// // The next release has no haggling.
    /// let registry = Registry::new()
    ///     .on_stale("haggle", |stale: &Stale| Some(refund(stale.local("stake")?)));
    /// assert_eq!(scheduler.load(&registry, &save)?.replaced.len(), 1);
    /// scheduler.run_frame(std::time::Duration::ZERO, &mut gold);
    /// assert_eq!(gold, 30);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If `name` has one already.
    #[must_use]
    #[track_caller]
    pub fn on_stale<C>(
        mut self,
        name: &str,
        recover: impl Fn(&Stale<'_>) -> Option<C> + Send + Sync + 'static,
    ) -> Self
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        let recover: Recover<W> =
            Arc::new(move |stale, pools| Some(insert(recover(stale)?, pools)));
        assert!(
            self.recoveries.insert(name.into(), recover).is_none(),
            "`on_stale` is given the name `{name}` twice"
        );
        self
    }

    /// The name of the machines in `pool`, of which `slot` holds one, and the way to write them.
    pub(super) fn writer(&self, pool: &Pool<W>, slot: u32) -> Result<(&str, Write<W>), SaveError> {
        match self.writers.get(&pool.kind().id()) {
            Some((name, write)) => Ok((name, *write)),
            None => Err(SaveError::unregistered(
                pool.name(slot),
                pool.kind().is_boxed(),
            )),
        }
    }

    /// The way to read what was saved as `name`, and the pool that it goes to.
    pub(super) fn reader(
        &self,
        name: &str,
        former: &FormerNames<W>,
        pools: &mut Pools<W>,
    ) -> Result<(Read<W>, PoolId), LoadError> {
        let mut found = |&(kind, read): &Reader<W>| Ok((read, pools.pool_of(kind().id(), kind)));
        if let Some(reader) = self.readers.get(name) {
            return found(reader);
        }
        let claims = former.get_or_init(|| self.former_names()).get(name);
        let cause = match claims.map_or(&[][..], Vec::as_slice) {
            [(_, reader)] => return found(reader),
            [] => String::from(
                "the registry has no coroutine of that name; add it with `Registry::with`, or write \
                 `#[save(was = \"..\")]` on what it has become",
            ),
            [(first, _), (second, _), ..] => format!(
                "both `{first}` and `{second}` say that they once had that name; choose one with \
                 `Registry::with_name`"
            ),
        };
        Err(LoadError::new(LoadErrorKind::Unregistered, cause).of(name))
    }

    /// A machine tells its function only to a load, so each is asked to load from nothing.
    fn former_names(&self) -> Claims<W> {
        let (load, mut claims) = (Load::bare(Rules::Format2), Claims::new());
        for (name, _) in self.writers.values() {
            let (kind, read) = self.readers[name];
            _ = read(
                ValueDeserializer::root(Raw::MISSING, &Scope::of(&load)),
                &mut Pool::new(kind()),
            );
            for former in load.root.take().iter().flat_map(|it| it.former_names(0)) {
                claims
                    .entry(former)
                    .or_default()
                    .push((name.clone(), (kind, read)));
            }
        }
        claims
            .values_mut()
            .for_each(|all| all.sort_by(|a, b| a.0.cmp(&b.0)));
        claims
    }

    pub(super) fn recover(
        &self,
        name: &str,
        stale: &Stale<'_>,
        pools: &mut Pools<W>,
    ) -> Option<MachineId> {
        self.recoveries.get(name)?(stale, pools)
    }
}

fn write<W: ?Sized, C: Serialize + 'static>(
    pool: &Pool<W>,
    slot: u32,
    to: ValueSerializer<'_>,
) -> Result<(), ValueError> {
    match pool.get::<C>(slot) {
        Some(machine) => machine.serialize(to),
        None => unreachable!("between drains, every slot in use has its machine"),
    }
}

fn read<W, C>(from: ValueDeserializer<'_>, pool: &mut Pool<W>) -> Result<u32, ValueError>
where
    W: ?Sized + 'static,
    C: Coroutine<W, Output: TaskOutput> + DeserializeOwned + Send + 'static,
{
    match C::deserialize(from) {
        Ok(machine) => Ok(pool.insert(machine)),
        Err(error) => Err(error),
    }
}

fn insert<W, C>(machine: C, pools: &mut Pools<W>) -> MachineId
where
    W: ?Sized + 'static,
    C: Coroutine<W, Output: TaskOutput> + Send + 'static,
{
    let pool = pools.pool_of(TypeId::of::<C>(), Kind::of::<C> as fn() -> _);
    let slot = pools[pool].insert(machine);
    MachineId { pool, slot }
}

// A load only calls the functions of `on_stale`, so a panic leaves nothing here half changed.
impl<W: ?Sized> UnwindSafe for Registry<W> {}
impl<W: ?Sized> RefUnwindSafe for Registry<W> {}

impl<W: ?Sized + 'static> Default for Registry<W> {
    fn default() -> Self {
        Self::new()
    }
}

impl<W: ?Sized> Clone for Registry<W> {
    fn clone(&self) -> Self {
        Self {
            writers: self.writers.clone(),
            readers: self.readers.clone(),
            recoveries: self.recoveries.clone(),
        }
    }
}

impl<W: ?Sized> fmt::Debug for Registry<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.readers.keys()).finish()
    }
}
