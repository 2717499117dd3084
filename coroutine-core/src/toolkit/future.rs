//! Waiting for a `Future`, on the loop's own thread.

use alloc::boxed::Box;
use alloc::sync::{Arc, Weak};
use alloc::task::Wake;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;
use core::pin::Pin;
use core::sync::atomic::{AtomicBool, Ordering};
use core::task::{Context, Poll, Waker};

use crate::sync::Inbox;
use crate::wait::WaitKind;
use crate::yieldable::{AsToolkit, Whole};
use crate::{Cx, ResumePoint, Step, Wait, Yieldable};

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

    /// Leaves the output in `self.output`, or returns the token that a wake-up will carry.
    fn poll(&mut self, wakers: &mut Wakers) -> Option<u64> {
        let future = self.future.as_mut()?;
        // A machine that was begun by hand and then spawned must wake its new scheduler.
        self.alarm.take_if(|alarm| !wakers.hears(alarm));
        let alarm = self.alarm.get_or_insert_with(|| wakers.alarm());
        // A swap, so that this poll sees what was written before a wake-up that was not posted.
        alarm.posted.swap(false, Ordering::AcqRel);
        let waker = Waker::from(Arc::clone(alarm));
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Pending => Some(alarm.token),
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

    fn begin(&mut self, _: &mut W, cx: &mut Cx<W>) -> Option<Wait> {
        let wait = match self.poll(&mut cx.wakers) {
            Some(token) => Wait::new(WaitKind::Future, token),
            None => Wait::new(WaitKind::NextDrain, 0),
        };
        Some(wait.at_chosen(self.at))
    }

    fn keep(self) -> Self::Kept {
        Whole(self, PhantomData)
    }

    fn proceed(&mut self, _: &mut W, cx: &mut Cx<W>) -> Step<Wait, F::Output> {
        match self.poll(&mut cx.wakers) {
            Some(token) => Step::Yielded(Wait::new(WaitKind::FutureAgain, token)),
            None => Step::Complete(self.output.take().expect("the wait has already ended")),
        }
    }

    fn abandon(&mut self, _: &mut W, _: &mut Cx<W>) {
        self.future = None;
    }
}

impl<F: Future> fmt::Debug for FutureWait<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FutureWait").finish_non_exhaustive()
    }
}

/// The waker of one future.
struct Alarm {
    token: u64,
    /// Whether it has been woken since the last poll, so that the inbox holds it once at most.
    posted: AtomicBool,
    inbox: Weak<Inbox<u64>>,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if !self.posted.swap(true, Ordering::AcqRel)
            && let Some(inbox) = self.inbox.upgrade()
        {
            inbox.post(self.token);
        }
    }
}

/// A scheduler's side of its futures. It is not rolled back, so an old waker wakes nobody.
#[derive(Default)]
pub(crate) struct Wakers {
    inbox: Option<Arc<Inbox<u64>>>,
    issued: u64,
}

impl Wakers {
    fn alarm(&mut self) -> Arc<Alarm> {
        self.issued += 1;
        let inbox = self.inbox.get_or_insert_with(|| Arc::new(Inbox::new()));
        Arc::new(Alarm {
            token: self.issued,
            posted: AtomicBool::new(false),
            inbox: Arc::downgrade(inbox),
        })
    }

    fn hears(&self, alarm: &Alarm) -> bool {
        self.inbox.as_ref().map(Arc::as_ptr) == Some(alarm.inbox.as_ptr())
    }

    /// The tokens of the futures that have been woken.
    pub(crate) fn take_woken(&self) -> Vec<u64> {
        self.inbox.as_deref().map(Inbox::take).unwrap_or_default()
    }
}
