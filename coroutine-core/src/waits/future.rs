//! Waiting for a `Future`, on the loop's own thread.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::fmt;
use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll};

use crate::base::point::ResumePoint;
use crate::base::step::Step;
use crate::base::wait::{Wait, WaitKind};
use crate::script::cx::Cx;
use crate::script::wakers::{Alarm, Wakers};
use crate::script::yieldable::{AsToolkit, Whole, Yieldable};

/// A wait for a future, made by [`future`].
#[must_use = "a wait does nothing until it is yielded"]
pub struct FutureWait<F: Future> {
    /// `None` once it is done or abandoned.
    future: Option<Pin<Box<F>>>,
    /// The output of a future that was ready at once, until the next drain.
    output: Option<F::Output>,
    alarm: Option<Arc<Alarm>>,
    at: Option<ResumePoint>,
}

/// Waits for a future, and evaluates to its output.
///
/// It is polled when it is yielded, and after that only when it has been woken, always by the
/// thread that drains. The wait costs no tick: it ends in the first drain of its point after the
/// future is done. It allocates, and cannot be cloned or saved.
///
/// Inside a [`race`](crate::race) or a [`timeout`](crate::timeout), at any depth, it is first polled
/// in its turn in the next drain of its point. So one that is itself a part wins if it is ever
/// ready, and a message that it takes from a channel is not lost.
///
/// ```
/// use coroutine_core::prelude::*;
/// use std::time::Duration;
///
/// #[co::coroutine]
/// fn load(#[world] level: &mut u32) {
///     let loaded = yield_!(future(async { 7 }));
///     *level = loaded;
/// }
///
/// let (mut scheduler, mut level) = (Scheduler::new(), 0);
/// scheduler.start(load(), &mut level);
/// scheduler.run_frame(Duration::from_millis(100), &mut level);
/// assert_eq!(level, 7);
/// ```
pub fn future<F: IntoFuture>(future: F) -> FutureWait<F::IntoFuture> {
    FutureWait {
        future: Some(Box::pin(future.into_future())),
        output: None,
        alarm: None,
        at: None,
    }
}

impl<F: Future> FutureWait<F> {
    /// Polls it at `point` when it has been woken, and comes back there.
    pub fn at(mut self, point: ResumePoint) -> Self {
        self.at = Some(point);
        self
    }

    fn first_wait<W: ?Sized>(&mut self, cx: &mut Cx<W>) -> Wait {
        // An output that was kept until the next drain would be lost if another part won there.
        let polls_now = !cx.kernel().is_in_race();
        let wait = match polls_now.then(|| self.poll(cx.wakers())).flatten() {
            Some(token) => Wait::new(WaitKind::Future, token),
            None => Wait::new(WaitKind::NextDrain, 0),
        };
        wait.at_chosen(self.at)
    }

    /// Leaves the output in `self.output`, or returns the token that a wake-up will carry.
    fn poll(&mut self, wakers: &mut Wakers) -> Option<u64> {
        let future = self.future.as_mut()?;
        // A machine that was begun by hand and then spawned must wake its new scheduler.
        self.alarm.take_if(|alarm| !wakers.hears(alarm));
        let alarm = self.alarm.get_or_insert_with(|| wakers.alarm());
        match future.as_mut().poll(&mut Context::from_waker(&alarm.arm())) {
            Poll::Pending => Some(alarm.token()),
            Poll::Ready(output) => {
                (self.future, self.output) = (None, Some(output));
                None
            }
        }
    }
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized, F: Future> Yieldable<W, AsToolkit> for FutureWait<F> {
    type Output = F::Output;
    type Kept = Whole<Self, AsToolkit>;

    fn begin(&mut self, world: &mut W, cx: &mut Cx<W>) -> Option<Wait> {
        Some(
            cx.postpone(world, self.at)
                .unwrap_or_else(|| self.first_wait(cx)),
        )
    }

    fn keep(self) -> Self::Kept {
        Whole(self, PhantomData)
    }

    fn proceed(&mut self, _: &mut W, cx: &mut Cx<W>) -> Step<Wait, F::Output> {
        if cx.take_postponed().is_some() {
            return Step::Yielded(self.first_wait(cx));
        }
        match self.poll(cx.wakers()) {
            Some(token) => Step::Yielded(Wait::new(WaitKind::FutureAgain, token)),
            None => Step::Complete(self.output.take().expect("the wait has already ended")),
        }
    }

    fn abandon(&mut self, _: &mut W, cx: &mut Cx<W>) {
        cx.clean_up_piece(&mut |_| self.future = None);
    }
}

impl<F: Future> fmt::Debug for FutureWait<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FutureWait").finish_non_exhaustive()
    }
}
