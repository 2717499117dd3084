//! Cancelling, pausing, waking and counting a scheduler's coroutines.

use super::Scheduler;
use crate::base::id::{Owner, TaskHandle};
use crate::base::options::SpawnOptions;
use crate::base::point::ResumePoint;
use crate::script::control::Control;
use crate::script::control::sealed::{HasCx, Sealed};
use crate::script::coroutine::Coroutine;
use crate::script::cx::Cx;
use crate::script::output::TaskOutput;

impl<W: ?Sized + 'static> Scheduler<W> {
    /// Sets a test that is made before each resume or poll of an owned coroutine. If it says no,
    /// the owner is [removed](crate::Control::remove_owner) instead. Sleeping coroutines are not tested.
    ///
    /// If the test panics, the coroutine has its turn, and the panic goes on once the call that
    /// made the test has done its work.
    pub fn set_owner_check(&mut self, alive: fn(&W, Owner) -> bool) {
        self.cx.owner_check = Some(alive);
    }

    /// Cancels every coroutine in spawn order and runs the clean-ups now, and then does the same to
    /// whatever those spawned. Clocks, settings and owners' pauses, scales and parents stay.
    ///
    /// # Panics
    ///
    /// Once it is done, if a clean-up panicked and there is no [handler](Self::on_fault).
    #[track_caller]
    pub fn clear(&mut self, world: &mut W) {
        self.assert_whole();
        while self.running_count() > 0 || self.cx.kernel().next_cleanup().is_some() {
            self.cx.kernel_mut().cancel_all();
            self.run(None, world);
        }
        self.raise_unhandled();
    }

    /// How many spawned coroutines are running.
    pub fn running_count(&self) -> usize {
        self.cx.kernel().running_count()
    }

    /// How many coroutines wait to come back at `point`, found by looking at each one. A combinator
    /// counts at every point that it waits for.
    pub fn waiting_count(&self, point: ResumePoint) -> usize {
        self.cx.kernel().waiting_count(point)
    }
}

impl<W: ?Sized> HasCx<W> for Scheduler<W> {
    #[inline(always)]
    fn cx(&self, _: Sealed) -> &Cx<W> {
        &self.cx
    }

    #[inline(always)]
    fn cx_mut(&mut self, _: Sealed) -> &mut Cx<W> {
        &mut self.cx
    }
}

impl<W: ?Sized + 'static> Control<W> for Scheduler<W> {
    fn spawn_with<C>(&mut self, options: SpawnOptions, coroutine: C) -> TaskHandle
    where
        C: Coroutine<W, Output: TaskOutput> + Send + 'static,
    {
        self.spawn_with(options, coroutine)
    }
}
