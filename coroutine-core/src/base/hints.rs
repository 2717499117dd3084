//! Hints to the processor and to the optimiser, which change no result.

/// Asks for memory ahead of its use. Any address is harmless.
///
/// Polls and timers come in the order of their waits, and so their machines come in no order.
/// Without this, crowds of them take 20% to 50% longer.
#[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

    // SAFETY: the target has SSE, and a prefetch neither reads nor faults, whatever the address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(core::ptr::without_provenance(address)) }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse")))]
#[inline(always)]
pub(crate) fn prefetch(_address: usize) {}

/// Says that the branch which calls it is rare.
#[cold]
#[inline]
pub(crate) fn cold_path() {}
