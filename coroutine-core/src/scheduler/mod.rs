//! The scheduler: its loop, its clocks, and starting coroutines.

pub(crate) mod calls;
mod control;
mod drain;
mod endings;
pub(crate) mod fault;
pub(crate) mod inspect;
pub(crate) mod remote;
pub(crate) mod snapshot;

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::string::String;
use alloc::sync::Arc;
use core::any::TypeId;
use core::fmt;
use core::time::Duration;

use self::calls::Call;
use self::drain::TakeTurns;
use self::fault::Fault;
use self::remote::Remote;
use self::snapshot::Changes;
use crate::base::clock::LATEST;
use crate::base::id::{MachineId, Owner, PoolId, TaskHandle};
use crate::base::length::sealed::Nanos;
use crate::base::options::SpawnOptions;
use crate::base::own_clocks::Ratio;
use crate::base::point::ResumePoint;
use crate::base::sync::Inbox;
use crate::kernel::TaskId;
use crate::script::control::Control;
use crate::script::coroutine::Coroutine;
use crate::script::cx::Cx;
use crate::script::kind::Kind;
use crate::script::output::TaskOutput;
use crate::script::pools::Pools;

type OwnerNames = Box<dyn Fn(Owner) -> Option<String> + Send>;
type Remarks<W> = Box<dyn Fn(&Scheduler<W>, &inspect::TaskInfo) -> alloc::vec::Vec<String> + Send>;

/// Resumes coroutines that run in a world `W`, in a fixed order and with no allocation once warm.
///
/// The calls that it shares with a [`Cx`], such as `cancel`, `pause` and `notify`, are those of
/// [`Control`].
///
/// ```
/// use coroutine_core::prelude::*;
/// use std::time::Duration;
///
/// #[co::coroutine]
/// fn fuse(#[world] lit: &mut bool) {
///     *lit = true;
///     yield_!(0.5);
///     *lit = false;
/// }
///
/// let (mut scheduler, mut lit) = (Scheduler::new(), false);
/// scheduler.start(fuse(), &mut lit);
/// for _ in 0..5 {
///     scheduler.run_frame(Duration::from_millis(100), &mut lit);
/// }
/// assert!(!lit);
/// assert_eq!(scheduler.running_count(), 0);
/// ```
///
/// # Ticks
///
/// The tick is the fixed step at [`ResumePoint::FixedStep`], and the frame at the other points.
/// Every wait costs at least one tick of the point that it comes back at. Nesting costs none.
///
/// # Order
///
/// A drain resumes whatever is ready at its point in the order the waits were made, whatever their
/// kinds, and each coroutine at most once. What is spawned or woken during a drain runs in a later
/// one. The wall clock is never read, so the same calls give the same run on every platform.
pub struct Scheduler<W: ?Sized> {
    /// It is kept apart from the pools, so that a machine in a pool can borrow it.
    pub(crate) cx: Cx<W>,
    pub(crate) pools: Pools<W>,
    /// A `restore` clones into these and then swaps, so that a panic in a `clone` changes nothing.
    spare_pools: Pools<W>,
    /// The loop over turns, compiled for a plugin's hooks.
    hooked_loop: Option<TakeTurns<W>>,
    pub(crate) owner_names: Option<OwnerNames>,
    pub(crate) remarks: Option<Remarks<W>>,
    pub(crate) changes: Changes,
    pub(crate) inbox: Arc<Inbox<Call<W>>>,
    fault_handler: Option<Box<dyn FnMut(Fault) + Send>>,
    faults: VecDeque<Fault>,
}

