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

/// `(&Probe::of(part)).copy(part)` is a copy if the type is known to be `Copy`.
pub trait IsCopy<T> {
    fn copy(&self, part: &T) -> Option<T>;
}

impl<T: Copy> IsCopy<T> for Probe<T> {
    #[inline]
    fn copy(&self, part: &T) -> Option<T> {
        Some(*part)
    }
}

pub trait IsNotCopy<T> {
    #[inline]
    fn copy(&self, _: &T) -> Option<T> {
        None
    }
}

impl<T> IsNotCopy<T> for &Probe<T> {}
