//! Lengths of time as scripts write them, and the rounding that waits tolerate.

use core::time::Duration;

use super::clock::NEVER;

/// The most that a wait ends early by, in nanoseconds.
const MAX_TOLERANCE: u64 = 1_000_000;

/// A length of time: an `f32` or `f64` of seconds, or a [`Duration`].
///
/// Zero, negative and NaN lengths mean the next tick. Infinite or huge ones mean never.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a length of time",
    label = "expected `f32`, `f64` or `Duration`",
    note = "an integer could mean seconds or ticks: write `2.0` or `ticks(2)`"
)]
pub trait Seconds: Copy + sealed::Nanos {}

impl Seconds for f32 {}
impl Seconds for f64 {}
impl Seconds for Duration {}

pub(crate) mod sealed {
    pub trait Nanos {
        /// The nearest whole number of nanoseconds, saturating at both ends.
        fn whole_nanos(self) -> u64;
    }
}

impl sealed::Nanos for f64 {
    #[inline]
    fn whole_nanos(self) -> u64 {
        (self * 1e9 + 0.5) as u64
    }
}

impl sealed::Nanos for f32 {
    #[inline]
    fn whole_nanos(self) -> u64 {
        f64::from(self).whole_nanos()
    }
}

impl sealed::Nanos for Duration {
    #[inline]
    fn whole_nanos(self) -> u64 {
        u64::try_from(self.as_nanos()).unwrap_or(NEVER)
    }
}

/// How much time must pass for a wait of `length` to end: one part in a million less, so that
/// thirty rounded sixtieths of a second make a half.
#[inline]
pub(crate) fn apply_tolerance(length: u64) -> u64 {
    if length == NEVER {
        return NEVER;
    }
    length - (length / 1_000_000).min(MAX_TOLERANCE)
}

/// The longest wait that is over once `elapsed` has passed: the inverse of [`apply_tolerance`].
pub(crate) fn longest_over(elapsed: u64) -> u64 {
    let tolerance = (elapsed / 999_999).min(MAX_TOLERANCE);
    elapsed.saturating_add(tolerance).min(NEVER - 1)
}

/// A length as a script would write it.
pub(crate) fn in_seconds(length: u64) -> f64 {
    match length {
        NEVER => f64::INFINITY,
        _ => length as f64 / 1e9,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn longest_over_inverts_apply_tolerance() {
        for around in [3, 999_999, 1_999_998, 999_999_000_000, 1 << 60] {
            for elapsed in around - 3..around + 3 {
                let longest = longest_over(elapsed);
                assert!(
                    apply_tolerance(longest) <= elapsed && apply_tolerance(longest + 1) > elapsed
                );
            }
        }
    }
}
