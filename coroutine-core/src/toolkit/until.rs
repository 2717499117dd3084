//! The value that `until!` makes.

use core::marker::PhantomData;

use crate::__private::Stateless;
use crate::marked::impl_by_first_field;
use crate::wait::{begin_polling, polled};
use crate::yieldable::{AsToolkit, Whole};
use crate::{Cx, ResumePoint, Step, Wait, Yieldable};

/// A condition that is tested once a tick. `S` is always a [`Condition`].
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(
        transparent,
        bound(deserialize = "S: serde::Deserialize<'de>, F: Copy + Send + Sync")
    )
)]
#[must_use = "a wait does nothing until it is yielded"]
pub struct Until<S, F>(
    S,
    #[cfg_attr(feature = "serde", serde(skip, default = "Stateless::again"))] Stateless<F>,
);

impl_by_first_field!(Until);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Condition<C> {
    captures: C,
    at: Option<ResumePoint>,
}

/// Waits until `test` holds for the clones in `captures`.
#[inline]
pub fn until<W: ?Sized, C, F>(captures: C, test: Stateless<F>) -> Until<Condition<C>, F>
where
    F: Fn(&C, &mut W, &mut Cx<W>) -> bool + Copy + Send + Sync,
{
    Until(Condition { captures, at: None }, test)
}

impl<C, F> Until<Condition<C>, F> {
    /// Tests the condition at `point`, and comes back there.
    pub fn at(mut self, point: ResumePoint) -> Self {
        self.0.at = Some(point);
        self
    }
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized, C, F> Yieldable<W, AsToolkit> for Until<Condition<C>, F>
where
    F: Fn(&C, &mut W, &mut Cx<W>) -> bool + Copy + Send + Sync,
{
    type Output = ();
    type Kept = Whole<Self, AsToolkit>;

    #[inline]
    fn begin(&mut self, _: &mut W, _: &mut Cx<W>) -> Option<Wait> {
        Some(begin_polling().at_chosen(self.0.at))
    }

    #[inline]
    fn keep(self) -> Self::Kept {
        Whole(self, PhantomData)
    }

    #[inline]
    fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, ()> {
        if self.1.get()(&self.0.captures, world, cx) {
            Step::Complete(())
        } else {
            Step::Yielded(polled())
        }
    }
}
