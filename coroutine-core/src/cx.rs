//! The scheduler's services.

use alloc::boxed::Box;
use core::fmt;
use core::time::Duration;

use crate::__private::engine::Hooks;
use crate::scheduler::fault::sealed::AnyError;
use crate::scheduler::pool::Nurseries;
use crate::state::State;
use crate::state::leaf::{Key, Until};
use crate::state::storage::NONE;
use crate::state::task::Task;
use crate::time::{Clock, Rate, Unit, checked_scale};
use crate::toolkit::future::Wakers;
use crate::{
    Coroutine, GameTime, Owner, ResumePoint, Signal, SpawnOptions, TaskHandle, TaskOutput, Wait,
    next_tick,
};

/// The scheduler's services, lent to a coroutine while it runs.
///
/// A coroutine asks for it with a parameter `#[cx] cx: &mut Cx<World>`. The methods that it shares
/// with [`Scheduler`](crate::Scheduler) are described in full there.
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
    pub(crate) state: State,
    pub(crate) nurseries: Nurseries<W>,
    pub(crate) wakers: Wakers,
    pub(crate) owner_check: Option<fn(&W, Owner) -> bool>,
    pub(crate) hooks: Hooks<W>,
    // What a pool leaves for the drain: see `Resumed`.
    pub(crate) yielded: Wait,
    pub(crate) failed: Option<Box<dyn AnyError>>,
}

