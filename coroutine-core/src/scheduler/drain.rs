//! Running coroutines, and keeping the scheduler whole when they panic.

use alloc::boxed::Box;
use core::any::Any;
use core::hint::select_unpredictable;

use super::Scheduler;
use super::fault::{Cause, Fault};
use crate::base::id::{Ended, MachineId, TaskHandle};
use crate::base::point::ResumePoint;
use crate::base::wait::Wait;
use crate::kernel::TaskId;
use crate::script::pool::{Ending, Turns};

/// The most frames that one drain gives a coroutine that is fast-forwarded.
const EXTRA_FRAMES: u64 = 10_000;

#[cfg(feature = "std")]
fn catch(work: impl FnOnce()) -> Option<Box<dyn Any + Send>> {
    std::panic::catch_unwind(core::panic::AssertUnwindSafe(work)).err()
}

#[cfg(not(feature = "std"))]
fn catch(work: impl FnOnce()) -> Option<Box<dyn Any + Send>> {
    work();
    None
}

/// Goes on with a panic that [`catch`] has stopped.
fn rethrow(_payload: Box<dyn Any + Send>) {
    #[cfg(feature = "std")]
    std::panic::resume_unwind(_payload);
}

impl<W: ?Sized + 'static> Scheduler<W> {
    /// One drain. Faults go to the handler if there is one, and are otherwise kept.
    pub(super) fn drain_point(&mut self, point: ResumePoint, world: &mut W) {
        for call in self.inbox.take() {
            call(&mut self.cx);
            self.cx.after_resume(world);
        }
        self.cx.deliver(&mut self.pools);
        for token in self.cx.wakers().take_woken() {
            self.cx.kernel_mut().wake_future(token);
        }
        self.cx.kernel_mut().open_drain(point);
        self.run(None, world);
        if point == self.cx.kernel().time().home {
            self.fast_forward(world);
        }
        self.hand_over_faults();
    }

    /// Whether anything but the owner check has to happen around each turn.
    fn has_hooks(&self) -> bool {
        #[cfg(feature = "tracing")]
        if tracing::span_enabled!(target: "coroutine", tracing::Level::INFO) {
            return true;
        }
        self.cx.hooks().around_resume.is_some() || self.cx.hooks().after_resume.is_some()
    }

    /// Gives its extra frames to each family that is fast-forwarded, in spawn order.
    fn fast_forward(&mut self, world: &mut W) {
        let Some(last) = self.cx.kernel_mut().prepare_skips() else {
            return;
        };
        let mut previous = TaskHandle::default();
        while let Some(root) = self.cx.kernel_mut().begin_skip(previous, last) {
            let mut left = EXTRA_FRAMES;
            while let Some(frames) = self.cx.kernel_mut().begin_extra_frame(left) {
                left -= frames;
                for point in ResumePoint::ALL {
                    self.cx.kernel_mut().open_extra_drain(point);
                    self.run(None, world);
                }
            }
            self.cx.kernel_mut().end_skip();
            previous = root;
        }
    }

    /// Runs the turn that has begun, the pending clean-ups, and the rest of the drain, if any.
    ///
    /// All progress is recorded in the kernel, so after a panic the loop simply starts again.
    pub(super) fn run(&mut self, mut begun: Option<TaskId>, world: &mut W) {
        while let Some(payload) = catch(|| self.run_unguarded(begun.take(), world)) {
            let Some(task) = self.cx.kernel().current_task() else {
                // No coroutine was running, so this is a bug of ours, and would only repeat.
                return rethrow(payload);
            };
            // What it did before the panic stands.
            catch(|| self.cx.after_resume(world));
            self.fail(task, Cause::Panic(payload));
        }
        self.cx.kernel_mut().close_drain();
    }

    fn run_unguarded(&mut self, begun: Option<TaskId>, world: &mut W) {
        let first = begun.map(|task| self.cx.kernel().machine(task));
        match self.has_hooks() {
            true => self.take_turns::<true>(first, world),
            false => self.take_turns::<false>(first, world),
        }
    }

    fn take_turns<const HOOKS: bool>(&mut self, mut next: Option<MachineId>, world: &mut W) {
        let mut turns = Turns {
            owner_check: self.owner_check,
            ending: Ending::Completed,
        };
        let mut streak = 0;
        loop {
            if let Some(machine) = next {
                match self.run_batch::<HOOKS>(machine, world, &mut turns, &mut streak) {
                    Some(wait) => self.cx.kernel_mut().suspend(wait),
                    None => self.end_current(core::mem::take(&mut turns.ending)),
                }
            }
            self.cx.deliver(&mut self.pools);
            if self.cx.kernel().next_cleanup().is_some() {
                self.clean_up(world);
            }
            self.pools.prefetch(self.cx.kernel().upcoming_due());
            next = self.cx.kernel_mut().next_turn();
            if next.is_none() {
                return;
            }
        }
    }

    /// Runs the turn that has begun, and the next ones for as long as each stays where it is.
    #[inline(always)]
    fn run_batch<const HOOKS: bool>(
        &mut self,
        mut machine: MachineId,
        world: &mut W,
        turns: &mut Turns<W>,
        streak: &mut u32,
    ) -> Option<Wait> {
        /// After this many of one type, more are likely, and the pool's own loop is faster.
        const STREAK: u32 = 8;

        while turns.check_owner(world, &self.cx) {
            let wait = if HOOKS {
                self.resume_with_hooks(machine, world, turns)
            } else if *streak < STREAK {
                self.pools[machine.pool].resume(machine.slot, world, &mut self.cx, turns)
            } else {
                self.pools[machine.pool].resume_run(machine, world, &mut self.cx, turns)
            }?;
            self.pools
                .prefetch(self.cx.kernel_mut().upcoming_poll(wait));
            let Some(next) = self.cx.kernel_mut().run_on(wait, None) else {
                return Some(wait);
            };
            *streak = select_unpredictable(next.pool == machine.pool, *streak + 1, 0);
            machine = next;
        }
        None
    }

    #[inline(always)]
    fn resume_with_hooks(
        &mut self,
        machine: MachineId,
        world: &mut W,
        turns: &mut Turns<W>,
    ) -> Option<Wait> {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!(
            target: "coroutine",
            "coroutine",
            name = self.pools.name(machine),
            handle = %self.cx.handle(),
        )
        .entered();
        let pool = &mut self.pools[machine.pool];
        (self.cx).with_hooks(world, |world, cx| {
            pool.resume(machine.slot, world, cx, turns)
        })
    }

    #[inline(never)]
    fn end_current(&mut self, ending: Ending) {
        let task = (self.cx.kernel().current_task()).expect("a coroutine is running");
        match ending {
            Ending::Failed(error) => self.fail(task, Cause::Error(error)),
            Ending::Disowned(owner) => {
                self.cx.remove_owner(owner);
                self.cx.kernel_mut().end_turn();
            }
            Ending::Completed => {
                let machine = self.cx.kernel().machine(task);
                self.pools[machine.pool].empty(machine.slot);
                self.finish(task, machine, Ended::Completed);
            }
        }
    }

    /// Ends the turn of a task whose machine has been dropped.
    #[inline]
    fn finish(&mut self, task: TaskId, machine: MachineId, ended: Ended) {
        if self.cx.kernel_mut().finish(task, ended) {
            self.pools[machine.pool].release(machine.slot);
        }
    }

    /// A task leaves the queue only after its clean-up, so after a panic it is come to again.
    #[inline(never)]
    fn clean_up(&mut self, world: &mut W) {
        while let Some(task) = self.cx.kernel().next_cleanup() {
            let machine = self.cx.kernel().machine(task);
            self.cx.kernel_mut().begin_cleanup(task);
            if let Some(machine) = self.pools[machine.pool].machine_mut(machine.slot) {
                self.cx
                    .with_hooks(world, |world, cx| machine.cancel(world, cx));
            }
            self.pools.remove(machine);
            self.cx.kernel_mut().finish_cleanup(task);
            self.cx.deliver(&mut self.pools);
        }
    }

    #[cold]
    fn fail(&mut self, task: TaskId, cause: Cause) {
        let (machine, mut name) = (self.cx.kernel().machine(task), "unknown");
        // These run the user's code too. The first fault is the one worth reporting.
        catch(|| name = self.pools.name(machine));
        catch(|| self.pools[machine.pool].empty(machine.slot));
        self.faults.push_back(Fault {
            name,
            handle: self.cx.handle(),
            owner: self.cx.owner(),
            cause,
        });
        self.finish(task, machine, Ended::Failed);
    }

    /// The handler runs outside any drain. A panic of its own waits for the end of the call.
    fn hand_over_faults(&mut self) {
        if let Some(handler) = &mut self.fault_handler {
            while let Some(fault) = self.faults.pop_front() {
                let panic = catch(|| handler(fault));
                self.handler_panic = self.handler_panic.take().or(panic);
            }
        }
    }

    /// Ends a public call. The first panic of the handler, or else the first fault that no handler
    /// took, panics out of it.
    #[track_caller]
    pub(super) fn raise_unhandled(&mut self) {
        self.hand_over_faults();
        if let Some(payload) = self.handler_panic.take() {
            rethrow(payload);
        }
        if let Some(fault) = self.faults.pop_front() {
            self.faults.clear();
            fault.raise();
        }
    }

    /// Without `std` a panic cannot be caught, but a caller that has `std` may catch it.
    #[track_caller]
    pub(crate) fn assert_whole(&self) {
        assert!(
            self.cx.kernel().is_idle(),
            "a panic has left this scheduler in mid-drain: enable the `std` feature to survive one"
        );
    }
}
