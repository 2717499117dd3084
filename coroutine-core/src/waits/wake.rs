//! Signals and handles as things to yield.

use crate::base::id::{Ended, Signal, TaskHandle, TaskHandleAt};
use crate::base::step::Step;
use crate::base::wait::Wait;
use crate::script::cx::Cx;
use crate::script::yieldable::{AsToolkit, Pending, Yieldable};

#[diagnostic::do_not_recommend]
impl<W: ?Sized> Yieldable<W, AsToolkit> for Signal {
    type Output = ();
    type Kept = Signalled;

    const IS_SIGNAL: bool = true;

    #[inline]
    fn begin(&mut self, _: &mut W, _: &mut Cx<W>) -> Option<Wait> {
        Some(self.wait())
    }

    #[inline]
    fn keep(self) -> Signalled {
        Signalled
    }

    #[inline]
    fn proceed(&mut self, _: &mut W, _: &mut Cx<W>) -> Step<Wait, ()> {
        Step::Complete(())
    }
}

/// A wait for a signal. It is saved as a timer is, and a load tells them apart by this type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename = "Plain")
)]
pub struct Signalled;

impl<W: ?Sized> Pending<W> for Signalled {
    type Output = ();

    #[inline(always)]
    fn proceed(&mut self, _: &mut W, _: &mut Cx<W>) -> Step<Wait, ()> {
        Step::Complete(())
    }
}

/// A wait for a coroutine's end. The scheduler keeps how that ended, so this takes no room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Ending;

impl<W: ?Sized> Pending<W> for Ending {
    type Output = Ended;

    fn proceed(&mut self, _: &mut W, cx: &mut Cx<W>) -> Step<Wait, Ended> {
        Step::Complete(cx.kernel().wake_reason())
    }
}

/// This scheduler would take another's coroutine for ended, and go on too early.
#[cold]
fn refuse_unless_default(handle: TaskHandle) {
    assert!(
        handle == TaskHandle::default(),
        "the coroutine {handle} runs in another scheduler, so its handle cannot be waited for \
         here: have it notify a signal when it ends"
    );
}

macro_rules! yield_for_ending {
    ($type:ty, $this:ident => $handle:expr, $point:expr) => {
        #[diagnostic::do_not_recommend]
        impl<W: ?Sized> Yieldable<W, AsToolkit> for $type {
            type Output = Ended;
            type Kept = Ending;

            fn begin(&mut $this, _: &mut W, cx: &mut Cx<W>) -> Option<Wait> {
                let handle: TaskHandle = $handle;
                if handle.range() != cx.kernel().handle_range() {
                    refuse_unless_default(handle);
                }
                Some(handle.wait().at_chosen($point))
            }

            fn keep(self) -> Ending {
                Ending
            }

            fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Ended> {
                Ending.proceed(world, cx)
            }
        }
    };
}

yield_for_ending!(TaskHandle, self => *self, None);
yield_for_ending!(TaskHandleAt, self => self.handle, Some(self.at));
