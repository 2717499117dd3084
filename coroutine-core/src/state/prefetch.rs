//! Asks for memory before it is needed. Sleeping coroutines are scattered and cold.

/// Where the items of a slice lie. It is never read through, so it may be out of date.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    address: usize,
    item_size: usize,
}

impl Span {
    #[inline(always)]
    pub(crate) fn of<T>(items: &[T]) -> Self {
        Self {
            address: items.as_ptr().addr(),
            item_size: size_of::<T>(),
        }
    }

    /// Asks for both ends of an item, which may straddle two cache lines. Any index is harmless.
    #[inline(always)]
    pub(crate) fn prefetch(self, index: u32) {
        let offset = self.item_size.wrapping_mul(index as usize);
        let first = self.address.wrapping_add(offset);
        prefetch(first);
        prefetch(first.wrapping_add(self.item_size).wrapping_sub(1));
    }
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
#[inline(always)]
fn prefetch(address: usize) {
    use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

    // SAFETY: the target has SSE, and a prefetch neither reads nor faults, whatever the address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(core::ptr::without_provenance(address)) }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse")))]
#[inline(always)]
fn prefetch(_address: usize) {}
