//! Running coroutines, and keeping the scheduler whole when they panic.

use alloc::boxed::Box;
use core::any::Any;

use super::Scheduler;
use super::fault::Cause;
use super::pool::Resumed;
use crate::state::leaf::{Key, Until};
use crate::state::line::Target;
use crate::state::storage::{NONE, SMALL};
use crate::state::task::Task;
use crate::{Ended, Fault, ResumePoint};

#[cfg(feature = "std")]
fn catch(work: impl FnOnce()) -> Option<Box<dyn Any + Send>> {
    std::panic::catch_unwind(core::panic::AssertUnwindSafe(work)).err()
}

#[cfg(not(feature = "std"))]
fn catch(work: impl FnOnce()) -> Option<Box<dyn Any + Send>> {
    work();
    None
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
        // Sleepers are scattered and cold. In a loop this short their cache misses overlap.
        if self.cx.state.load() > SMALL {
            for target in self.cx.state.woken().take(2 * SMALL) {
                self.pools[usize::from(target.pool)].touch(target.slot);
            }
        }
        self.run(None, world);
        self.cx.state.close_drain();
        self.hand_over_faults();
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
            match pool.resume(target, world, &mut self.cx) {
                Resumed::Next(next) => target = next,
                Resumed::Yielded => {
                    self.cx.after_resume(world);
                    match self.cx.state.next_in_stretch(self.cx.yielded) {
                        Some(&next) => target = next,
                        None => return self.cx.state.suspend(&self.cx.yielded),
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
