//! The lock and the queue through which other threads reach a scheduler.

use alloc::vec::Vec;
use core::ops::DerefMut;
use core::sync::atomic::{AtomicBool, Ordering};

#[cfg(not(feature = "std"))]
use spin::Mutex;
#[cfg(feature = "std")]
use std::sync::Mutex;

/// A mutex that a panic does not poison.
pub(crate) struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> impl DerefMut<Target = T> {
        let guard = self.0.lock();
        #[cfg(feature = "std")]
        let guard = guard.unwrap_or_else(std::sync::PoisonError::into_inner);
        guard
    }

    pub(crate) fn get_mut(&mut self) -> &mut T {
        let value = self.0.get_mut();
        #[cfg(feature = "std")]
        let value = value.unwrap_or_else(std::sync::PoisonError::into_inner);
        value
    }
}

/// A queue that costs its reader one load while it is empty.
pub(crate) struct Inbox<T> {
    has_mail: AtomicBool,
    items: Lock<Vec<T>>,
}

impl<T> Inbox<T> {
    pub(crate) const fn new() -> Self {
        Self {
            has_mail: AtomicBool::new(false),
            items: Lock::new(Vec::new()),
        }
    }

    pub(crate) fn post(&self, item: T) {
        let mut items = self.items.lock();
        items.push(item);
        self.has_mail.store(true, Ordering::Release);
    }

    #[inline(always)]
    pub(crate) fn has_mail(&self) -> bool {
        self.has_mail.load(Ordering::Acquire)
    }

    #[inline]
    pub(crate) fn take(&self) -> Vec<T> {
        if !self.has_mail() {
            return Vec::new();
        }
        let mut items = self.items.lock();
        self.has_mail.store(false, Ordering::Release);
        core::mem::take(&mut *items)
    }

    /// Puts `earlier` before all that has been posted.
    #[inline]
    pub(crate) fn put_back(&self, earlier: Vec<T>) {
        if !earlier.is_empty() {
            self.items.lock().splice(..0, earlier);
            self.has_mail.store(true, Ordering::Release);
        }
    }

    /// Lends its reader what it holds. No lock is held meanwhile, so `look` may post.
    #[inline]
    pub(crate) fn lend<R>(&self, look: impl FnOnce(&mut [T]) -> R) -> R {
        struct Loan<'a, T>(&'a Inbox<T>, Vec<T>);

        impl<T> Drop for Loan<'_, T> {
            #[inline]
            fn drop(&mut self) {
                self.0.put_back(core::mem::take(&mut self.1));
            }
        }

        look(&mut Loan(self, self.take()).1)
    }
}