impl<W: ?Sized> Cx<W> {
    pub(crate) fn new(home: ResumePoint) -> Self {
        Self {
            state: State::new(home),
            nurseries: Nurseries::new(),
            wakers: Wakers::default(),
            owner_check: None,
            hooks: Hooks::NONE,
            yielded: next_tick(),
            failed: None,
        }
    }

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
        let state = &self.state;
        let nanos = match state.turn.point {
            ResumePoint::FixedStep => state.time.step_delta,
            _ => state.time.delta,
        };
        Duration::from_nanos(match state.own_clocks(state.running_row()) {
            Some(own) => Rate::of(own.scale).nearest(nanos),
            None => nanos,
        })
    }

    /// [`delta`](Self::delta) in seconds.
    #[inline]
    pub fn delta_secs(&self) -> f32 {
        self.delta().as_secs_f32()
    }

    /// The readings of the scheduler's clocks.
    pub fn time(&self) -> GameTime {
        self.state.time.game_time()
    }

    /// How many frames have begun.
    #[inline]
    pub fn frame(&self) -> u64 {
        self.state.time.read(Clock::Frames)
    }

    /// How many fixed steps have begun.
    #[inline]
    pub fn step(&self) -> u64 {
        self.state.time.read(Clock::Steps)
    }

    /// The point that the coroutine is running at.
    #[inline]
    pub fn point(&self) -> ResumePoint {
        self.state.turn.point
    }

    /// The handle of the spawned coroutine that is running, whatever is nested in it.
    pub fn handle(&self) -> TaskHandle {
        match self.state.running_row() {
            NONE => TaskHandle::default(),
            row => self.state.handle(row),
        }
    }

    /// The owner that the coroutine was spawned with.
    #[inline]
    pub fn owner(&self) -> Option<Owner> {
        self.state.owner_of(self.state.running_row())
    }

    /// Spawns a coroutine with this one's owner and point. It first runs in a later drain.
    pub fn spawn<C>(&mut self, coroutine: C) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        self.spawn_with(SpawnOptions::new(), coroutine)
    }

    /// As [`spawn`](Self::spawn). An owner or a point left unset in `options` is inherited.
    pub fn spawn_with<C>(&mut self, options: SpawnOptions, coroutine: C) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        let pool = self.nurseries.pool_of::<C>();
        let (handle, slot) = self.admit_spawned(pool, options);
        self.nurseries.put(pool, slot, coroutine);
        handle
    }

    /// Queues a new coroutine, and says which slot of `pool` its machine must go in.
    pub(crate) fn admit_spawned(&mut self, pool: u16, options: SpawnOptions) -> (TaskHandle, u32) {
        self.state.interrupt();
        let owner = options.owner.or_else(|| self.owner());
        let point = options.point.unwrap_or(self.point());
        let row = self.state.admit(pool, owner, options.transient);
        self.state.enqueue_spawned(row, point);
        (self.state.handle(row), self.state.tasks[row].slot)
    }

    /// Whether the coroutine has neither ended nor been cancelled.
    pub fn is_running(&self, handle: TaskHandle) -> bool {
        self.state.find(handle).is_some()
    }

    /// Cancels a coroutine, and says whether it was running. Its clean-up runs as soon as this one
    /// suspends. One that cancels itself runs on to its next wait.
    pub fn cancel(&mut self, handle: TaskHandle) -> bool {
        let row = self.state.find(handle);
        row.inspect(|&row| self.state.cancel(row)).is_some()
    }

    /// Cancels the owner's coroutines, and counts them.
    pub fn cancel_owner(&mut self, owner: Owner) -> usize {
        self.state.cancel_owner(owner)
    }

    /// Cancels the owner's coroutines, counts them, and forgets its pause and time scale.
    pub fn remove_owner(&mut self, owner: Owner) -> usize {
        self.state.remove_owner(owner)
    }

    /// Stops a coroutine and its clocks. One that pauses itself runs on to its next wait.
    pub fn pause(&mut self, handle: TaskHandle) {
        if let Some(row) = self.state.find(handle) {
            self.state.set_paused(row, true);
        }
    }

    /// Undoes [`pause`](Self::pause). The coroutine runs in a later drain at the earliest.
    pub fn unpause(&mut self, handle: TaskHandle) {
        if let Some(row) = self.state.find(handle) {
            self.state.set_paused(row, false);
        }
    }

    /// Whether the coroutine is running but paused, by its handle or by its owner.
    pub fn is_paused(&self, handle: TaskHandle) -> bool {
        let row = self.state.find(handle);
        row.is_some_and(|row| self.state.tasks[row].is(Task::FROZEN))
    }

    /// Pauses the owner's coroutines, and those that it gets later.
    pub fn pause_owner(&mut self, owner: Owner) {
        self.state
            .set_owner_pace(owner, |group| group.paused = true);
    }

    /// Undoes [`pause_owner`](Self::pause_owner).
    pub fn unpause_owner(&mut self, owner: Owner) {
        self.state
            .set_owner_pace(owner, |group| group.paused = false);
    }

    /// Whether the owner is paused.
    pub fn is_owner_paused(&self, owner: Owner) -> bool {
        self.state.group(owner).paused
    }

    /// Sets how fast scaled time runs, from the next frame on.
    ///
    /// # Panics
    ///
    /// If `scale` is negative, infinite or NaN.
    #[track_caller]
    pub fn set_time_scale(&mut self, scale: f32) {
        self.state.time.scale = checked_scale(scale);
    }

    /// The scale that was set last, or 1.
    pub fn time_scale(&self) -> f32 {
        self.state.time.scale
    }

    /// Multiplies scaled time for the owner's coroutines, waits under way included.
    ///
    /// # Panics
    ///
    /// If `scale` is negative, infinite or NaN.
    #[track_caller]
    pub fn set_owner_time_scale(&mut self, owner: Owner, scale: f32) {
        let scale = checked_scale(scale);
        self.state
            .set_owner_pace(owner, |group| group.scale = scale);
    }

    /// The owner's time scale, or 1.
    pub fn owner_time_scale(&self, owner: Owner) -> f32 {
        self.state.group(owner).scale
    }

    /// Wakes the coroutines that are waiting for `signal`, for a later drain, and counts them.
    pub fn notify(&mut self, signal: Signal) -> usize {
        self.state.wake(Key::Signal(signal.id()), Until::Tick)
    }

    /// The running coroutine's own clock for waits that come back at `point`.
    #[inline]
    pub(crate) fn own_elapsed(&self, point: ResumePoint, unit: Unit) -> u64 {
        let clock = Clock::of(point, unit);
        self.state.own_reading(self.state.running_row(), clock)
    }

    /// Follows each run of the user's code, within its turn and before its wait is filed.
    #[inline]
    pub(crate) fn after_resume(&mut self, world: &mut W) {
        if let Some(hook) = self.hooks.after_resume {
            hook(world, self);
        }
    }

    /// Whether the machine that holds it is being driven by hand.
    #[inline]
    pub(crate) fn is_detached(&self) -> bool {
        self.state.turn.row == NONE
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
