//! How a coroutine leaves the scheduler: its clean-up, its drop, and its fault.

use super::Scheduler;
use super::fault::{Cause, Fault};
use crate::base::id::{Ended, MachineId};
use crate::base::unwind::{Payload, catch};
use crate::kernel::TaskId;
use crate::script::control::Control;
use crate::script::hooks::AnyHooks;
use crate::script::turns::Ending;

impl<W: ?Sized + 'static> Scheduler<W> {
    pub(super) fn current_task(&self) -> TaskId {
        (self.cx.kernel().current_task()).expect("a coroutine is running")
    }

    #[inline(never)]
    pub(super) fn complete_current(&mut self) {
        let task = self.current_task();
        let machine = self.cx.kernel().machine(task);
        self.pools[machine.pool].empty(machine.slot);
        self.finish(task, machine, Ended::Completed);
    }

    #[cold]
    pub(super) fn end_current(&mut self, ending: Ending) {
        match ending {
            Ending::Completed => self.complete_current(),
            Ending::Failed(error) => self.fail(self.current_task(), Cause::Error(error)),
            Ending::Disowned(owner) => {
                self.cx.kernel_mut().end_turn();
                self.cx.remove_owner(owner);
            }
        }
    }

    /// A panic is a cancellation at the place of the panic. It is the one fault that is reported.
    #[cold]
    pub(super) fn end_in_panic(&mut self, task: TaskId, payload: Payload, world: &mut W) {
        // The calls that the coroutine made before its panic still take effect.
        catch(|| self.cx.after_resume(world));
        (self.cx.cleanup.postponed, self.cx.cleanup.passes_wait_on) = (None, false);
        self.cx.kernel_mut().drop_waits(task);
        self.cancel_machine(self.cx.kernel().machine(task), world);
        self.fail(task, Cause::Panic(payload));
    }

    fn fail(&mut self, task: TaskId, cause: Cause) {
        let machine = self.cx.kernel().machine(task);
        self.report(machine, cause);
        catch(|| self.pools[machine.pool].empty(machine.slot));
        self.finish(task, machine, Ended::Failed);
    }

    /// Ends the turn of a task whose machine has been dropped.
    #[inline(always)]
    fn finish(&mut self, task: TaskId, machine: MachineId, ended: Ended) {
        if self.cx.kernel_mut().finish(task, ended) {
            self.pools[machine.pool].release(machine.slot);
        }
    }

    /// Runs the clean-ups that are pending, up to that of a task whose turn is not over.
    #[inline(never)]
    pub(super) fn clean_up(&mut self, world: &mut W) {
        while let Some(task) = self.cx.kernel().next_cleanup()
            && !self.cx.kernel().is_current(task)
        {
            let machine = self.cx.kernel().machine(task);
            self.cx.kernel_mut().begin_cleanup(task);
            let panic = self.cancel_machine(machine, world);
            let is_reported = panic.is_some();
            if let Some(payload) = panic {
                self.report(machine, Cause::Panic(payload));
            }
            if let Some(payload) = catch(|| self.pools[machine.pool].empty(machine.slot))
                && !is_reported
            {
                self.report(machine, Cause::Panic(payload));
            }
            self.pools[machine.pool].release(machine.slot);
            self.cx.kernel_mut().finish_cleanup(task);
            self.cx.deliver(&mut self.pools, world);
        }
    }

    /// Runs the clean-up of the current task, if its machine is still there. Gives the first panic.
    fn cancel_machine(&mut self, machine: MachineId, world: &mut W) -> Option<Payload> {
        let mut machine = self.pools[machine.pool].machine_mut(machine.slot)?;
        let of_hook = catch(|| {
            self.cx.with_hooks::<AnyHooks, _>(world, |world, cx| {
                cx.clean_up_piece(&mut |cx| machine.cancel(world, cx));
            });
        });
        self.cx.cleanup.panic.take().or(of_hook)
    }

    /// Queues a fault of the current task.
    #[cold]
    fn report(&mut self, machine: MachineId, cause: Cause) {
        // `name` is the user's code too, and may panic.
        let mut name = "unknown";
        catch(|| name = self.pools.name(machine));
        self.faults.push_back(Fault {
            name,
            handle: self.cx.handle(),
            owner: self.cx.owner(),
            cause,
        });
    }

    /// The handler runs outside any drain. A panic of its own waits for the end of the call.
    #[inline]
    pub(super) fn hand_over_faults(&mut self) {
        while let Some(handler) = &mut self.fault_handler
            && let Some(fault) = self.faults.pop_front()
        {
            self.cx.stray_panic.catch(|| handler(fault));
        }
    }

    /// Ends a public call. The first fault that no handler took, or else a stray panic, panics out
    /// of it. The panic hook has shown a stray one already, whereas nobody has seen an `Err`.
    #[inline]
    #[track_caller]
    pub(super) fn raise_unhandled(&mut self) {
        if !self.faults.is_empty() {
            self.raise_first_fault();
        }
        self.cx.stray_panic.rethrow();
    }

    #[cold]
    #[track_caller]
    fn raise_first_fault(&mut self) {
        self.hand_over_faults();
        let first = self.faults.pop_front();
        self.faults.clear();
        if let Some(fault) = first {
            self.cx.stray_panic.take();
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
