//! One part of a combinator.

use core::mem;

use crate::base::beat::Every;
use crate::base::step::Step;
use crate::base::wait::Wait;
use crate::kernel::BranchCursor;
use crate::script::cx::Cx;
use crate::script::inspector::Inspector;
use crate::script::yieldable::Yieldable;

/// `O` is the output that a join keeps for it. A race keeps none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(
        try_from = "saved::Part<A, O>",
        bound(deserialize = "A: serde::Deserialize<'de>, O: serde::Deserialize<'static>")
    )
)]
pub struct Part<A, O> {
    stage: Stage<O>,
    work: Work<A>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Stage<O> {
    /// How many waits the scheduler holds for it, or [`FRESH`] or [`OVER`]. One number is quicker to
    /// test and to clone than three variants.
    Waits(u32),
    Done(O),
}

/// The stage of a part that has not begun.
const FRESH: u32 = 0;

/// The most waits that a part can have.
const MOST: u32 = OVER - 1;

/// The part has been abandoned, or its output has been taken. A save holds this only in a combinator that
/// has ended and is kept for its beats.
const OVER: u32 = u32::MAX;

/// Not an `Option`, since JSON cannot tell `None` from `Some` of a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
// By this name, a load knows that a machine in it must not have finished.
#[cfg_attr(feature = "serde", serde(rename = "__CoroutinePart"))]
enum Work<A> {
    Held(A),
    Dropped,
}

/// What a race keeps of a part's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum NoOutput {}

impl<A, O> Part<A, O> {
    #[inline]
    pub(super) fn new(work: A) -> Self {
        Self {
            stage: Stage::Waits(FRESH),
            work: Work::Held(work),
        }
    }

    #[inline]
    pub(super) fn has_begun(&self) -> bool {
        !matches!(self.stage, Stage::Waits(FRESH))
    }

    #[cfg(feature = "serde")]
    pub(super) fn is_over(&self) -> bool {
        matches!(self.stage, Stage::Waits(OVER))
    }

    /// How many waits the scheduler holds for it.
    #[inline]
    pub(super) fn leaves(&self) -> u32 {
        match self.stage {
            Stage::Waits(leaves @ ..=MOST) => leaves,
            _ => 0,
        }
    }

    /// Runs it, as part number `nth`, if its turn has come, and returns its output if it ended.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn run<W: ?Sized, K>(
        &mut self,
        nth: usize,
        cursor: &BranchCursor,
        world: &mut W,
        cx: &mut Cx<W>,
    ) -> Option<A::Output>
    where
        A: Yieldable<W, K>,
    {
        if !cx.kernel_mut().begin_part(cursor, nth) {
            return None;
        }
        let (work, had) = match (&mut self.work, &self.stage) {
            (Work::Held(work), &Stage::Waits(leaves @ ..=MOST)) => (work, leaves),
            _ => resumed_after_end(),
        };
        cx.enter_part(nth);
        let first_wait = if had == FRESH {
            work.begin(world, cx)
        } else {
            None
        };
        let step = match first_wait {
            Some(wait) => Step::Yielded(wait),
            None => work.proceed(world, cx),
        };
        cx.leave_part(nth, world);
        match step {
            Step::Yielded(wait) => {
                self.stage = Stage::Waits(cx.kernel_mut().suspend_part(cursor, nth, had, wait));
                None
            }
            Step::Complete(output) => {
                self.close::<W, K>();
                Some(output)
            }
        }
    }

    /// The wait that a fresh poll, signal or plain wait would begin with.
    #[inline(always)]
    pub(super) fn first_wait<W: ?Sized, K>(&mut self, world: &mut W, cx: &mut Cx<W>) -> Option<Wait>
    where
        A: Yieldable<W, K>,
    {
        match &mut self.work {
            Work::Held(work) => work.begin(world, cx),
            Work::Dropped => None,
        }
    }

    /// Notes that the scheduler holds its [first wait](Self::first_wait). To a plugin that is a run.
    #[inline(always)]
    pub(super) fn mark_begun<W: ?Sized>(&mut self, nth: usize, world: &mut W, cx: &mut Cx<W>) {
        cx.enter_part(nth);
        cx.leave_part(nth, world);
        self.stage = Stage::Waits(1);
    }

    /// Runs a poll, a signal or a plain wait that has begun and has no node, and returns its output if it ended.
    #[inline(always)]
    pub(super) fn run_alone<W: ?Sized, K>(
        &mut self,
        nth: usize,
        world: &mut W,
        cx: &mut Cx<W>,
    ) -> Option<A::Output>
    where
        A: Yieldable<W, K>,
    {
        let Work::Held(work) = &mut self.work else {
            resumed_after_end()
        };
        cx.enter_part(nth);
        let step = work.proceed(world, cx);
        cx.leave_part(nth, world);
        let Step::Complete(output) = step else {
            return None;
        };
        self.close::<W, K>();
        Some(output)
    }

