//! Waits that users define.

use alloc::boxed::Box;
use core::marker::PhantomData;
use core::task::Poll;

use super::cleanup::Postponed;
use super::cx::Cx;
use super::inspector::Inspector;
use super::yieldable::{AsToolkit, Whole, Yieldable};
use crate::base::marked::impl_by_first_field;
use crate::base::point::ResumePoint;
use crate::base::step::Step;
use crate::base::wait::{Wait, WaitKind, begin_polling, polled};

/// A wait of your own, polled once a tick from the next on.
///
/// ```
/// use coroutine_core::prelude::*;
/// use std::task::Poll;
/// use std::time::Duration;
///
/// struct WalkTo(u32);
///
/// impl Instruction<u32> for WalkTo {
///     type Output = ();
///
///     fn poll(&mut self, x: &mut u32, _: &mut Cx<u32>) -> Poll<()> {
///         *x += 1;
///         if *x >= self.0 { Poll::Ready(()) } else { Poll::Pending }
///     }
/// }
///
/// #[co::coroutine]
/// fn stroll(#[world] _: &mut u32) {
///     yield_!(WalkTo(3));
/// }
///
/// let (mut scheduler, mut x) = (Scheduler::new(), 0);
/// scheduler.start(stroll(), &mut x);
/// for _ in 0..9 {
///     scheduler.run_frame(Duration::from_millis(100), &mut x);
/// }
/// assert_eq!(x, 3);
/// ```
pub trait Instruction<W: ?Sized> {
    /// What the yield evaluates to.
    type Output;

    /// Says whether the wait is over.
    fn poll(&mut self, world: &mut W, cx: &mut Cx<W>) -> Poll<Self::Output>;

    /// Called when it is yielded.
    fn start(&mut self, world: &mut W, cx: &mut Cx<W>) {
        let _ = (world, cx);
    }

    /// Called if it is abandoned before it is ready, which a panic in its script does too.
    fn cancel(&mut self, world: &mut W, cx: &mut Cx<W>) {
        let _ = (world, cx);
    }

    /// Tells the inspector more than the text of its yield. One that wraps another passes this on.
    fn inspect(&self, inspector: &mut Inspector) {
        let _ = inspector;
    }

    /// Asked after `start` and each pending poll. `Some(token)` promises that every poll would be
    /// pending until a plugin [wakes](crate::engine::wake) that token, so those may be skipped.
    /// Once it is woken, it is due when a wait for a signal would be.
    fn dozes_on(&self, world: &W) -> Option<u64> {
        let _ = world;
        None
    }

    /// Polls it at `point`, and comes back there.
    fn at(self, point: ResumePoint) -> InstructionAt<Self, W>
    where
        Self: Sized,
    {
        Placed((self, point), PhantomData)
    }
}

/// For one that is chosen at run time, as a `Box<dyn Instruction<W, Output = T> + Send>`.
impl<W: ?Sized, I: Instruction<W> + ?Sized> Instruction<W> for Box<I> {
    type Output = I::Output;

    fn poll(&mut self, world: &mut W, cx: &mut Cx<W>) -> Poll<I::Output> {
        (**self).poll(world, cx)
    }

    fn start(&mut self, world: &mut W, cx: &mut Cx<W>) {
        (**self).start(world, cx);
    }

    fn cancel(&mut self, world: &mut W, cx: &mut Cx<W>) {
        (**self).cancel(world, cx);
    }

    fn inspect(&self, inspector: &mut Inspector) {
        (**self).inspect(inspector);
    }

    fn dozes_on(&self, world: &W) -> Option<u64> {
        (**self).dozes_on(world)
    }
}

pub enum AsInstruction {}

/// Starts an instruction, or has its first `proceed` do so after an interlude.
#[inline]
fn begin<W: ?Sized>(
    instruction: &mut impl Instruction<W>,
    at: Option<ResumePoint>,
    world: &mut W,
    cx: &mut Cx<W>,
) -> Wait {
    (cx.postpone(world, at)).unwrap_or_else(|| start(instruction, at, world, cx))
}

#[inline]
fn start<W: ?Sized>(
    instruction: &mut impl Instruction<W>,
    at: Option<ResumePoint>,
    world: &mut W,
    cx: &mut Cx<W>,
) -> Wait {
    instruction.start(world, cx);
    let doze = |token| Wait::new(WaitKind::Doze, token);
    (instruction.dozes_on(world).map_or(begin_polling(), doze)).at_chosen(at)
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized, I: Instruction<W>> Yieldable<W, AsInstruction> for I {
    type Output = I::Output;
    type Kept = Whole<I, AsInstruction>;

    #[inline]
    fn begin(&mut self, world: &mut W, cx: &mut Cx<W>) -> Option<Wait> {
        Some(begin(self, None, world, cx))
    }

    #[inline]
    fn keep(self) -> Self::Kept {
        Whole(self, PhantomData)
    }

    #[inline]
    fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, I::Output> {
        if let Some(Postponed { at }) = cx.take_postponed() {
            return Step::Yielded(start(self, at, world, cx));
        }
        match self.poll(world, cx) {
            Poll::Ready(output) => Step::Complete(output),
            Poll::Pending => {
                let doze = |token| Wait::new(WaitKind::DozeAgain, token);
                Step::Yielded(self.dozes_on(world).map_or(polled(), doze))
            }
        }
    }

    fn abandon(&mut self, world: &mut W, cx: &mut Cx<W>) {
        cx.clean_up_piece(&mut |cx| self.cancel(world, cx));
    }

    fn describe(&self, inspector: &mut Inspector) {
        self.inspect(inspector);
    }
}

/// An instruction with the point that it is polled at, made by [`Instruction::at`].
pub type InstructionAt<I, W> = Placed<(I, ResumePoint), W>;

/// It carries `W` so that `.at` infers for an instruction that fits any world.
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
#[must_use = "a wait does nothing until it is yielded"]
pub struct Placed<T, W: ?Sized>(
    T,
    #[cfg_attr(feature = "serde", serde(skip))] PhantomData<fn(&mut W)>,
);

impl_by_first_field!(Placed, ?Sized);

#[diagnostic::do_not_recommend]
impl<W: ?Sized, I: Instruction<W>> Yieldable<W, AsToolkit> for InstructionAt<I, W> {
    type Output = I::Output;
    type Kept = Whole<I, AsInstruction>;

    #[inline]
    fn begin(&mut self, world: &mut W, cx: &mut Cx<W>) -> Option<Wait> {
        let (instruction, point) = &mut self.0;
        Some(begin(instruction, Some(*point), world, cx))
    }

    #[inline]
    fn keep(self) -> Self::Kept {
        Whole(self.0.0, PhantomData)
    }

    #[inline]
    fn proceed(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, I::Output> {
        Yieldable::<W, AsInstruction>::proceed(&mut self.0.0, world, cx)
    }

    fn abandon(&mut self, world: &mut W, cx: &mut Cx<W>) {
        Yieldable::<W, AsInstruction>::abandon(&mut self.0.0, world, cx);
    }

    fn describe(&self, inspector: &mut Inspector) {
        self.0.0.inspect(inspector);
    }
}
