//! The names that coroutines are saved under, and the way from a name back to a type.

use alloc::collections::BTreeMap;
use alloc::string::String;
use core::any::TypeId;
use core::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::value::{Value, ValueError};
use super::{LoadError, LoadErrorKind, SaveError};
use crate::base::id::MachineId;
use crate::script::coroutine::Coroutine;
use crate::script::output::TaskOutput;
use crate::script::pool::{Kind, Pool};
use crate::script::pools::Pools;

/// Writes the machine in a slot of a pool.
type Write<W> = fn(&Pool<W>, u32) -> Result<Value, ValueError>;

/// Reads a machine into a pool.
type Read<W> = fn(&Value, &mut Pools<W>) -> Result<MachineId, ValueError>;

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
    readers: BTreeMap<String, Read<W>>,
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
        self.add(name, TypeId::of::<C>(), write::<W, C>, read::<W, C>);
        self
    }

    #[track_caller]
    fn add(&mut self, name: &str, machine: TypeId, write: Write<W>, read: Read<W>) {
        assert!(
            self.readers.insert(name.into(), read).is_none(),
            "the name `{name}` is registered twice: give one of them another with `with_name`"
        );
        self.writers.entry(machine).or_insert((name.into(), write));
    }

    /// The name and the state of the machine in `slot`.
    pub(super) fn write(&self, pool: &Pool<W>, slot: u32) -> Result<(&str, Value), SaveError> {
        let Some((name, write)) = self.writers.get(&pool.kind().id()) else {
            return Err(SaveError::unregistered(pool.name(slot)));
        };
        match write(pool, slot) {
            Ok(state) => Ok((name, state)),
            Err(error) => Err(SaveError::unsavable(Some(name), error)),
        }
    }

    /// Puts a machine in its pool.
    pub(super) fn read(
        &self,
        name: &str,
        state: &Value,
        pools: &mut Pools<W>,
    ) -> Result<MachineId, LoadError> {
        let Some(read) = self.readers.get(name) else {
            let cause = "the registry has no coroutine of that name";
            return Err(LoadError::new(LoadErrorKind::Unregistered, cause).of(name));
        };
        read(state, pools).map_err(|error| LoadError::new(LoadErrorKind::Stale, error).of(name))
    }
}

fn write<W: ?Sized, C: Serialize + 'static>(
    pool: &Pool<W>,
    slot: u32,
) -> Result<Value, ValueError> {
    let machine = pool.get::<C>(slot);
    Value::of(machine.expect("between drains, every row in use has its machine"))
}

fn read<W, C>(state: &Value, pools: &mut Pools<W>) -> Result<MachineId, ValueError>
where
    W: ?Sized + 'static,
    C: Coroutine<W, Output: TaskOutput> + DeserializeOwned + Send + 'static,
{
    let machine: C = state.read()?;
    let pool = pools.pool_of(TypeId::of::<C>(), Kind::of::<C> as fn() -> _);
    let slot = pools[pool].insert(machine);
    Ok(MachineId { pool, slot })
}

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
        }
    }
}

impl<W: ?Sized> fmt::Debug for Registry<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.readers.keys()).finish()
    }
}
