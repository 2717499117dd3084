//! What an engine's plugin has the scheduler call.

use super::cx::Cx;
use crate::base::id::Owner;

/// Functions that keep a scheduler in step with an engine's world, for
/// [`set_hooks`](crate::engine::set_hooks). The scheduler's loop is compiled with them inside.
///
/// Like the owner check, they are no part of a snapshot or a save.
pub trait Hooks<W: ?Sized> {
    /// The [owner check](crate::Scheduler::set_owner_check), compiled into the loop. If there is one
    /// here, `set_hooks` makes it the scheduler's, and no other may be set.
    const OWNER_CHECK: Option<fn(&W, Owner) -> bool> = None;

    /// Is given each resume, poll and clean-up of a spawned coroutine. So it can set the world up
    /// for that coroutine, whose handle `cx` has. The wait that the coroutine yields may begin only after
    /// this returns, and so may miss a signal that is sent from here.
    #[inline(always)]
    fn around_resume<R>(
        world: &mut W,
        cx: &mut Cx<W>,
        resume: impl FnOnce(&mut W, &mut Cx<W>) -> R,
    ) -> R {
        resume(world, cx)
    }

    /// Runs after each of those and after each part of a combinator, as if it were its last line,
    /// even if it panicked. So calls that the world has queued reach the scheduler before any other
    /// coroutine runs. It also comes before a yield starts a nested coroutine or an instruction, and
    /// follows each call that came through a [`Remote`](crate::Remote).
    #[inline(always)]
    fn after_resume(world: &mut W, cx: &mut Cx<W>) {
        let _ = (world, cx);
    }
}

/// The beginning or the end of one run of a part of a combinator, for
/// [`set_part_hook`](crate::engine::set_part_hook). Parts are numbered from zero, in argument order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartEdge {
    /// This part is about to run.
    Enter(usize),
    /// This part has suspended or ended.
    Leave(usize),
}

type Resume<'a, W> = &'a mut dyn FnMut(&mut W, &mut Cx<W>);

/// A plugin's hooks, for the code that is not compiled for them.
pub(crate) struct HookPointers<W: ?Sized> {
    around_resume: fn(&mut W, &mut Cx<W>, Resume<'_, W>),
    after_resume: fn(&mut W, &mut Cx<W>),
}

impl<W: ?Sized> HookPointers<W> {
    pub(crate) fn of<H: Hooks<W>>() -> Self {
        Self {
            around_resume: |world, cx, resume| H::around_resume(world, cx, resume),
            after_resume: H::after_resume,
        }
    }
}

/// Whichever hooks `cx` has, if any.
pub(crate) enum AnyHooks {}

impl<W: ?Sized> Hooks<W> for AnyHooks {
    fn around_resume<R>(
        world: &mut W,
        cx: &mut Cx<W>,
        resume: impl FnOnce(&mut W, &mut Cx<W>) -> R,
    ) -> R {
        let Some(hook) = cx.hooks.as_ref().map(|hooks| hooks.around_resume) else {
            return resume(world, cx);
        };
        let (mut resume, mut result) = (Some(resume), None);
        hook(world, cx, &mut |world, cx| {
            result = resume.take().map(|resume| resume(world, cx));
        });
        result.expect("a hook can return only what the resume does")
    }

    #[inline(always)]
    fn after_resume(world: &mut W, cx: &mut Cx<W>) {
        if let Some(hook) = cx.hooks.as_ref().map(|hooks| hooks.after_resume) {
            hook(world, cx);
        }
    }
}

impl<W: ?Sized> Cx<W> {
    /// Runs the user's code between the hooks.
    #[inline(always)]
    pub(crate) fn with_hooks<H: Hooks<W>, R>(
        &mut self,
        world: &mut W,
        run: impl FnOnce(&mut W, &mut Self) -> R,
    ) -> R {
        let result = H::around_resume(world, self, run);
        self.run_after_resume::<H>(world);
        result
    }

    /// Comes before the run of part `nth` of a combinator.
    #[inline(always)]
    pub(crate) fn enter_part(&self, nth: usize) {
        if let Some(hook) = self.part_hook {
            hook(PartEdge::Enter(nth));
        }
    }

    /// Follows that run, in the place of [`after_resume`](Self::after_resume).
    #[inline(always)]
    pub(crate) fn leave_part(&mut self, nth: usize, world: &mut W) {
        if self.hooks.is_some() {
            self.leave_part_apart(nth, world);
        }
    }

    #[inline(never)]
    fn leave_part_apart(&mut self, nth: usize, world: &mut W) {
        self.run_after_resume::<AnyHooks>(world);
        if let Some(hook) = self.part_hook {
            hook(PartEdge::Leave(nth));
        }
    }

    /// Follows each run of the user's code, within its turn and before its wait is filed.
    #[inline(always)]
    pub(crate) fn after_resume(&mut self, world: &mut W) {
        if self.hooks.is_some() {
            self.after_resume_apart(world);
        }
    }

    #[inline(never)]
    fn after_resume_apart(&mut self, world: &mut W) {
        self.run_after_resume::<AnyHooks>(world);
    }

    #[inline(always)]
    fn run_after_resume<H: Hooks<W>>(&mut self, world: &mut W) {
        // The hook may remove an owner, and with it all that the owner has.
        if !self.cleanup.heirs.is_empty() && self.hooks.is_some() {
            self.ask_about_heirs(world);
        }
        H::after_resume(world, self);
        self.named_owners.clear();
    }
}
