//! The value that `tween!` makes.

use core::marker::PhantomData;

use crate::__private::Stateless;
use crate::duration::{NEVER, forgive};
use crate::marked::impl_by_first_field;
use crate::time::Unit;
use crate::wait::{begin_polling, polled};
use crate::yieldable::{AsToolkit, Whole};
use crate::{Cx, ResumePoint, Seconds, Step, Wait, Yieldable};

/// Code that runs once a tick for a length of time. `S` is always a [`Tweening`].
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(
        transparent,
        bound(deserialize = "S: serde::Deserialize<'de>, F: Copy + Send + Sync")
    )
)]
#[must_use = "a wait does nothing until it is yielded"]
pub struct Tween<S, F>(
    S,
    #[cfg_attr(feature = "serde", serde(skip, default = "Stateless::again"))] Stateless<F>,
);

impl_by_first_field!(Tween);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tweening<C> {
    captures: C,
    /// In nanoseconds.
    length: u64,
    /// On the coroutine's own clock, so that pauses and owner time scales reach it.
    began: u64,
    at: Option<ResumePoint>,
}

/// Calls `apply` once a tick with the share of `length` that has passed.
#[inline]
pub fn tween<W: ?Sized, C, F>(
    length: impl Seconds,
    captures: C,
    apply: Stateless<F>,
) -> Tween<Tweening<C>, F>
where
    F: Fn(&C, &mut W, &mut Cx<W>, f32) + Copy + Send + Sync,
{
    let tweening = Tweening {
        captures,
        length: length.whole_nanos(),
        began: 0,
        at: None,
    };
    Tween(tweening, apply)
}

impl<C, F> Tween<Tweening<C>, F> {
    /// Runs at `point`, and comes back there.
    pub fn at(mut self, point: ResumePoint) -> Self {
        self.0.at = Some(point);
        self
    }
}

/// The share of `length` that has passed, below one, or `None` once it is over.
#[inline]
fn progress(elapsed: u64, length: u64) -> Option<f32> {
    if length == NEVER {
        return Some(0.0);
    }
    let share = || ((elapsed as f64 / length as f64) as f32).min(1.0_f32.next_down());
    (elapsed < forgive(length)).then(share)
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized, C, F> Yieldable<W, AsToolkit> for Tween<Tweening<C>, F>
where
    F: Fn(&C, &mut W, &mut Cx<W>, f32) + Copy + Send + Sync,
{
    type Output = ();
    type Kept = Whole<Self, AsToolkit>;

    #[inline]
    fn begin(&mut self, _: &mut W, cx: &mut Cx<W>) -> Option<Wait> {
        self.0.began = cx.own_elapsed(self.0.at.unwrap_or(cx.point()), Unit::Scaled);
        Some(begin_polling().at_chosen(self.0.at))
    }

    #[inline]
    fn keep(self) -> Self::Kept {
        Whole(self, PhantomData)
    }

    #[inline]
    fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, ()> {
        let elapsed = cx
            .own_elapsed(cx.point(), Unit::Scaled)
            .saturating_sub(self.0.began);
        // Driven by hand there is no clock, and any timed wait is over at the next resume.
        let share = progress(elapsed, self.0.length).filter(|_| !cx.is_detached());
        self.1.get()(&self.0.captures, world, cx, share.unwrap_or(1.0));
        match share {
            Some(_) => Step::Yielded(polled()),
            None => Step::Complete(()),
        }
    }
}
