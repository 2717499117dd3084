//! What the scheduler and a pool pass each other for a turn.

use alloc::boxed::Box;

use super::cx::Cx;
use super::hooks::Hooks;
use super::output::sealed::AnyError;
use crate::base::id::Owner;

/// Why a turn has given no wait. The machine is still in its slot.
#[derive(Default)]
pub(crate) enum Ending {
    #[default]
    Completed,
    Failed(Box<dyn AnyError>),
    /// The owner check has said no, and it has not run.
    Disowned(Owner),
}

/// What stays the same over the turns of a drain.
pub(crate) struct Turns<W: ?Sized> {
    pub(crate) owner_check: OwnerCheck<W>,
    /// An ending is passed here, so that the far commoner wait can be returned in registers.
    pub(crate) ending: Ending,
    /// The panic that is unwinding is the owner check's, and the coroutine has not run.
    pub(crate) check_has_panicked: bool,
}

pub(crate) type OwnerCheck<W> = Option<fn(&W, Owner) -> bool>;

impl<W: ?Sized> Turns<W> {
    /// Its owner check, in a form that is known at compile time if the hooks bring it.
    #[inline(always)]
    pub(crate) fn check_of<H: Hooks<W>>(&self) -> OwnerCheck<W> {
        self.owner_check.map(|set| H::OWNER_CHECK.unwrap_or(set))
    }

    /// Whether the running coroutine may have its turn. `check` is its own, which a loop has at hand.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn check_owner(&mut self, check: OwnerCheck<W>, world: &W, cx: &Cx<W>) -> bool {
        if let Some(is_alive) = check
            && let Some(owner) = cx.owner()
        {
            let asking = Asking(self);
            let is_alive = is_alive(world, owner);
            core::mem::forget(asking);
            if !is_alive {
                self.end(Ending::Disowned(owner));
                return false;
            }
        }
        true
    }

    #[cold]
    pub(super) fn end(&mut self, ending: Ending) {
        self.ending = ending;
    }
}

/// Is dropped only if the owner check panics, and so costs nothing otherwise.
struct Asking<'a, W: ?Sized>(&'a mut Turns<W>);

impl<W: ?Sized> Drop for Asking<'_, W> {
    fn drop(&mut self) {
        self.0.check_has_panicked = true;
    }
}
