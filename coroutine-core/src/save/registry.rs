//! The names that coroutines are saved under, and the way from a name back to a type.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::fmt;
use core::panic::{RefUnwindSafe, UnwindSafe};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::machine::{Load, Moves, Reader, Saver, Script, Scripts};
use super::value::{self, ValueError};
use super::{LineError, LoadError, LoadErrorKind, SaveError, Stale};
use crate::script::boxed::{BoxedCloneCoroutine, BoxedCoroutine, without_output};
use crate::script::coroutine::Coroutine;
use crate::script::kind::Kind;
use crate::script::output::TaskOutput;
use crate::script::pool::Pool;

/// Writes the machine in a slot of a pool.
pub(super) type Write<W> = fn(&Pool<W>, u32, Saver<'_>) -> value::Read<()>;

/// Reads a machine into its pool, and gives its slot.
pub(super) type Read<W> = fn(Reader<'_>, &mut Pool<W>) -> value::Read<u32>;

/// The machine inside the box in a slot of a pool.
type Unbox<W> = fn(&Pool<W>, u32) -> Option<&dyn Any>;

/// Gives the machine that replaces a stale one, in a pool of its own.
type Recover<W> = Arc<dyn Fn(&Stale<'_>) -> Option<Pool<W>> + Send + Sync>;

/// A type of machine that can be spawned.
type Spawnable<W> = (fn() -> Kind<W>, Write<W>, Read<W>);

/// The coroutines that can be saved and loaded, by name.
///
/// It needs those that are spawned or boxed. Any other is saved as a part of the one that nests it.
/// [`Registry::all`] makes one of all that have `#[co::coroutine(save)]`.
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
    /// `None` while there are none.
    scripts: Option<Arc<Scripts>>,
    // These are lists, since a game would have to compile a map of each for its own world.
    /// Indexed by `Script::spawnable`.
    spawnable: Vec<Spawnable<W>>,
    /// With the type of the box.
    boxes: Vec<(TypeId, Unbox<W>, Write<W>)>,
    moves: Moves,
    /// In the order of their names.
    recoveries: Vec<(String, Recover<W>)>,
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
            scripts: None,
            spawnable: Vec::new(),
            boxes: Vec::new(),
            moves: Moves::new(),
            recoveries: Vec::new(),
        }
    }

    /// Adds the coroutine that `function` returns, under its bare name.
    ///
    /// It must derive `Serialize` and `Deserialize`. For one written by hand, pass any function
    /// that makes it; the name is then its [`type_name`](Coroutine::type_name).
    ///
    /// # Panics
    ///
    /// If another type has the name, such as another instance of the same generic function.
    #[must_use]
    #[track_caller]
    pub fn with<Arguments, C>(mut self, _function: impl Constructor<Arguments, C>) -> Self
    where
        C: Coroutine<W, Output: TaskOutput + 'static>
            + Serialize
            + DeserializeOwned
            + Send
            + 'static,
    {
        self.add_spawnable::<C>(C::type_name());
        self
    }

    /// As [`with`](Self::with), under a name of your choice.
    ///
    /// A coroutine that is added more than once is saved under its first name, and loads from any.
    ///
    /// # Panics
    ///
    /// If another type has the name.
    #[must_use]
    #[track_caller]
    pub fn with_name<Arguments, C>(
        mut self,
        name: &str,
        _function: impl Constructor<Arguments, C>,
    ) -> Self
    where
        C: Coroutine<W, Output: TaskOutput + 'static>
            + Serialize
            + DeserializeOwned
            + Send
            + 'static,
    {
        self.add_spawnable::<C>(name);
        self
    }

    #[track_caller]
    pub(super) fn add_spawnable<C>(&mut self, name: &str)
    where
        C: Coroutine<W, Output: TaskOutput + 'static>
            + Serialize
            + DeserializeOwned
            + Send
            + 'static,
    {
        let spawnable: Spawnable<W> = (Kind::of::<C>, write::<W, C>, read::<W, C>);
        self.add_giving::<C::Output>(name, Script::of::<W, C>(), spawnable);
    }

    /// The rest of that, which is compiled once for all that have the output `R`.
    #[track_caller]
    fn add_giving<R: TaskOutput + 'static>(
        &mut self,
        name: &str,
        mut script: Script,
        spawnable: Spawnable<W>,
    ) {
        script.without_output = Some(without_output::<W, R>);
        script.spawnable = Some(self.spawnable.len());
        self.spawnable.push(spawnable);
        self.add(name, script);
        self.add_boxes::<R>();
        self.add_boxes::<()>();
    }

    fn add_boxes<R: 'static>(&mut self) {
        self.add_box::<BoxedCoroutine<'static, W, R>>();
        self.add_box::<BoxedCloneCoroutine<'static, W, R>>();
    }

    fn add_box<B: Coroutine<W> + 'static>(&mut self) {
        let id = TypeId::of::<B>();
        if !self.boxes.iter().any(|it| it.0 == id) {
            self.boxes.push((id, unbox::<W, B>, write_unboxed::<W, B>));
        }
    }

    #[track_caller]
    pub(super) fn add(&mut self, name: &str, script: Script) {
        Scripts::add(&mut self.scripts, name, script);
    }

    /// Adds the author's decisions about states that a patch strands: the lines that
    /// [`Conflict::decide`](crate::Conflict::decide) writes, with any comments and blank lines.
    ///
    /// # Errors
    ///
    /// If a line is not such a decision. The error has its number.
    pub fn with_moves(mut self, moves: &str) -> Result<Self, LineError> {
        self.moves.add(moves)?;
        Ok(self)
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
        let recover: Recover<W> = Arc::new(move |stale| {
            let (machine, mut pool) = (recover(stale)?, Pool::new(Kind::of::<C>()));
            pool.insert(machine);
            Some(pool)
        });
        let Err(position) = self.recovery(name) else {
            panic!("`on_stale` is given the name `{name}` twice")
        };
        self.recoveries.insert(position, (name.into(), recover));
        self
    }

    fn recovery(&self, name: &str) -> Result<usize, usize> {
        self.recoveries.binary_search_by(|it| (*it.0).cmp(name))
    }

    pub(super) fn scripts(&self) -> &Scripts {
        self.scripts.as_deref().unwrap_or(Scripts::NONE)
    }

    pub(super) fn shared_scripts(&self) -> Arc<Scripts> {
        self.scripts.clone().unwrap_or_default()
    }

    pub(super) fn moves(&self) -> &Moves {
        &self.moves
    }

    /// The name of the machine in a slot of `pool`, and the way to write it.
    pub(super) fn writer(&self, pool: &Pool<W>, slot: u32) -> Result<(&str, Write<W>), SaveError> {
        let (id, scripts) = (pool.kind().id(), self.scripts());
        let find = || match self.boxes.iter().find(|it| it.0 == id) {
            Some(&(_, unbox, write)) => {
                Some((&*scripts.of_type(unbox(pool, slot)?.type_id())?.name, write))
            }
            None => {
                let script = scripts.of_type(id)?;
                Some((&*script.name, self.spawnable[script.spawnable?].1))
            }
        };
        find().ok_or_else(|| SaveError::unregistered(pool.name(slot), pool.kind().is_boxed()))
    }

    /// The type of what was spawned as `name`, and the way to read it.
    pub(super) fn reader(
        &self,
        name: &str,
        load: &Load<'_>,
    ) -> Result<(Kind<W>, Read<W>), LoadError> {
        let found = self.scripts().find(name, &load.former).and_then(|script| {
            let cause = "it now returns a value, and so cannot be spawned";
            let (kind, _, read) = self.spawnable[script.spawnable.ok_or(cause)?];
            Ok((kind(), read))
        });
        found.map_err(|cause| LoadError::new(LoadErrorKind::Unregistered, cause))
    }

    pub(super) fn recover(&self, name: &str, stale: &Stale<'_>) -> Option<Pool<W>> {
        self.recoveries[self.recovery(name).ok()?].1(stale)
    }
}

