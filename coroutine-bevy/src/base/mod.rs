//! Plain values and small helpers, which know nothing of the schedulers.

#[cfg(feature = "serde")]
pub(crate) mod carried;
#[cfg(feature = "serde")]
pub(crate) mod ids;
pub(crate) mod lane_id;
pub(crate) mod observers;
pub(crate) mod owner;
pub(crate) mod running;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Nothing is left half done under this crate's locks, so poison means nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
