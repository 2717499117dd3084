//! Values that a machine holds only to drop them in time, such as an argument whose pattern leaves a part.

use core::fmt::{self, Debug};
use core::hash::{Hash, Hasher};

use super::Probe;

/// Nothing can read it, so it is no part of a save, a comparison or a hash.
#[derive(Clone, Copy, Default)]
pub enum Ignored<T> {
    Kept(T),
    /// After a load, or if parts of the argument were moved.
    #[default]
    Gone,
}

impl<T> Debug for Ignored<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl<T> PartialEq for Ignored<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Ignored<T> {}

impl<T> Hash for Ignored<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[cfg(feature = "serde")]
impl<T> serde::Serialize for Ignored<T> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_unit()
    }
}

#[cfg(feature = "serde")]
impl<'de, T> serde::Deserialize<'de> for Ignored<T> {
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
