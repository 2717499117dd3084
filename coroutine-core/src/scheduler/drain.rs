//! Running coroutines, and keeping the scheduler whole when they panic.

use alloc::boxed::Box;
use core::any::Any;
use core::hint::select_unpredictable;

use super::Scheduler;
use super::fault::Cause;
use super::pool::{Pool, Resumed};
use crate::state::leaf::{Key, Until};
use crate::state::line::Target;
use crate::state::storage::NONE;
use crate::state::task::Task;
use crate::{Cx, Ended, Fault, ResumePoint};

#[cfg(feature = "std")]
fn catch(work: impl FnOnce()) -> Option<Box<dyn Any + Send>> {
    std::panic::catch_unwind(core::panic::AssertUnwindSafe(work)).err()
}

#[cfg(not(feature = "std"))]
fn catch(work: impl FnOnce()) -> Option<Box<dyn Any + Send>> {
    work();
    None
}

/// Goes on with a stretch for as long as it can, with no hooks. It stops short of a gap.
///
/// With types in random order nearly every call is mispredicted, and the time goes in finding that
/// out. So each entry is read before the call that precedes it.
#[inline(never)]
fn go_on<W: ?Sized>(pools: &mut [Box<dyn Pool<W>>], world: &mut W, cx: &mut Cx<W>) -> Resumed {
    /// After this many of one type, more are likely, and the pool's own loop is faster.
    const STREAK: u32 = 3;

    loop {
        let (mut stride, mut streak) = (cx.state.stride(), 0);
        let &Target {
            mut pool, mut slot, ..
        } = cx.state.peek(stride);
        let resumed = loop {
            let Some(store) = pools.get_mut(usize::from(pool)) else {
                return Resumed::Again;
            };
            if !cx.state.advance(&mut stride) {
                return Resumed::Again;
            }
            if streak == STREAK {
                break store.resume_many(pool, slot, world, cx);
            }
            let next = cx.state.peek(stride);
            let next = (next.pool, next.slot);
            streak = select_unpredictable(next.0 == pool, streak + 1, 0);
            match store.resume(slot, world, cx) {
                Resumed::Again => (pool, slot) = next,
                other => return other,
            }
        };
        if resumed != Resumed::Again {
            return resumed;
        }
    }
}

