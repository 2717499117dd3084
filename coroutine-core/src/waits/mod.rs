//! What can be yielded, beyond timers, instructions and coroutines.

pub(crate) mod combinator;
pub(crate) mod either;
pub(crate) mod every;
pub(crate) mod future;
pub(crate) mod join;
pub(crate) mod part;
pub(crate) mod polled;
pub(crate) mod race;
pub(crate) mod wake;

/// Begins the error for a saved combinator that contradicts itself, by which a load knows damage.
#[cfg(feature = "serde")]
pub(crate) const IMPOSSIBLE: &str = "an impossible combinator";

#[cfg(feature = "serde")]
pub struct Impossible(&'static str);

#[cfg(feature = "serde")]
impl core::fmt::Display for Impossible {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{IMPOSSIBLE}: {}", self.0)
    }
}