fn write<W: ?Sized, C: Serialize + 'static>(
    pool: &Pool<W>,
    slot: u32,
    to: Saver<'_>,
) -> value::Read<()> {
    pool.get::<C>(slot).serialize(to)
}

fn unbox<W: ?Sized, B: Coroutine<W> + 'static>(pool: &Pool<W>, slot: u32) -> Option<&dyn Any> {
    pool.get::<B>(slot).__machine()
}

/// A box that has been spawned is saved as what is in it, and comes back as that.
fn write_unboxed<W: ?Sized, B: Coroutine<W> + 'static>(
    pool: &Pool<W>,
    slot: u32,
    to: Saver<'_>,
) -> value::Read<()> {
    let machine = unbox::<W, B>(pool, slot);
    let script = machine.and_then(|it| Some((it, to.script(it)?.write)));
    let (machine, write) = script.ok_or_else(|| ValueError::new("it is not in the registry"))?;
    write(machine, to)
}

fn read<W, C>(from: Reader<'_>, pool: &mut Pool<W>) -> value::Read<u32>
where
    W: ?Sized + 'static,
    C: Coroutine<W, Output: TaskOutput> + DeserializeOwned + Send + 'static,
{
    match C::deserialize(from) {
        Ok(machine) => Ok(pool.insert(machine)),
        Err(error) => Err(error),
    }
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
            scripts: self.scripts.clone(),
            spawnable: self.spawnable.clone(),
            boxes: self.boxes.clone(),
            moves: self.moves.clone(),
            recoveries: self.recoveries.clone(),
        }
    }
}

impl<W: ?Sized> fmt::Debug for Registry<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.scripts.iter().flat_map(|it| it.by_name.keys());
        f.debug_set().entries(names).finish()
    }
}