impl<W: ?Sized + 'static> Scheduler<W> {
    /// One drain. Faults go to the handler if there is one, and are otherwise kept.
    pub(super) fn drain_point(&mut self, point: ResumePoint, world: &mut W) {
        for call in self.inbox.take() {
            call(&mut self.cx);
        }
        self.cx.nurseries.deliver(&mut self.pools);
        for token in self.cx.wakers.take_woken() {
            self.cx.state.wake(Key::Future(token), Until::Drain);
        }
        self.cx.state.open_drain(point);
        self.find_spans();
        self.run(None, world);
        self.cx.state.close_drain();
        self.hand_over_faults();
    }

    /// Notes where the pools lie, if enough coroutines have woken for prefetching to pay.
    fn find_spans(&mut self) {
        self.spans.clear();
        self.spans.reserve(self.pools.len());
        if self.cx.state.woken() > self.pools.len() {
            self.spans.extend(self.pools.iter().map(|pool| pool.span()));
        }
    }

    /// Runs the turn that has begun, the pending clean-ups, and the rest of the drain, if any.
    ///
    /// All progress is recorded in the state, so after a panic the loop simply starts again.
    pub(super) fn run(&mut self, mut begun: Option<Target>, world: &mut W) {
        while let Some(payload) = catch(|| self.run_unguarded(begun.take(), world)) {
            if self.cx.is_detached() {
                // No coroutine was running, so this is a bug of ours, and would only repeat.
                #[cfg(feature = "std")]
                std::panic::resume_unwind(payload);
            }
            // What it did before the panic stands.
            catch(|| self.cx.after_resume(world));
            self.fail(Cause::Panic(payload));
        }
    }

    fn run_unguarded(&mut self, begun: Option<Target>, world: &mut W) {
        if let Some(target) = begun {
            self.take_turns(target, world);
        }
        loop {
            self.cx.nurseries.deliver(&mut self.pools);
            if let Some(&row) = self.cx.state.cleanups.front() {
                self.clean_up(row, world);
            } else if let Some(target) = self.cx.state.next_turn() {
                self.cx.state.prefetch_woken(&self.spans);
                self.take_turns(target, world);
            } else {
                return;
            }
        }
    }

    /// Runs the turn of `target`, and those of the rest of its stretch.
    #[inline(always)]
    fn take_turns(&mut self, mut target: Target, world: &mut W) {
        loop {
            let pool = self.pools.get_mut(usize::from(target.pool));
            let Some(pool) = pool else {
                return self.cx.state.interrupt();
            };
            if target.owned
                && let Some(alive) = self.cx.owner_check
                && let Some(owner) = self.cx.owner()
                && !alive(world, owner)
            {
                self.cx.remove_owner(owner);
                return self.cx.state.end_turn();
            }
            let mut resumed = pool.resume(target.slot, world, &mut self.cx);
            let has_hooks =
                |cx: &Cx<W>| cx.owner_check.is_some() || cx.hooks.after_resume.is_some();
            if resumed == Resumed::Again && !has_hooks(&self.cx) {
                resumed = go_on(&mut self.pools, world, &mut self.cx);
            }
            match resumed {
                Resumed::Yielded => {
                    self.cx.after_resume(world);
                    return self.cx.state.suspend(&self.cx.yielded);
                }
                Resumed::Again => {
                    self.cx.after_resume(world);
                    let state = &mut self.cx.state;
                    let mut stride = state.stride();
                    target = *state.peek(stride);
                    if !state.advance(&mut stride) {
                        return state.suspend_again();
                    }
                }
                Resumed::Completed => return self.finish(Ended::Completed),
                Resumed::Failed => {
                    let error = self.cx.failed.take().expect("the pool has left it there");
                    return self.fail(Cause::Error(error));
                }
            }
        }
    }

    /// The row leaves `cleanups` only afterwards, so that after a panic it is come to again.
    fn clean_up(&mut self, row: u32, world: &mut W) {
        let task = self.cx.state.tasks[row];
        self.cx.state.begin_turn(row, None);
        self.pools[usize::from(task.pool)].cancel(task.slot, world, &mut self.cx);
        let state = &mut self.cx.state;
        state.end_turn();
        state.cleanups.pop_front();
        state.release(row);
    }

    /// Ends the turn of a coroutine whose machine has been dropped.
    #[inline]
    fn finish(&mut self, ended: Ended) {
        let state = &mut self.cx.state;
        state.interrupt();
        let row = state.turn.row;
        state.end_turn();
        // One that was cancelled has ended already, and `cleanups` will release it.
        if state.tasks[row].is(Task::LIVE) {
            state.end(row, ended);
            state.release(row);
        }
    }

    #[cold]
    fn fail(&mut self, cause: Cause) {
        self.cx.state.interrupt();
        debug_assert_ne!(self.cx.state.turn.row, NONE);
        let task = self.cx.state.tasks[self.cx.state.turn.row];
        let pool = &mut self.pools[usize::from(task.pool)];
        let mut name = "unknown";
        // These run the user's code too. The first fault is the one worth reporting.
        catch(|| name = pool.name(task.slot));
        catch(|| pool.discard(task.slot));
        self.faults.push_back(Fault {
            name,
            handle: self.cx.handle(),
            owner: self.cx.owner(),
            cause,
        });
        self.finish(Ended::Failed);
    }

    /// The handler runs outside any drain, so a panic of its own leaves the scheduler whole.
    pub(super) fn hand_over_faults(&mut self) {
        if let Some(handler) = &mut self.fault_handler {
            while let Some(fault) = self.faults.pop_front() {
                handler(fault);
            }
        }
    }

    /// Ends a public call: the first fault that no handler took panics out of it.
    #[track_caller]
    pub(super) fn raise_unhandled(&mut self) {
        self.hand_over_faults();
        if let Some(fault) = self.faults.pop_front() {
            self.faults.clear();
            fault.raise();
        }
    }

    /// Without `std` a panic cannot be caught, but a caller that has `std` may catch it.
    #[track_caller]
    pub(crate) fn assert_whole(&self) {
        assert!(
            self.cx.is_detached() && self.cx.state.pass.point.is_none(),
            "a panic has left this scheduler in mid-drain: enable the `std` feature to survive one"
        );
    }
}
