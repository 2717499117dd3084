//! Values that a machine holds only to drop them in time, such as an argument whose pattern leaves a part.

use core::fmt::{self, Debug};
use core::hash::{Hash, Hasher};

/// Nothing can read it, so it is no part of a save, a comparison or a hash.
#[derive(Clone, Copy, Default)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound = "")
)]
pub enum Ignored<T> {
    #[cfg_attr(feature = "serde", serde(skip))]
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

/// The `defer!` blocks of a generator whose data is `S`, which run when that is dropped. A resume fills
/// them in, since only a closure knows the types in `S`.
pub type OnDrop<S> = Ignored<fn(&mut S)>;

impl<S> OnDrop<S> {
    /// Each run of the function makes progress, so it is run again if a block panics.
    pub fn clean_up(self, state: &mut S) {
        struct Again<'s, S>(&'s mut S, fn(&mut S));

        impl<S> Drop for Again<'_, S> {
            fn drop(&mut self) {
                self.1(self.0);
            }
        }

        if let Self::Kept(cancel) = self {
            let again = Again(state, cancel);
            cancel(again.0);
        }
    }
}
