//! The scheduler: its loop, its clocks, and starting coroutines.

mod control;
mod drain;
pub(crate) mod fault;
pub(crate) mod options;
pub(crate) mod pool;
pub(crate) mod remote;
pub(crate) mod snapshot;
#[cfg(feature = "tracing")]
mod trace;

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use self::pool::{Pool, Store};
use self::remote::Call;
use crate::duration::sealed::Nanos;
use crate::state::line::Target;
use crate::state::prefetch::Span;
use crate::state::task::Task;
use crate::sync::Inbox;
use crate::time::{LATEST, Rate};
use crate::{
    Coroutine, Cx, Fault, GameTime, Remote, ResumePoint, SpawnOptions, TaskHandle, TaskOutput,
};

/// Resumes coroutines that run in a world `W`, in a fixed order and with no allocation once warm.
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
    /// Everything but the pools, so that a machine in a pool can borrow it.
    pub(crate) cx: Cx<W>,
    /// Numbered by `cx.nurseries`, which is empty between calls.
    pub(crate) pools: Vec<Box<dyn Pool<W>>>,
    /// Where each pool lay when the drain opened, or nothing.
    spans: Vec<Span>,
    inbox: Arc<Inbox<Call<W>>>,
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

    pub(crate) fn with_home(home: ResumePoint) -> Self {
        Self {
            cx: Cx::new(home),
            pools: Vec::new(),
            spans: Vec::new(),
            inbox: Arc::new(Inbox::new()),
            fault_handler: None,
            faults: VecDeque::new(),
        }
    }

    /// Begins a frame that took `real`. Scaled time advances by that times the time scale.
    pub fn begin_frame(&mut self, real: Duration) {
        let (time, real) = (&mut self.cx.state.time, real.whole_nanos());
        time.begin_frame(real, Rate::of(time.scale).nearest(real));
    }

    /// Begins a frame for an engine that owns the time scale. The scheduler's is not applied.
    pub fn begin_frame_scaled(&mut self, real: Duration, scaled: Duration) {
        let time = &mut self.cx.state.time;
        time.begin_frame(real.whole_nanos(), scaled.whole_nanos());
    }

    /// Begins a fixed step of this length.
    pub fn begin_step(&mut self, step: Duration) {
        self.cx.state.time.begin_step(step.whole_nanos());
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
        for _ in 0..self.cx.state.time.take_steps_owed() {
            self.begin_step(self.fixed_step_length());
            self.drain_point(ResumePoint::FixedStep, world);
        }
        self.drain_point(ResumePoint::Update, world);
        self.drain_point(ResumePoint::LateUpdate, world);
        self.drain_point(ResumePoint::EndOfFrame, world);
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
        self.cx.state.time.fixed_step = step.whole_nanos().min(LATEST);
    }

    /// The length of the steps that [`run_frame`](Self::run_frame) runs.
    pub fn fixed_step_length(&self) -> Duration {
        Duration::from_nanos(self.cx.state.time.fixed_step)
    }

    /// Sets how many steps one [`run_frame`](Self::run_frame) may run: 8 at first. Whole steps
    /// beyond that are dropped, and the fraction of a step is kept.
    pub fn set_max_steps_per_frame(&mut self, steps: u32) {
        self.cx.state.time.max_steps = steps;
    }

    /// How many steps one [`run_frame`](Self::run_frame) may run.
    pub fn max_steps_per_frame(&self) -> u32 {
        self.cx.state.time.max_steps
    }

    /// Sets how fast scaled time runs, from the next frame on. Zero stops it, and the fixed steps
    /// of [`run_frame`](Self::run_frame) with it.
    ///
    /// # Panics
    ///
    /// If `scale` is negative, infinite or NaN.
    #[track_caller]
    pub fn set_time_scale(&mut self, scale: f32) {
        self.cx.set_time_scale(scale);
    }

    /// The scale that was set last, here or by a coroutine. An engine that owns the time scale can
    /// read it after each drain.
    pub fn time_scale(&self) -> f32 {
        self.cx.time_scale()
    }

    /// How many frames have begun.
    pub fn frame(&self) -> u64 {
        self.cx.frame()
    }

    /// How many fixed steps have begun.
    pub fn step(&self) -> u64 {
        self.cx.step()
    }

    /// The readings of the clocks.
    pub fn time(&self) -> GameTime {
        self.cx.time()
    }

    /// The home point, since nobody can ask during a drain. A coroutine has [`Cx::point`].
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
        let pool = self.pool_of::<C>();
        let (handle, slot) = self.cx.admit_spawned(pool, options);
        self.store(pool).put(slot, Some(coroutine));
        handle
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

    /// As [`start`](Self::start), but a coroutine whose owner is paused is only spawned.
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
        self.run(None, world);
        let pool = self.pool_of::<C>();
        let row = self.cx.state.admit(pool, options.owner, options.transient);
        let slot = self.cx.state.tasks[row].slot;
        self.store(pool).put(slot, Some(coroutine));
        self.start_row(row, options, world)
    }

    #[track_caller]
    fn start_row(&mut self, row: u32, options: SpawnOptions, world: &mut W) -> TaskHandle {
        let state = &mut self.cx.state;
        let (handle, task, home) = (state.handle(row), state.tasks[row], state.time.home);
        let point = options.point.unwrap_or(home);
        if task.is(Task::FROZEN) {
            state.enqueue_spawned(row, point);
        } else {
            state.turn.point = point;
            state.begin_turn(row, None);
            self.run(Some(Target::of(&task)), world);
            self.cx.state.turn.point = home;
        }
        self.raise_unhandled();
        handle
    }

    /// The number of the pool for `C`, which is made on first use.
    #[inline]
    pub(crate) fn pool_of<C>(&mut self) -> u16
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        let pool = self.cx.nurseries.pool_of::<C>();
        self.cx.nurseries.deliver(&mut self.pools);
        pool
    }

    #[inline]
    pub(crate) fn store<C: 'static>(&mut self, pool: u16) -> &mut Store<C> {
        Store::of(self.pools[usize::from(pool)].as_any_mut())
    }

    /// A way to make calls from other threads, or from inside the world.
    pub fn remote(&self) -> Remote<W> {
        Remote(Arc::downgrade(&self.inbox))
    }

    /// Sets who hears of coroutines that panic or return an `Err`.
    ///
    /// A fault ends only its own coroutine, and is handed over when the drain has finished. With no
    /// handler, the first one then panics out of the call that saw it. Panics are caught only with
    /// the `std` feature.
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
            .field("running", &self.cx.state.running)
            .finish_non_exhaustive()
    }
}
