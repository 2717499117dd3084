//! Checks that a held value has the traits that its machine promises.

use core::fmt::Debug;
use core::hash::Hash;

pub struct HeldOverYield<T>(pub T);

macro_rules! checks {
    ($($(#[$attribute:meta])* $check:ident: $bound:path,)*) => {$(
        $(#[$attribute])*
        impl<T: $bound> HeldOverYield<T> {
            #[inline(always)]
            #[must_use]
            pub fn $check(self) -> Self {
                self
            }
        }
    )*};
}

checks! {
    must_be_send: Send,
    must_be_clone: Clone,
    must_be_copy: Copy,
    must_be_debug: Debug,
    must_be_partial_eq: PartialEq,
    must_be_eq: Eq,
    must_be_hash: Hash,
    #[cfg(feature = "serde")]
    must_be_serialize: serde::Serialize,
    #[cfg(feature = "serde")]
    must_be_deserialize: serde::de::DeserializeOwned,
}
