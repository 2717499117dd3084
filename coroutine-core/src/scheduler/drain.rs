//! Giving coroutines their turns.
//!
//! A turn's result comes back in three ways, so that the common one stays in registers:
//!
//! ```text
//! Pool::resume --+-- Some(wait) --+-- Kernel::runs_on: it stays in its queue, and the next follows
//!                |                +-- otherwise Kernel::suspend files the wait
//!                +-- None ----------- Turns::ending says why, and `endings` takes over
//! ```

use core::hint::select_unpredictable;

use super::Scheduler;
use crate::base::id::{MachineId, TaskHandle};
use crate::base::point::ResumePoint;
use crate::base::unwind::{FirstPanic, catch};
use crate::base::wait::{Wait, WaitKind};
use crate::kernel::{Source, TaskId};
use crate::script::cx::Cx;
use crate::script::hooks::{AnyHooks, HookPointers, Hooks};
use crate::script::pool::Pool;
use crate::script::turns::{Ending, Turns};

/// The most frames that one drain gives a coroutine that is fast-forwarded.
const EXTRA_FRAMES: u64 = 10_000;

pub(super) type TakeTurns<W> = fn(&mut Scheduler<W>, Option<TaskId>, &mut W, &mut Turns<W>);

impl<W: ?Sized + 'static> Scheduler<W> {
    /// One drain. Faults go to the handler if there is one, and are otherwise kept.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn drain_point(&mut self, point: ResumePoint, world: &mut W) {
        if self.inbox.has_mail() || self.cx.wakers().has_woken() {
            self.take_mail(world);
        }
        if self.cx.kernel_mut().open_drain(point) {
            self.run(None, world);
        }
        if point == self.cx.kernel().time().home
            && let Some(last) = self.cx.kernel_mut().prepare_skips()
        {
            self.fast_forward(last, world);
        }
        if !self.faults.is_empty() {
            self.hand_over_faults();
        }
    }

    /// Makes the calls that remotes have queued, and wakes the tasks of futures.
    #[inline(never)]
    fn take_mail(&mut self, world: &mut W) {
        for call in self.inbox.take() {
            call.make(&mut self.cx);
            let panic = catch(|| self.cx.after_resume(world));
            self.cx.stray_panic.keep(panic);
        }
        self.cx.deliver(&mut self.pools, world);
        for token in self.cx.wakers().take_woken() {
            self.cx.kernel_mut().wake_future(token);
        }
    }

    pub(crate) fn set_hooks<H: Hooks<W>>(&mut self) {
        self.cx.hooks = Some(HookPointers::of::<H>());
        self.cx.owner_check = H::OWNER_CHECK.or(self.cx.owner_check);
        self.hooked_loop = Some(Self::take_turns::<H, true>);
    }

    /// The loop to use, if anything but the owner check has to happen around each turn.
    #[inline(always)]
    fn hooked_loop(&self) -> Option<TakeTurns<W>> {
        // Only the span's own call site can be asked about its name and fields.
        #[cfg(feature = "tracing")]
        if tracing::level_filters::LevelFilter::current() >= tracing::Level::INFO {
            return self
                .hooked_loop
                .or(Some(Self::take_turns::<AnyHooks, true>));
        }
        self.hooked_loop
    }

    /// Gives its extra frames to each family that is fast-forwarded, in spawn order up to `last`.
    #[inline(never)]
    fn fast_forward(&mut self, last: TaskHandle, world: &mut W) {
        let mut previous = TaskHandle::default();
        while let Some(root) = self.cx.kernel_mut().begin_skip(previous, last) {
            let mut left = EXTRA_FRAMES;
            while let Some(frames) = self.cx.kernel_mut().begin_extra_frame(left) {
                left -= frames;
                for point in ResumePoint::ALL {
                    if self.cx.kernel_mut().open_extra_drain(point) {
                        self.run(None, world);
                    }
                }
            }
            self.cx.kernel_mut().end_skip();
            previous = root;
        }
    }

    /// Runs the turn that has begun, the pending clean-ups, and the rest of the drain, if any.
    ///
    /// All progress is recorded in the kernel, so after a panic the loop simply starts again.
    #[inline(never)]
    pub(super) fn run(&mut self, mut begun: Option<TaskId>, world: &mut W) {
        let turns = &mut Turns {
            owner_check: self.cx.owner_check,
            ending: Ending::Completed,
            check_has_panicked: false,
        };
        while let Some(payload) = catch(|| match self.hooked_loop() {
            Some(take_turns) => take_turns(self, begun.take(), world, turns),
            None => self.take_turns::<AnyHooks, false>(begun.take(), world, turns),
        }) {
            let Some(task) = self.cx.kernel().current_task() else {
                // No coroutine was running, so this is a bug of ours, and would only repeat.
                return FirstPanic::from(payload).rethrow();
            };
            turns.owner_check = self.cx.owner_check;
            turns.ending = Ending::Completed;
            if core::mem::take(&mut turns.check_has_panicked) {
                self.cx.stray_panic.keep(Some(payload));
                (begun, turns.owner_check) = (Some(task), None);
            } else {
                self.end_in_panic(task, payload, world);
            }
        }
        self.cx.kernel_mut().close_drain();
    }

    fn take_turns<H: Hooks<W>, const HOOKS: bool>(
        &mut self,
        begun: Option<TaskId>,
        world: &mut W,
        turns: &mut Turns<W>,
    ) {
        match begun {
            Some(task) => {
                let machine = self.cx.kernel().machine(task);
                let wait = self.resume::<H, HOOKS>(machine, false, world, turns);
                turns.owner_check = self.cx.owner_check;
                self.end_turn_apart(wait, world, turns);
            }
            None => self.follow_up(world),
        }
        while let Some(source) = self.cx.kernel_mut().begin_batch() {
            // Each source gets a loop of its own.
            match source {
                Source::Due => self.run_batch::<H, HOOKS>(Source::Due, world, turns),
                Source::Ticks => self.run_batch::<H, HOOKS>(Source::Ticks, world, turns),
                Source::Polls => self.run_batch::<H, HOOKS>(Source::Polls, world, turns),
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run_batch<H: Hooks<W>, const HOOKS: bool>(
        &mut self,
        source: Source,
        world: &mut W,
        turns: &mut Turns<W>,
    ) {
        /// After this many machines of one type in a row, more are likely, and the pool's own loop is 2.5 times as fast.
        const STREAK: u32 = 8;

        let (mut pool, mut streak) = (MachineId::NONE.pool, 0);
        let batch = self.cx.kernel().batch();
        while let Some(machine) = self.cx.kernel_mut().next_turn(source, batch) {
            self.pools
                .prefetch(self.cx.kernel().upcoming(source, batch));
            streak = select_unpredictable(machine.pool == pool, streak + 1, 0);
            pool = machine.pool;
            let as_run = source != Source::Due && streak >= STREAK;
            match self.resume::<H, HOOKS>(machine, as_run, world, turns) {
                wait if source == Source::Due => self.end_turn(wait, world, turns),
                Some(wait) if self.cx.kernel().runs_on(wait) => {}
                wait => self.end_turn_apart(wait, world, turns),
            }
        }
    }

    /// Runs the turn that has begun, and `as_run` those that its pool can go on with.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resume<H: Hooks<W>, const HOOKS: bool>(
        &mut self,
        machine: MachineId,
        as_run: bool,
        world: &mut W,
        turns: &mut Turns<W>,
    ) -> Option<Wait> {
        if !turns.check_owner(turns.check_of::<H>(), world, &self.cx) {
            return None;
        }
        let (pool, cx) = (&mut self.pools[machine.pool], &mut self.cx);
        match (HOOKS, as_run) {
            (false, false) => pool.resume(machine.slot, world, cx, turns),
            (false, true) => pool.resume_run(machine, world, cx, turns),
            (true, false) => resume_with_hooks::<W, H>(pool, machine.slot, world, cx, turns),
            (true, true) => resume_run_with_hooks::<W, H>(pool, machine, world, cx, turns),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_turn(&mut self, mut wait: Option<Wait>, world: &mut W, turns: &mut Turns<W>) {
        if self.cx.kernel().wants_interlude() {
            wait = self.go_on_after_interlude(wait, world, turns);
        }
        match wait {
            Some(wait) => self.cx.kernel_mut().suspend(wait),
            None if matches!(turns.ending, Ending::Completed) => self.complete_current(),
            None => self.end_current(core::mem::take(&mut turns.ending)),
        }
        self.follow_up(world);
    }

    /// Runs the clean-ups for which the running task has suspended, and then the rest of its turn.
    #[cold]
    fn go_on_after_interlude(
        &mut self,
        mut wait: Option<Wait>,
        world: &mut W,
        turns: &mut Turns<W>,
    ) -> Option<Wait> {
        let (task, mut is_new_wait) = (self.current_task(), false);
        while let Some(kind) = wait.map(|wait| wait.fields().kind)
            && self.cx.kernel().wants_interlude()
        {
            is_new_wait |= kind != WaitKind::PartsAgain;
            // Neither a clean-up nor the next turn may take it for its own.
            let postponed = self.cx.take_postponed();
            self.cx.kernel_mut().begin_interlude();
            self.follow_up(world);
            self.cx.kernel_mut().end_interlude(task);
            self.cx.cleanup.postponed = postponed;
            let MachineId { pool, slot } = self.cx.kernel().machine(task);
            wait = resume_with_hooks::<W, AnyHooks>(
                &mut self.pools[pool],
                slot,
                world,
                &mut self.cx,
                turns,
            );
            assert!(
                wait.is_none()
                    || self.cx.kernel().wants_interlude()
                    || self.cx.take_postponed().is_none(),
                "a coroutine written by hand has not passed on the wait of the machine that it \
                 nests, which has an instruction to start: return that wait, and resume it again"
            );
        }
        self.cx.cleanup.postponed = None;
        // A combinator that began before the interlude has not had its place in the order yet.
        wait.map(|wait| match wait.fields().kind {
            WaitKind::PartsAgain if is_new_wait => Wait::new(WaitKind::Parts, 0),
            _ => wait,
        })
    }

    /// Ends a turn out of line. It is for the rare paths, so that the loop stays small.
    #[inline(never)]
    fn end_turn_apart(&mut self, wait: Option<Wait>, world: &mut W, turns: &mut Turns<W>) {
        self.cx.kernel_mut().leave_span();
        self.end_turn(wait, world, turns);
    }

    /// Does what spawns and cancels have left to do.
    #[inline(always)]
    fn follow_up(&mut self, world: &mut W) {
        self.cx.deliver(&mut self.pools, world);
        if self.cx.kernel().next_cleanup().is_some() {
            self.clean_up(world);
        }
    }
}

/// As [`Pool::resume_run`], which knows of no hooks.
#[inline(never)]
fn resume_run_with_hooks<W: ?Sized, H: Hooks<W>>(
    pool: &mut Pool<W>,
    machine: MachineId,
    world: &mut W,
    cx: &mut Cx<W>,
    turns: &mut Turns<W>,
) -> Option<Wait> {
    let mut run = cx.kernel().begin_run(machine);
    loop {
        let wait = resume_with_hooks::<W, H>(pool, run.slot, world, cx, turns)?;
        let (kernel, prefetch) = (cx.kernel_mut(), |later| pool.prefetch(later));
        if !kernel.next_in_span(wait, &mut run)
            && kernel.next_in_run(wait, &mut run, prefetch).is_none()
        {
            return Some(wait);
        }
        if !turns.check_owner(turns.check_of::<H>(), world, cx) {
            return None;
        }
    }
}

#[inline(always)]
fn resume_with_hooks<W: ?Sized, H: Hooks<W>>(
    pool: &mut Pool<W>,
    slot: u32,
    world: &mut W,
    cx: &mut Cx<W>,
    turns: &mut Turns<W>,
) -> Option<Wait> {
    #[cfg(feature = "tracing")]
    let _span = tracing::info_span!(
        target: "coroutine",
        "coroutine",
        name = pool.name(slot),
        handle = %cx.handle(),
    )
    .entered();
    cx.with_hooks::<H, _>(world, move |world, cx| pool.resume(slot, world, cx, turns))
}
