//! The scheduler's services.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::fmt;
use core::time::Duration;

use super::cleanup::Cleanup;
use super::control::Control;
use super::coroutine::Coroutine;
use super::hold::Hold;
use super::hooks::{HookPointers, PartEdge};
use super::kind::Kind;
use super::output::TaskOutput;
use super::pool::Pool;
use super::pools::{PendingSpawns, Pools};
use super::turns::OwnerCheck;
use super::wakers::Wakers;
use crate::base::clock::Unit;
use crate::base::id::{MachineId, Owner, TaskHandle};
use crate::base::options::SpawnOptions;
use crate::base::point::ResumePoint;
use crate::base::unwind::FirstPanic;
use crate::kernel::Kernel;

/// The scheduler's services, lent to a coroutine while it runs.
///
/// A coroutine asks for it with a parameter `#[cx] cx: &mut Cx<World>`. What it shares with a
/// [`Scheduler`](crate::Scheduler) is the trait [`Control`].
///
/// ```
/// use coroutine_core::prelude::*;
/// use std::time::Duration;
///
/// #[co::coroutine]
/// fn fall(#[world] height: &mut f32, #[cx] cx: &mut Cx<f32>) {
///     while *height > 0.0 {
///         yield_!();
///         *height -= 10.0 * cx.delta_secs();
///     }
///     cx.notify(Signal::named("landed"));
/// }
///
/// let (mut scheduler, mut height) = (Scheduler::new(), 5.0);
/// scheduler.start(fall(), &mut height);
/// for _ in 0..2 {
///     scheduler.run_frame(Duration::from_millis(100), &mut height);
/// }
/// assert_eq!(height, 3.0);
/// ```
pub struct Cx<W: ?Sized> {
    kernel: Kernel,
    spawns: PendingSpawns<W>,
    wakers: Wakers,
    pub(crate) cleanup: Cleanup,
    pub(crate) owner_check: OwnerCheck<W>,
    /// A panic that is no coroutine's fault, which waits for the end of the scheduler's call.
    pub(crate) stray_panic: FirstPanic,
    pub(crate) hooks: Option<HookPointers<W>>,
    pub(crate) hook_data: Option<Box<dyn Any + Send>>,
    pub(crate) part_hook: Option<fn(PartEdge)>,
    pub(super) hold: Option<Hold>,
    /// The owners that spawns have named since `after_resume` last ran, if there are hooks.
    pub(crate) named_owners: Vec<Owner>,
}

/// What a spawn takes over from the coroutine that is running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kinship {
    Unrelated,
    /// Its owner and point, where the options leave them unset.
    Inherits,
    /// Its owner, point and transience. The child also ends with it.
    Child,
}

impl<W: ?Sized> Cx<W> {
    /// A context for driving a machine by hand, in a unit test say.
    ///
    /// Its clocks stand at zero, and what is spawned on it never runs. Each resume ends the wait
    /// that the machine stands at, except that conditions, instructions and futures are polled.
    pub fn detached() -> Self {
        Self::new(ResumePoint::Update)
    }

    /// The length of this tick: the step at [`ResumePoint::FixedStep`], else the scaled frame.
    /// The owner's time scale is applied.
    #[inline]
    pub fn delta(&self) -> Duration {
        Duration::from_nanos(self.kernel.delta())
    }

    /// [`delta`](Self::delta) in seconds.
    #[inline]
    pub fn delta_secs(&self) -> f32 {
        self.delta().as_secs_f32()
    }

    /// This coroutine's own clock: the one that a wait in seconds, made now, would count on.
    ///
    /// It stops in a pause, and follows the owner's time scale and a fast-forward. It is the step
    /// clock at [`ResumePoint::FixedStep`], and the frame clock elsewhere. Only the difference between
    /// two of one coroutine's readings of the same clock has a meaning.
    #[inline]
    pub fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.kernel.reading_here(Unit::Scaled))
    }

    /// The point that the coroutine is running at.
    #[inline]
    pub fn point(&self) -> ResumePoint {
        self.kernel.point()
    }

    /// The handle of the spawned coroutine that is running, whatever is nested in it.
    #[inline]
    pub fn handle(&self) -> TaskHandle {
        self.kernel.current_handle()
    }

    /// The owner that the coroutine was spawned with.
    #[inline]
    pub fn owner(&self) -> Option<Owner> {
        self.kernel.current_owner()
    }

    /// Whether this coroutine, or one that it descends from, is being [skipped](crate::Control::set_fast_forward).
    /// A line of dialogue can then do without the player's key.
    pub fn is_fast_forwarding(&self) -> bool {
        (self.kernel.current_task()).is_some_and(|task| self.kernel.switches(task).fast_forward)
    }

    /// Spawns a coroutine with this one's owner and point. It first runs in a later drain.
    ///
    /// What a `defer!` block spawns gets the point that this coroutine is running at or, if it has
    /// been cancelled, that of its first wait. It has no owner if this one's has been removed, or the
    /// [owner check](crate::Scheduler::set_owner_check) says that it has gone.
    pub fn spawn<C>(&mut self, coroutine: C) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        self.spawn_as(Kinship::Inherits, SpawnOptions::new(), coroutine)
    }

    /// As [`spawn`](Self::spawn). An owner or a point left unset in `options` is inherited.
    pub fn spawn_with<C>(&mut self, options: SpawnOptions, coroutine: C) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        self.spawn_as(Kinship::Inherits, options, coroutine)
    }

    /// As [`spawn`](Self::spawn), for a helper that must not outlive this coroutine.
    ///
    /// The child is cancelled when the spawned coroutine that made it is cancelled, returns or
    /// fails. Children clean up in spawn order, each after its own: before a parent that was
    /// cancelled, and after one that ended by itself. They are paused and fast-forwarded with their
    /// parent, and are transient if it is.
    ///
    /// ```
    /// use coroutine_core::prelude::*;
    /// use std::time::Duration;
    ///
    /// #[co::coroutine]
    /// fn hum() {
    ///     loop { yield_!(0.1); }
    /// }
    ///
    /// #[co::coroutine]
    /// fn charge(#[cx] cx: &mut Cx<()>) {
    ///     cx.spawn_child(hum());
    ///     yield_!(1.0);
    /// }
    ///
    /// let mut scheduler = Scheduler::new();
    /// scheduler.start(charge(), &mut ());
    /// assert_eq!(scheduler.running_count(), 2);
    /// scheduler.run_frame(Duration::from_secs(1), &mut ());
    /// assert_eq!(scheduler.running_count(), 0);
    /// ```
    pub fn spawn_child<C>(&mut self, coroutine: C) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        self.spawn_as(Kinship::Child, SpawnOptions::new(), coroutine)
    }
}

