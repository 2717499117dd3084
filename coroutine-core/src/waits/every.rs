//! Waiting on a beat.

use core::marker::PhantomData;

use crate::base::beat::Every;
use crate::base::point::ResumePoint;
use crate::base::step::Step;
use crate::base::wait::Wait;
use crate::script::cx::Cx;
use crate::script::yieldable::{AsToolkit, Pending, Whole, Yieldable};

fn wait<W: ?Sized>(beat: &mut Every, at: Option<ResumePoint>, cx: &Cx<W>) -> Option<Wait> {
    let reading = |point, unit| cx.kernel().reading(point, unit);
    Some(beat.wait(at.unwrap_or(cx.point()), reading).at_chosen(at))
}

fn report<W: ?Sized>(beat: &mut Every, cx: &Cx<W>) -> Step<Wait, u32> {
    let reading = |point, unit| cx.kernel().reading(point, unit);
    Step::Complete(beat.report(cx.point(), reading))
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized> Yieldable<W, AsToolkit> for Every {
    type Output = u32;
    type Kept = Whole<Self, AsToolkit>;

    fn begin(&mut self, _: &mut W, cx: &mut Cx<W>) -> Option<Wait> {
        wait(self, self.point(), cx)
    }

    fn keep(self) -> Self::Kept {
        Whole(self, PhantomData)
    }

    fn proceed(&mut self, _: &mut W, cx: &mut Cx<W>) -> Step<Wait, u32> {
        report(self, cx)
    }
}

/// Stands for `&mut beat` in a yield, since a machine cannot hold the borrow.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[must_use = "a beat does nothing until it is yielded"]
pub struct LentBeat {
    beat: Every,
    /// For this wait alone.
    at: Option<ResumePoint>,
}

/// Copies `beat` for one yield. [`return_beats`] writes the copy back.
pub fn lend_beat(beat: &mut Every) -> LentBeat {
    LentBeat {
        beat: beat.clone(),
        at: beat.point(),
    }
}

/// Writes the beats that were lent to a finished yield back, in argument order.
pub fn return_beats<W: ?Sized, P: Pending<W>>(kept: P, beats: &mut [&mut Every]) {
    let mut homes = beats.iter_mut();
    kept.lent_beats(&mut |beat| {
        if let Some(home) = homes.next() {
            home.clone_from(beat);
        }
    });
}

impl LentBeat {
    /// This wait comes back at `point`.
    pub fn at(mut self, point: ResumePoint) -> Self {
        self.at = Some(point);
        self
    }
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized> Yieldable<W, AsToolkit> for LentBeat {
    type Output = u32;
    type Kept = Whole<Self, AsToolkit>;

    const HOLDS_BEATS: bool = true;

    fn begin(&mut self, _: &mut W, cx: &mut Cx<W>) -> Option<Wait> {
        wait(&mut self.beat, self.at, cx)
    }

    fn keep(self) -> Self::Kept {
        Whole(self, PhantomData)
    }

    fn proceed(&mut self, _: &mut W, cx: &mut Cx<W>) -> Step<Wait, u32> {
        report(&mut self.beat, cx)
    }

    fn lent_beats(&self, visit: &mut dyn FnMut(&Every)) {
        visit(&self.beat);
    }
}
