//! The `defer!` blocks of a generator, which run when it is dropped.

use core::hash::{Hash, Hasher};

/// A field of the data `S`. A resume fills it in, since only a closure knows the types in `S`.
pub struct OnDrop<S>(pub Option<fn(&mut S)>);

impl<S> OnDrop<S> {
    /// Each run of the function makes progress, so it is run again if a block panics.
    pub fn clean_up(self, state: &mut S) {
        struct Again<'s, S>(&'s mut S, fn(&mut S));

        impl<S> Drop for Again<'_, S> {
            fn drop(&mut self) {
                self.1(self.0);
            }
        }

        if let Some(cancel) = self.0 {
            let again = Again(state, cancel);
            cancel(again.0);
        }
    }

    #[inline]
    pub fn take(&mut self) -> Self {
        Self(self.0.take())
    }
}

impl<S> PartialEq for OnDrop<S> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<S> Eq for OnDrop<S> {}

impl<S> Hash for OnDrop<S> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
