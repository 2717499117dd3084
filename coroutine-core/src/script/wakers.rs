//! How a future on any thread wakes its coroutine.

use alloc::sync::{Arc, Weak};
use alloc::task::Wake;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicBool, Ordering};
use core::task::Waker;

use crate::base::sync::Inbox;

/// The waker of one future.
pub(crate) struct Alarm {
    token: u64,
    /// Whether it has been woken since the last poll, so that the inbox holds it once at most.
    posted: AtomicBool,
    inbox: Weak<Inbox<u64>>,
}

impl Alarm {
    pub(crate) fn token(&self) -> u64 {
        self.token
    }

    /// The waker for the next poll.
    pub(crate) fn arm(self: &Arc<Self>) -> Waker {
        // A swap, so that the poll sees what was written before a wake-up that was not posted.
        self.posted.swap(false, Ordering::AcqRel);
        Waker::from(Arc::clone(self))
    }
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
    pub(crate) fn alarm(&mut self) -> Arc<Alarm> {
        self.issued += 1;
        let inbox = self.inbox.get_or_insert_with(|| Arc::new(Inbox::new()));
        Arc::new(Alarm {
            token: self.issued,
            posted: AtomicBool::new(false),
            inbox: Arc::downgrade(inbox),
        })
    }

    pub(crate) fn hears(&self, alarm: &Alarm) -> bool {
        self.inbox.as_ref().map(Arc::as_ptr) == Some(alarm.inbox.as_ptr())
    }

    #[inline(always)]
    pub(crate) fn has_woken(&self) -> bool {
        self.inbox.as_deref().is_some_and(Inbox::has_mail)
    }

    /// The tokens of the futures that have been woken.
    pub(crate) fn take_woken(&self) -> Vec<u64> {
        self.inbox.as_deref().map(Inbox::take).unwrap_or_default()
    }
}
