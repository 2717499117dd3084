//! What an engine's plugin has the scheduler call.

use core::fmt;

use super::cx::Cx;

/// One run of a coroutine, for [`Hooks::around_resume`] to call.
pub type Resume<'a, W> = &'a mut dyn FnMut(&mut W, &mut Cx<W>);

type AroundResume<W> = fn(&mut W, &mut Cx<W>, Resume<'_, W>);

/// Functions that keep a scheduler in step with an engine's world. Like the owner check, they are
/// no part of a snapshot or a save.
///
/// Begin with `Hooks::default()`, set the fields that you need, and pass it to
/// [`set_hooks`](crate::engine::set_hooks).
#[non_exhaustive]
pub struct Hooks<W: ?Sized> {
    /// Is given each resume, poll and clean-up of a spawned coroutine, and must call it once. So it
    /// can set the world up for that coroutine, whose handle `cx` has.
    pub around_resume: Option<AroundResume<W>>,
    /// Runs after each of those and after each part of a combinator, as if it were its last line,
    /// even if it panicked. So calls that the world has queued reach the scheduler before any other
    /// coroutine runs. It also comes before a yield starts a nested coroutine or an instruction, and
    /// follows each call that came through a [`Remote`](crate::Remote).
    pub after_resume: Option<fn(&mut W, &mut Cx<W>)>,
}

impl<W: ?Sized> Default for Hooks<W> {
    fn default() -> Self {
        Self {
            around_resume: None,
            after_resume: None,
        }
    }
}

impl<W: ?Sized> Clone for Hooks<W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W: ?Sized> Copy for Hooks<W> {}

impl<W: ?Sized> fmt::Debug for Hooks<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hooks").finish_non_exhaustive()
    }
}
