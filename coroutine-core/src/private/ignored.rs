//! The parts of an argument that its pattern does not bind, which live to the end of the function.

use core::fmt::{self, Debug};
use core::hash::{Hash, Hasher};

use super::Probe;

/// Nothing can read them, so they are no part of a save, a comparison or a hash.
#[derive(Clone, Copy, Default)]
pub enum Ignored<T, P> {
    /// All of the argument, whose bindings are copies.
    Whole(T),
    Parts(P),
    /// After a load.
    #[default]
    Gone,
}

impl<T, P> Debug for Ignored<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl<T, P> PartialEq for Ignored<T, P> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T, P> Eq for Ignored<T, P> {}

impl<T, P> Hash for Ignored<T, P> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[cfg(feature = "serde")]
impl<T, P> serde::Serialize for Ignored<T, P> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_unit()
    }
}

#[cfg(feature = "serde")]
impl<'de, T, P> serde::Deserialize<'de> for Ignored<T, P> {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        <()>::deserialize(from).map(|()| Self::Gone)
    }
}

/// What `(&probe)` answers if its type is known to be `Copy`.
pub trait IsCopy {
    #[inline]
    fn is_copy(&self) -> bool {
        true
    }

    #[inline]
    fn only_if_copy(&self) {}

    fn only_if_not_copy(&self) -> ! {
        super::bug()
    }
}

impl<T: Copy> IsCopy for Probe<T> {}

/// What it answers otherwise.
pub trait IsNotCopy {
    #[inline]
    fn is_copy(&self) -> bool {
        false
    }

    fn only_if_copy(&self) -> ! {
        super::bug()
    }

    #[inline]
    fn only_if_not_copy(&self) {}
}

impl<T> IsNotCopy for &Probe<T> {}