impl<W: ?Sized + 'static> Scheduler<W> {
    /// A scheduler whose home point is [`ResumePoint::Update`].
    pub fn new() -> Self {
        Self::with_home(ResumePoint::Update)
    }

    /// A scheduler whose home point is [`ResumePoint::FixedStep`], for a pure simulation driven by
    /// [`run_step`](Self::run_step). Unscaled seconds are read off its step clock.
    pub fn fixed_step() -> Self {
        Self::with_home(ResumePoint::FixedStep)
    }

    fn with_home(home: ResumePoint) -> Self {
        Self {
            cx: Cx::new(home),
            pools: Pools::new(),
            spare_pools: Pools::new(),
            hooked_loop: None,
            owner_names: None,
            remarks: None,
            changes: Changes::default(),
            inbox: Arc::new(Inbox::new()),
            fault_handler: None,
            faults: VecDeque::new(),
        }
    }

    /// Begins a frame that took `real`. Scaled time advances by that times the time scale.
    ///
    /// A frame or a step counts for at most a year, scaled or not, so that no clock runs out.
    pub fn begin_frame(&mut self, real: Duration) {
        let (scale, real) = (Ratio::of(self.time_scale()), real.whole_nanos());
        self.cx.kernel_mut().begin_frame(real, scale.nearest(real));
    }

    /// Begins a frame for an engine that owns the time scale. The scheduler's is not applied.
    pub fn begin_frame_scaled(&mut self, real: Duration, scaled: Duration) {
        self.cx
            .kernel_mut()
            .begin_frame(real.whole_nanos(), scaled.whole_nanos());
    }

    /// Begins a fixed step of this length.
    pub fn begin_step(&mut self, step: Duration) {
        let step = step.whole_nanos();
        self.cx.kernel_mut().begin_step(step, step);
    }

    /// Takes the queued [`Remote`] calls, runs pending clean-ups, and resumes what is ready at
    /// `point`.
    ///
    /// # Panics
    ///
    /// Once the drain is over, if a coroutine failed and there is no [handler](Self::on_fault).
    #[track_caller]
    pub fn drain(&mut self, point: ResumePoint, world: &mut W) {
        self.assert_whole();
        self.drain_point(point, world);
        self.raise_unhandled();
    }

    /// Begins a fixed step and drains [`ResumePoint::FixedStep`].
    ///
    /// # Panics
    ///
    /// As [`drain`](Self::drain) does.
    #[track_caller]
    pub fn run_step(&mut self, step: Duration, world: &mut W) {
        self.begin_step(step);
        self.drain(ResumePoint::FixedStep, world);
    }

    /// Begins a frame, runs the fixed steps that its scaled time owes, and then drains `Update`,
    /// `LateUpdate` and `EndOfFrame`.
    ///
    /// # Panics
    ///
    /// Once the frame is over, if a coroutine failed and there is no [handler](Self::on_fault).
    #[track_caller]
    pub fn run_frame(&mut self, real: Duration, world: &mut W) {
        self.assert_whole();
        self.begin_frame(real);
        for _ in 0..self.cx.kernel_mut().take_steps_owed() {
            self.begin_step(self.fixed_step_length());
            self.drain_point(ResumePoint::FixedStep, world);
        }
        for point in ResumePoint::OF_FRAME {
            self.drain_point(point, world);
        }
        self.raise_unhandled();
    }

    /// Sets the length of the steps that [`run_frame`](Self::run_frame) runs: 1/60 s at first.
    ///
    /// # Panics
    ///
    /// If `step` is zero.
    #[track_caller]
    pub fn set_fixed_step(&mut self, step: Duration) {
        assert!(
            !step.is_zero(),
            "a fixed step must be longer than zero, but it is {step:?}"
        );
        self.cx
            .kernel_mut()
            .set_fixed_step(step.whole_nanos().min(LATEST));
    }

    /// The length of the steps that [`run_frame`](Self::run_frame) runs.
    pub fn fixed_step_length(&self) -> Duration {
        Duration::from_nanos(self.cx.kernel().time().fixed_step)
    }

    /// Sets how many steps one [`run_frame`](Self::run_frame) may run: 8 at first. Whole steps
    /// beyond that are dropped, and the fraction of a step is kept.
    pub fn set_max_steps_per_frame(&mut self, steps: u32) {
        self.cx.kernel_mut().set_max_steps(steps);
    }

    /// How many steps one [`run_frame`](Self::run_frame) may run.
    pub fn max_steps_per_frame(&self) -> u32 {
        self.cx.kernel().time().max_steps
    }

    /// Always the home point, since this cannot be called during a drain. A coroutine has [`Cx::point`].
    pub fn current_point(&self) -> ResumePoint {
        self.cx.point()
    }

    /// Adds a coroutine, which first runs in the next drain of the home point.
    pub fn spawn<C>(&mut self, coroutine: C) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        self.spawn_with(SpawnOptions::new(), coroutine)
    }

    /// Adds a coroutine, which first runs in the next drain of its point.
    pub fn spawn_with<C>(&mut self, options: SpawnOptions, coroutine: C) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        let pool = self.pool_of(TypeId::of::<C>(), Kind::of::<C>);
        let slot = self.pools[pool].insert(coroutine);
        self.admit(MachineId { pool, slot }, options).1
    }

    /// Runs pending clean-ups, then adds a coroutine and runs it now, up to its first wait.
    ///
    /// # Panics
    ///
    /// As [`drain`](Self::drain) does.
    #[track_caller]
    pub fn start<C>(&mut self, coroutine: C, world: &mut W) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        self.start_with(SpawnOptions::new(), coroutine, world)
    }

    /// As [`start`](Self::start), but a coroutine that is paused, by its owner or by `pause_all`, is
    /// only spawned.
    ///
    /// # Panics
    ///
    /// As [`drain`](Self::drain) does.
    #[track_caller]
    pub fn start_with<C>(
        &mut self,
        options: SpawnOptions,
        coroutine: C,
        world: &mut W,
    ) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        self.assert_whole();
        if self.cx.kernel().next_cleanup().is_some() {
            self.run(None, world);
        }
        let pool = self.pool_of(TypeId::of::<C>(), Kind::of::<C>);
        let slot = self.pools[pool].insert(coroutine);
        self.start_machine(MachineId { pool, slot }, options, world)
    }

    // The parts of a spawn that are the same for every type, and so are compiled once.

    fn pool_of(&mut self, id: TypeId, kind: fn() -> Kind<W>) -> PoolId {
        self.pools.pool_of(id, kind)
    }

    fn admit(&mut self, machine: MachineId, options: SpawnOptions) -> (TaskId, TaskHandle) {
        self.cx.kernel_mut().admit(machine, options)
    }

    #[track_caller]
    fn start_machine(
        &mut self,
        machine: MachineId,
        options: SpawnOptions,
        world: &mut W,
    ) -> TaskHandle {
        let (task, handle) = self.admit(machine, options);
        if self.cx.kernel_mut().begin_start(task) {
            self.run(Some(task), world);
        }
        self.raise_unhandled();
        handle
    }

    /// A way to make calls from other threads, or from inside the world.
    pub fn remote(&self) -> Remote<W> {
        Remote(Arc::downgrade(&self.inbox))
    }

    /// Sets who hears of coroutines that panic or return an `Err`.
    ///
    /// A fault ends its coroutine, whose pending `defer!` blocks run, and is handed over when the
    /// drain has finished. With no handler, the first fault then panics out of the call that saw it.
    /// A panic of the handler does too, once the whole call has done its work. Panics are caught only
    /// with the `std` feature.
    pub fn on_fault(&mut self, handler: impl FnMut(Fault) + Send + 'static) {
        self.fault_handler = Some(Box::new(handler));
    }
}

impl<W: ?Sized + 'static> Default for Scheduler<W> {
    fn default() -> Self {
        Self::new()
    }
}

impl<W: ?Sized> fmt::Debug for Scheduler<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheduler")
            .field("frame", &self.cx.frame())
            .field("step", &self.cx.step())
            .field("running", &self.cx.kernel().running_count())
            .finish_non_exhaustive()
    }
}
