//! What a [`Cx`] does around clean-up: `defer!` blocks, and the `cancel` of an instruction or of a
//! coroutine written by hand.
//!
//! - A panic in one piece of clean-up is kept until the others have run.
//! - What clean-up spawns does not keep an owner that has gone.
//! - Before a yield starts anything, the coroutines that have been cancelled clean up. Their
//!   machines are out of a running one's reach, so it suspends for an *interlude*, in which the
//!   scheduler runs them, and is then resumed in the same turn. That needs its wait to reach the
//!   scheduler, so a machine that the user's code resumes for its own ends gets none.

use alloc::vec::Vec;
use core::mem;
use core::ops::{Deref, DerefMut};

use super::cx::Cx;
use crate::base::id::TaskHandle;
use crate::base::point::ResumePoint;
use crate::base::unwind::{FirstPanic, catch};
use crate::base::wait::Wait;

#[derive(Default)]
pub(crate) struct Cleanup {
    pub(super) is_under_way: bool,
    /// The first panic of the pieces that have been [run](Cx::clean_up_piece) so far.
    pub(crate) panic: FirstPanic,
    /// The spawns that have inherited their owner in a clean-up. The owner check has yet to test it.
    pub(super) heirs: Vec<TaskHandle>,
    pub(crate) postponed: Option<Postponed>,
    /// A coroutine written by hand is running, and has yet to resume the machine that it may nest.
    pub(crate) passes_wait_on: bool,
    route: Route,
}

/// How the running machine's wait gets to the scheduler, from the surest way to the least sure.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Route {
    #[default]
    Direct,
    /// A coroutine written by hand is expected to pass it on.
    PassedOn,
    /// It may never get there.
    ByHand,
}

/// An instruction or a future that is to start after the interlude.
#[derive(Clone, Copy)]
pub(crate) struct Postponed {
    pub(crate) at: Option<ResumePoint>,
}

/// The `cx` of a `defer!` block.
pub struct Deferred<'a, W: ?Sized> {
    cx: &'a mut Cx<W>,
    was_under_way: bool,
}

/// Marks what is done through the result as clean-up.
#[inline]
pub fn deferred<W: ?Sized>(cx: &mut Cx<W>) -> Deferred<'_, W> {
    let was_under_way = mem::replace(&mut cx.cleanup.is_under_way, true);
    Deferred { cx, was_under_way }
}

impl<W: ?Sized> Deref for Deferred<'_, W> {
    type Target = Cx<W>;

    #[inline]
    fn deref(&self) -> &Cx<W> {
        self.cx
    }
}

impl<W: ?Sized> DerefMut for Deferred<'_, W> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Cx<W> {
        self.cx
    }
}

impl<W: ?Sized> Drop for Deferred<'_, W> {
    #[inline]
    fn drop(&mut self) {
        self.cx.cleanup.is_under_way = self.was_under_way;
    }
}

/// The `cx` of a machine that the user's code has resumed.
pub(crate) struct ByHand<'a, W: ?Sized> {
    pub(crate) cx: &'a mut Cx<W>,
    outer_route: Route,
    /// The note to put back after the resume. It is `None` if the machine's wait is passed on.
    hidden: Option<Option<Postponed>>,
}

impl<W: ?Sized> Drop for ByHand<'_, W> {
    #[inline]
    fn drop(&mut self) {
        self.cx.cleanup.route = self.outer_route;
        if let Some(hidden) = self.hidden {
            self.cx.cleanup.postponed = hidden;
        }
    }
}

impl<W: ?Sized> Cx<W> {
    #[inline]
    pub(crate) fn resume_by_hand(&mut self) -> ByHand<'_, W> {
        let cleanup = &mut self.cleanup;
        let outer_route = cleanup.route;
        let hidden = (!mem::take(&mut cleanup.passes_wait_on)).then(|| cleanup.postponed.take());
        cleanup.route = match hidden {
            Some(_) => Route::ByHand,
            None => outer_route.max(Route::PassedOn),
        };
        ByHand {
            cx: self,
            outer_route,
            hidden,
        }
    }

    /// Whether no code of the user's stands between the running machine's wait and the scheduler.
    #[inline(always)]
    pub(crate) fn yields_directly(&self) -> bool {
        self.cleanup.route == Route::Direct
    }

    /// Runs one piece of clean-up, and says whether it came to its end. If not, its panic is kept
    /// for [`finish_cleaning_up`](Self::finish_cleaning_up).
    #[inline(never)]
    pub(crate) fn clean_up_piece(&mut self, piece: &mut dyn FnMut(&mut Self)) -> bool {
        // A piece that has pieces of its own finishes those alone.
        let earlier = self.cleanup.panic.take();
        let panic = catch(|| piece(&mut deferred(self)));
        let (has_ended, unfinished) = (panic.is_none(), self.cleanup.panic.take());
        self.cleanup.panic.keep(earlier.or(unfinished).or(panic));
        has_ended
    }

    /// Goes on with the first panic of the pieces that have been run.
    #[inline]
    pub(crate) fn finish_cleaning_up(&mut self) {
        self.cleanup.panic.rethrow();
    }

    /// Comes before a yield starts any of the user's code. If it gives a wait, the machine must
    /// suspend with that instead, and start the code when it is resumed.
    #[inline(always)]
    pub(crate) fn interlude(&mut self, world: &mut W) -> Option<Wait> {
        self.after_resume(world);
        self.kernel()
            .next_cleanup()
            .filter(|_| self.cleanup.route != Route::ByHand)?;
        self.kernel_mut().request_interlude()
    }

    /// The same for a wait that has no state in which to note that it has not started. Its next
    /// `proceed`, which comes before that of any other, [takes](Self::take_postponed) the note.
    #[inline(always)]
    pub(crate) fn postpone(&mut self, world: &mut W, at: Option<ResumePoint>) -> Option<Wait> {
        (self.interlude(world)).inspect(|_| self.cleanup.postponed = Some(Postponed { at }))
    }

    #[inline(always)]
    pub(crate) fn take_postponed(&mut self) -> Option<Postponed> {
        // Unlike `take`, this writes nothing in the common case.
        self.cleanup.postponed.take_if(|_| true)
    }

    /// Leaves each heir with no owner if the owner check says that its owner has gone.
    #[inline(always)]
    pub(crate) fn settle_heirs(&mut self, world: &W) {
        if !self.cleanup.heirs.is_empty() {
            self.ask_about_heirs(world);
        }
    }

    #[inline(never)]
    pub(super) fn ask_about_heirs(&mut self, world: &W) {
        while let Some(heir) = self.cleanup.heirs.pop() {
            if let Some(task) = self.kernel().find(heir)
                && let Some((is_alive, owner)) = self.owner_check.zip(self.kernel().owner_of(task))
            {
                let mut has_gone = false;
                self.stray_panic
                    .catch(|| has_gone = !is_alive(world, owner));
                if has_gone {
                    self.kernel_mut().disown(task);
                }
            }
        }
    }
}
