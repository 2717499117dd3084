//! Cancelling, pausing, waking and counting a scheduler's coroutines.

use super::Scheduler;
use crate::{Owner, ResumePoint, Signal, TaskHandle};

impl<W: ?Sized + 'static> Scheduler<W> {
    /// Cancels a coroutine, and says whether it was running.
    ///
    /// It never resumes again. Its `defer!` blocks need the world, so they run at the start of the
    /// next drain of any point, or of the next [`start`](Self::start).
    pub fn cancel(&mut self, handle: TaskHandle) -> bool {
        self.cx.cancel(handle)
    }

    /// Cancels the owner's coroutines in spawn order, and counts them. What is spawned afterwards
    /// is not touched.
    pub fn cancel_owner(&mut self, owner: Owner) -> usize {
        self.cx.cancel_owner(owner)
    }

    /// As [`cancel_owner`](Self::cancel_owner), and forgets the owner's pause and time scale.
    pub fn remove_owner(&mut self, owner: Owner) -> usize {
        self.cx.remove_owner(owner)
    }

    /// Sets a test that is made before each resume or poll of an owned coroutine. If it says no,
    /// the owner is [removed](Self::remove_owner) instead. Sleeping coroutines are not tested.
    pub fn set_owner_check(&mut self, alive: fn(&W, Owner) -> bool) {
        self.cx.owner_check = Some(alive);
    }

    /// Cancels every coroutine in spawn order and runs the clean-ups now, and then does the same to
    /// whatever those spawned. Clocks, settings and owners' pauses and scales stay.
    ///
    /// # Panics
    ///
    /// Once it is done, if a clean-up panicked and there is no [handler](Self::on_fault).
    #[track_caller]
    pub fn clear(&mut self, world: &mut W) {
        self.assert_whole();
        while self.running_count() + self.cx.state.cleanups.len() > 0 {
            self.cx.state.cancel_all();
            self.run(None, world);
        }
        self.raise_unhandled();
    }

    /// Stops a coroutine and all its clocks, the count of ticks included. A signal or an ending
    /// that it waits for is kept for it.
    pub fn pause(&mut self, handle: TaskHandle) {
        self.cx.pause(handle);
    }

    /// Undoes [`pause`](Self::pause). Its owner's pause is separate.
    pub fn unpause(&mut self, handle: TaskHandle) {
        self.cx.unpause(handle);
    }

    /// Whether the coroutine is running but paused, by its handle or by its owner.
    pub fn is_paused(&self, handle: TaskHandle) -> bool {
        self.cx.is_paused(handle)
    }

    /// [Pauses](Self::pause) the owner's coroutines, and those that it gets later.
    pub fn pause_owner(&mut self, owner: Owner) {
        self.cx.pause_owner(owner);
    }

    /// Undoes [`pause_owner`](Self::pause_owner). A handle's pause is separate.
    pub fn unpause_owner(&mut self, owner: Owner) {
        self.cx.unpause_owner(owner);
    }

    /// Whether the owner is paused.
    pub fn is_owner_paused(&self, owner: Owner) -> bool {
        self.cx.is_owner_paused(owner)
    }

    /// Multiplies scaled time and [`Cx::delta`](crate::Cx::delta) for the owner's coroutines, in
    /// waits under way and in those that it gets later. Ticks and unscaled time are not affected.
    ///
    /// # Panics
    ///
    /// If `scale` is negative, infinite or NaN.
    #[track_caller]
    pub fn set_owner_time_scale(&mut self, owner: Owner, scale: f32) {
        self.cx.set_owner_time_scale(owner, scale);
    }

    /// The owner's time scale, or 1.
    pub fn owner_time_scale(&self, owner: Owner) -> f32 {
        self.cx.owner_time_scale(owner)
    }

    /// Wakes the coroutines that are waiting for `signal` now, and counts them.
    pub fn notify(&mut self, signal: Signal) -> usize {
        self.cx.notify(signal)
    }

    /// Whether the coroutine has neither ended nor been cancelled. A paused one is running.
    pub fn is_running(&self, handle: TaskHandle) -> bool {
        self.cx.is_running(handle)
    }

    /// How many spawned coroutines are running.
    pub fn running_count(&self) -> usize {
        self.cx.state.running
    }

    /// How many coroutines wait to come back at `point`, found by looking at each one. A combinator
    /// counts at every point that it waits for.
    pub fn waiting_count(&self, point: ResumePoint) -> usize {
        self.cx.state.waiting_count(point)
    }
}