    fn close<W: ?Sized, K>(&mut self)
    where
        A: Yieldable<W, K>,
    {
        self.stage = Stage::Waits(OVER);
        if !A::HOLDS_BEATS {
            self.work = Work::Dropped;
        }
    }

    /// Runs a part of a join, and says whether it has ended, now or before.
    #[inline]
    pub(super) fn join<W: ?Sized, K>(
        &mut self,
        nth: usize,
        cursor: &BranchCursor,
        world: &mut W,
        cx: &mut Cx<W>,
    ) -> bool
    where
        A: Yieldable<W, K, Output = O>,
    {
        if !matches!(self.stage, Stage::Done(_)) {
            let had = self.leaves();
            let Some(output) = self.run(nth, cursor, world, cx) else {
                return false;
            };
            cx.kernel_mut().finish_part(cursor, nth, had);
            self.stage = Stage::Done(output);
        }
        true
    }

    #[inline]
    pub(super) fn take_output(&mut self) -> O {
        match mem::replace(&mut self.stage, Stage::Waits(OVER)) {
            Stage::Done(output) => output,
            _ => resumed_after_end(),
        }
    }

    /// Cancels it, unless it has ended.
    pub(super) fn abandon<W: ?Sized, K>(&mut self, world: &mut W, cx: &mut Cx<W>)
    where
        A: Yieldable<W, K>,
    {
        match (&mut self.work, &self.stage) {
            (Work::Held(work), Stage::Waits(FRESH)) => work.withdraw(world, cx),
            (Work::Held(work), Stage::Waits(..=MOST)) => {
                cx.kernel_mut().abandon_branch();
                work.abandon(world, cx);
            }
            _ => return,
        }
        self.close::<W, K>();
    }

    pub(super) fn describe<W: ?Sized, K>(&self, inspector: &mut Inspector)
    where
        A: Yieldable<W, K>,
    {
        if let (Work::Held(work), Stage::Waits(..=MOST)) = (&self.work, &self.stage) {
            inspector.branch(|inspector| work.describe(inspector));
        }
    }

    pub(super) fn lent_beats<W: ?Sized, K>(&self, visit: &mut dyn FnMut(&Every))
    where
        A: Yieldable<W, K>,
    {
        if let Work::Held(work) = &self.work {
            work.lent_beats(visit);
        }
    }
}

/// The first of a list's parts from `next` on that may be due. An interlude can leave the later
/// ones fresh, and the scheduler knows nothing of those.
#[inline]
pub(super) fn next_active<A, O, W: ?Sized>(
    parts: &[Part<A, O>],
    next: usize,
    cursor: &BranchCursor,
    cx: &mut Cx<W>,
) -> Option<usize> {
    match parts.get(next)?.has_begun() || cx.kernel().wants_interlude() {
        true => cx.kernel_mut().next_active_part(cursor, next, parts.len()),
        false => Some(next),
    }
}

#[cold]
fn resumed_after_end() -> ! {
    panic!("a combinator was resumed after its end")
}

/// A part as a save has it.
#[cfg(feature = "serde")]
mod saved {
    use core::num::NonZeroU32;

    use serde::{Deserialize, Serialize, Serializer};

    use super::super::Impossible;
    use super::{FRESH, MOST, OVER, Work};

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    #[serde(bound = "A: Deserialize<'de>, O: Deserialize<'static>")]
    pub(super) struct Part<A, O> {
        #[serde(deserialize_with = "crate::base::literals::read")]
        stage: Stage<O>,
        work: Work<A>,
    }

    #[derive(Serialize, Deserialize)]
    enum Stage<O> {
        Fresh,
        Waiting(NonZeroU32),
        Done(O),
        Over,
    }

    impl<O: Serialize> Serialize for super::Stage<O> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            match self {
                Self::Waits(OVER) => Stage::Over,
                Self::Waits(count) => NonZeroU32::new(*count).map_or(Stage::Fresh, Stage::Waiting),
                Self::Done(output) => Stage::Done(output),
            }
            .serialize(serializer)
        }
    }

    impl<A, O> TryFrom<Part<A, O>> for super::Part<A, O> {
        type Error = Impossible;

        fn try_from(Part { stage, work }: Part<A, O>) -> Result<Self, Impossible> {
            let stage = match (stage, &work) {
                (Stage::Fresh | Stage::Waiting(_), Work::Dropped) => {
                    return Err(Impossible("an unfinished part with nothing to run"));
                }
                (Stage::Fresh, _) => super::Stage::Waits(FRESH),
                (Stage::Waiting(count), _) => super::Stage::Waits(count.get().min(MOST)),
                (Stage::Done(output), _) => super::Stage::Done(output),
                (Stage::Over, _) => super::Stage::Waits(OVER),
            };
            Ok(Self { stage, work })
        }
    }
}
