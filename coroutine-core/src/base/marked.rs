//! The standard traits for a value paired with a type that only guides inference.

/// Implements them for `struct $name<T, M>(T, _)` by its first field. A derive would bound `M`.
macro_rules! impl_by_first_field {
    ($name:ident $(, ?$sized:ident)?) => {
        impl<T: Clone, M $(: ?$sized)?> Clone for $name<T, M> {
            #[inline]
            fn clone(&self) -> Self {
                Self(self.0.clone(), self.1)
            }
        }

        impl<T: Copy, M $(: ?$sized)?> Copy for $name<T, M> {}

        impl<T: core::fmt::Debug, M $(: ?$sized)?> core::fmt::Debug for $name<T, M> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                self.0.fmt(f)
            }
        }

        impl<T: PartialEq, M $(: ?$sized)?> PartialEq for $name<T, M> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl<T: Eq, M $(: ?$sized)?> Eq for $name<T, M> {}

        impl<T: core::hash::Hash, M $(: ?$sized)?> core::hash::Hash for $name<T, M> {
            fn hash<H: core::hash::Hasher>(&self, hasher: &mut H) {
                self.0.hash(hasher);
            }
        }
    };
}

pub(crate) use impl_by_first_field;
