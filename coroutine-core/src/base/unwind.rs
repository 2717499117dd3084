//! Work that a panic must not cut short.
//!
//! Without `std` no panic can be caught, and each goes straight through.

use alloc::boxed::Box;
use core::any::Any;

/// What a panic carries.
pub(crate) type Payload = Box<dyn Any + Send>;

#[inline(always)]
pub(crate) fn catch(work: impl FnOnce()) -> Option<Payload> {
    #[cfg(feature = "std")]
    let panic = std::panic::catch_unwind(core::panic::AssertUnwindSafe(work)).err();
    #[cfg(not(feature = "std"))]
    let ((), panic) = (work(), None);
    panic
}

/// The first of several panics, kept until the work that they interrupted is done.
#[derive(Default)]
pub(crate) struct FirstPanic(Option<Payload>);

impl From<Payload> for FirstPanic {
    fn from(payload: Payload) -> Self {
        Self(Some(payload))
    }
}

impl FirstPanic {
    #[inline]
    pub(crate) fn keep(&mut self, panic: Option<Payload>) {
        if self.0.is_none() {
            self.0 = panic;
        }
    }

    pub(crate) fn catch(&mut self, work: impl FnOnce()) {
        self.keep(catch(work));
    }

    pub(crate) fn take(&mut self) -> Option<Payload> {
        self.0.take()
    }

    /// Goes on with the panic, if there was one.
    #[inline]
    pub(crate) fn rethrow(&mut self) {
        #[cfg(feature = "std")]
        if let Some(payload) = self.take() {
            std::panic::resume_unwind(payload);
        }
    }
}

/// Visits every item, and then goes on with the first panic of a visit. It is for dropping things,
/// so a thread that is already unwinding forgets that panic rather than abort.
pub(crate) fn for_each_despite_panic<I: IntoIterator>(items: I, mut visit: impl FnMut(I::Item)) {
    let mut first = FirstPanic::default();
    for item in items {
        first.catch(|| visit(item));
    }
    #[cfg(feature = "std")]
    if first.0.is_some() && std::thread::panicking() {
        return;
    }
    first.rethrow();
}
