//! One part of a combinator.

use core::mem;
use core::num::NonZeroU32;

use crate::state::turn::Walk;
use crate::{Cx, Every, Inspector, Step, Yieldable};

/// `O` is the output that a join keeps for it. A race keeps none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "Unchecked<A, O>")
)]
pub struct Part<A, O> {
    stage: Stage<O>,
    work: Work<A>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Stage<O> {
    Fresh,
    /// The scheduler holds this many waits for it.
    Waiting(NonZeroU32),
    Done(O),
    /// It has been abandoned, or its output has been taken.
    Over,
}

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
            stage: Stage::Fresh,
            work: Work::Held(work),
        }
    }

    #[inline]
    pub(super) fn has_begun(&self) -> bool {
        !matches!(self.stage, Stage::Fresh)
    }

    /// Runs it if its turn has come, and returns its output if it ended.
    #[inline]
    fn run<W: ?Sized, K>(
        &mut self,
        walk: &mut Walk,
        world: &mut W,
        cx: &mut Cx<W>,
    ) -> Option<A::Output>
    where
        A: Yieldable<W, K>,
    {
        let (work, waits) = match (&mut self.work, &self.stage) {
            (Work::Held(work), Stage::Fresh) => (work, 0),
            (Work::Held(work), Stage::Waiting(waits)) => (work, waits.get()),
            _ => panic!("a combinator was resumed after its end"),
        };
        let turn = cx.state.begin_part(walk, waits)?;
        let first_wait = if waits == 0 {
            work.begin(world, cx)
        } else {
            None
        };
        let step = first_wait.map_or_else(|| work.proceed(world, cx), Step::Yielded);
        cx.after_resume(world);
        match step {
            Step::Yielded(wait) => {
                self.stage = Stage::Waiting(cx.state.end_part(turn, Some(wait)));
                None
            }
            Step::Complete(output) => {
                cx.state.end_part(turn, None);
                self.close::<W, K>();
                Some(output)
            }
        }
    }

    fn close<W: ?Sized, K>(&mut self)
    where
        A: Yieldable<W, K>,
    {
        self.stage = Stage::Over;
        if !A::HOLDS_BEATS {
            self.work = Work::Dropped;
        }
    }

    /// Runs a part of a join, and says whether it has ended, now or before.
    #[inline]
    pub(super) fn join<W: ?Sized, K>(
        &mut self,
        walk: &mut Walk,
        world: &mut W,
        cx: &mut Cx<W>,
    ) -> bool
    where
        A: Yieldable<W, K, Output = O>,
    {
        if !matches!(self.stage, Stage::Done(_)) {
            let Some(output) = self.run(walk, world, cx) else {
                return false;
            };
            self.stage = Stage::Done(output);
        }
        true
    }

    #[inline]
    pub(super) fn take_output(&mut self) -> O {
        match mem::replace(&mut self.stage, Stage::Over) {
            Stage::Done(output) => output,
            _ => unreachable!("a join ends only when every part has"),
        }
    }

    /// Cancels it, unless it has ended.
    pub(super) fn abandon<W: ?Sized, K>(&mut self, world: &mut W, cx: &mut Cx<W>)
    where
        A: Yieldable<W, K>,
    {
        match (&mut self.work, &self.stage) {
            (Work::Held(work), Stage::Fresh) => work.withdraw(world, cx),
            (Work::Held(work), Stage::Waiting(_)) => work.abandon(world, cx),
            _ => return,
        }
        self.close::<W, K>();
    }

    pub(super) fn describe<W: ?Sized, K>(&self, inspector: &mut Inspector)
    where
        A: Yieldable<W, K>,
    {
        if let Work::Held(work) = &self.work {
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

impl<A> Part<A, NoOutput> {
    /// Runs a part of a race, and returns its output if it has won.
    #[inline]
    pub(super) fn race<W: ?Sized, K>(
        &mut self,
        walk: &mut Walk,
        world: &mut W,
        cx: &mut Cx<W>,
    ) -> Option<A::Output>
    where
        A: Yieldable<W, K>,
    {
        self.run(walk, world, cx)
    }
}

/// A part as a save has it.
#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
#[serde(rename = "Part", deny_unknown_fields)]
struct Unchecked<A, O> {
    stage: Stage<O>,
    work: Work<A>,
}

#[cfg(feature = "serde")]
impl<A, O> TryFrom<Unchecked<A, O>> for Part<A, O> {
    type Error = &'static str;

    fn try_from(Unchecked { stage, work }: Unchecked<A, O>) -> Result<Self, Self::Error> {
        match (&stage, &work) {
            (Stage::Over, _) => Err("a combinator that has already ended"),
            (Stage::Fresh | Stage::Waiting(_), Work::Dropped) => {
                Err("an unfinished part of a combinator with nothing to run")
            }
            _ => Ok(Self { stage, work }),
        }
    }
}
