//! Running coroutines, and keeping the scheduler whole when they panic.

use alloc::boxed::Box;
use core::any::Any;
use core::hint::select_unpredictable;

use super::Scheduler;
use super::fault::{Cause, Fault};
use crate::base::id::{Ended, MachineId, TaskHandle};
use crate::base::point::ResumePoint;
use crate::base::wait::Wait;
use crate::kernel::{Source, TaskId};
use crate::script::control::Control;
use crate::script::turns::{Ending, Turns};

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
            let panic = catch(|| self.cx.after_resume(world));
            self.put_off(panic);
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
        // Only the span's own call site can be asked about its name and fields.
        #[cfg(feature = "tracing")]
        if tracing::level_filters::LevelFilter::current() >= tracing::Level::INFO {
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

    fn take_turns<const HOOKS: bool>(&mut self, begun: Option<MachineId>, world: &mut W) {
        let turns = &mut Turns {
            owner_check: self.owner_check,
            ending: Ending::Completed,
        };
        match begun {
            Some(machine) => {
                let wait = self.resume::<HOOKS>(machine, false, world, turns);
                self.end_turn_apart(wait, world, turns);
            }
            None => self.follow_up(world),
        }
        while let Some(source) = self.cx.kernel_mut().begin_batch() {
            // Each source gets a loop of its own.
            match source {
                _ if HOOKS => self.run_batch::<HOOKS>(source, world, turns),
                Source::Due => self.run_batch::<HOOKS>(Source::Due, world, turns),
                Source::Ticks => self.run_batch::<HOOKS>(Source::Ticks, world, turns),
                Source::Polls => self.run_batch::<HOOKS>(Source::Polls, world, turns),
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run_batch<const HOOKS: bool>(
        &mut self,
        source: Source,
        world: &mut W,
        turns: &mut Turns<W>,
    ) {
        /// After this many of one type, more are likely, and the pool's own loop is 2.5 times as fast.
        const STREAK: u32 = 8;

        let (mut pool, mut streak) = (MachineId::NONE.pool, 0);
        while let Some(machine) = self.cx.kernel_mut().next_turn(source) {
            self.pools.prefetch(self.cx.kernel_mut().upcoming(source));
            streak = select_unpredictable(machine.pool == pool, streak + 1, 0);
            pool = machine.pool;
            let as_run = source != Source::Due && streak >= STREAK;
            match self.resume::<HOOKS>(machine, as_run, world, turns) {
                wait if source == Source::Due => self.end_turn(wait, world, turns),
                Some(wait) if self.cx.kernel().runs_on(wait) => {}
                wait => self.end_turn_apart(wait, world, turns),
            }
        }
    }

    /// Runs the turn that has begun, and `as_run` those that its pool can go on with.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resume<const HOOKS: bool>(
        &mut self,
        machine: MachineId,
        as_run: bool,
        world: &mut W,
        turns: &mut Turns<W>,
    ) -> Option<Wait> {
        if !turns.check_owner(world, &self.cx) {
            None
        } else if HOOKS {
            self.resume_with_hooks(machine, world, turns)
        } else if as_run {
            self.pools[machine.pool].resume_run(machine, world, &mut self.cx, turns)
        } else {
            self.pools[machine.pool].resume(machine.slot, world, &mut self.cx, turns)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_turn(&mut self, wait: Option<Wait>, world: &mut W, turns: &mut Turns<W>) {
        match wait {
            Some(wait) => self.cx.kernel_mut().suspend(wait),
            None if matches!(turns.ending, Ending::Completed) => self.complete_current(),
            None => self.end_current(core::mem::take(&mut turns.ending)),
        }
        self.follow_up(world);
    }

    /// The same where it is rare, so that the loop stays small.
    #[inline(never)]
    fn end_turn_apart(&mut self, wait: Option<Wait>, world: &mut W, turns: &mut Turns<W>) {
        self.end_turn(wait, world, turns);
    }

    /// Does what spawns and cancels have left to do.
    #[inline(always)]
    fn follow_up(&mut self, world: &mut W) {
        self.cx.deliver(&mut self.pools);
        if self.cx.kernel().next_cleanup().is_some() {
            self.clean_up(world);
        }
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

    fn current_task(&self) -> TaskId {
        (self.cx.kernel().current_task()).expect("a coroutine is running")
    }

    #[inline(never)]
    fn complete_current(&mut self) {
        let task = self.current_task();
        let machine = self.cx.kernel().machine(task);
        self.pools[machine.pool].empty(machine.slot);
        self.finish(task, machine, Ended::Completed);
    }

    #[cold]
    fn end_current(&mut self, ending: Ending) {
        match ending {
            Ending::Completed => self.complete_current(),
            Ending::Failed(error) => self.fail(self.current_task(), Cause::Error(error)),
            Ending::Disowned(owner) => {
                self.cx.remove_owner(owner);
                self.cx.kernel_mut().end_turn();
            }
        }
    }

    /// Ends the turn of a task whose machine has been dropped.
    #[inline(always)]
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
        while let Some(handler) = &mut self.fault_handler
            && let Some(fault) = self.faults.pop_front()
        {
            let panic = catch(|| handler(fault));
            self.put_off(panic);
        }
    }

    /// Keeps the first panic that is no coroutine's for the end of the call.
    fn put_off(&mut self, panic: Option<Box<dyn Any + Send>>) {
        self.put_off_panic = self.put_off_panic.take().or(panic);
    }

    /// Ends a public call. The panic that was put off, or else the first fault that no handler
    /// took, panics out of it.
    #[track_caller]
    pub(super) fn raise_unhandled(&mut self) {
        self.hand_over_faults();
        if let Some(payload) = self.put_off_panic.take() {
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