/// For the layers above.
impl<W: ?Sized> Cx<W> {
    pub(crate) fn new(home: ResumePoint) -> Self {
        Self {
            kernel: Kernel::new(home),
            spawns: PendingSpawns::new(),
            wakers: Wakers::default(),
            cleanup: Cleanup::default(),
            owner_check: None,
            stray_panic: FirstPanic::default(),
            hooks: None,
            hook_data: None,
            part_hook: None,
            hold: None,
            named_owners: Vec::new(),
        }
    }

    #[inline(always)]
    pub(crate) fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    #[inline(always)]
    pub(crate) fn kernel_mut(&mut self) -> &mut Kernel {
        &mut self.kernel
    }

    #[inline(always)]
    pub(crate) fn wakers(&mut self) -> &mut Wakers {
        &mut self.wakers
    }

    pub(crate) fn spawn_as<C>(
        &mut self,
        kinship: Kinship,
        options: SpawnOptions,
        coroutine: C,
    ) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        let (handle, pool) = self.admit(
            kinship,
            options,
            TypeId::of::<C>(),
            &(Kind::of::<C> as fn() -> Kind<W>),
        );
        pool.insert(coroutine);
        handle
    }

    /// Spawns the one machine of `pool`, inheriting nothing.
    pub(crate) fn spawn_from(&mut self, options: SpawnOptions, pool: &mut Pool<W>) {
        let kind = *pool.kind();
        let (_, pending) = self.admit(Kinship::Unrelated, options, kind.id(), &|| kind);
        pending.take_from(pool, |_| {});
    }

    /// The part of a spawn that is the same for every type. Says where the machine must go.
    fn admit(
        &mut self,
        kinship: Kinship,
        options: SpawnOptions,
        id: TypeId,
        kind: &dyn Fn() -> Kind<W>,
    ) -> (TaskHandle, &mut Pool<W>) {
        let is_cleanup = self.cleanup.is_under_way;
        let mut given = match kinship {
            Kinship::Unrelated => SpawnOptions::new(),
            Kinship::Inherits | Kinship::Child => self.kernel.inheritance(is_cleanup),
        };
        let inherited = (given.owner).filter(|_| options.owner.is_none() && !options.unowned);
        let parent = (self.kernel.current_task()).filter(|_| kinship == Kinship::Child);
        (given.point, given.owner) = (options.point.or(given.point), options.owner.or(inherited));
        given.transient = options.transient || parent.is_some() && self.handle().is_transient();
        given.ignores_pause_all |= options.ignores_pause_all;
        if self.hooks.is_some() {
            self.named_owners.extend(options.owner);
        }
        let (task, handle) = self.kernel.admit(MachineId::NONE, given);
        if is_cleanup && inherited.is_some() && self.owner_check.is_some() {
            self.cleanup.heirs.push(handle);
        }
        if let Some(parent) = parent {
            self.kernel.adopt(parent, task);
        }
        (handle, self.spawns.pool_for(task, id, kind))
    }

    /// Moves the machines that have been spawned here to their pools.
    #[inline(always)]
    pub(crate) fn deliver(&mut self, pools: &mut Pools<W>, world: &W) {
        if !self.spawns.is_empty() {
            self.spawns.deliver(pools, &mut self.kernel);
            self.settle_heirs(world);
        }
    }

    /// Whether the machine that holds it is being driven by hand.
    #[inline]
    pub(crate) fn is_detached(&self) -> bool {
        self.kernel.current_task().is_none()
    }
}

impl<W: ?Sized> fmt::Debug for Cx<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cx")
            .field("handle", &self.handle())
            .field("owner", &self.owner())
            .field("point", &self.point())
            .field("frame", &self.frame())
            .finish_non_exhaustive()
    }
}
