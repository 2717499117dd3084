//! Where the locals of a state wait while it is being read, since they may come in any order.

use serde::de::DeserializeOwned;

use super::super::{Plain, State, bug};

/// A state that can be put together from its locals.
pub trait Load: State {
    /// An `Option` for each local of the function, by number, in tuples of at most eight. One that may
    /// hold literals is in a `WithLiterals`. A nested machine is not, or each level would wrap the
    /// deserializer once more.
    type Parts;

    /// The state at `index`, whose locals have all been read.
    fn assemble(index: usize, parts: &mut Self::Parts) -> Self;
}

/// Number 0 is the wait that a machine does not store.
pub(super) type WithWait<P> = (Option<Plain>, P);

/// Fills in the local with a number, which a save lacks, and says whether it has a value for that.
pub(super) type Defaults<P> = fn(usize, &mut P) -> bool;

#[inline]
pub fn loaded<T>(part: &mut Option<T>) -> T {
    let Some(local) = part.take() else { bug() };
    local
}

/// Gives one local its value.
pub trait Source {
    type Error;
    fn fill<T: DeserializeOwned>(&mut self, part: &mut Option<T>) -> Result<(), Self::Error>;
}

pub trait Parts {
    const COUNT: usize;
    const EMPTY: Self;
    fn fill<A: Source>(&mut self, number: usize, from: &mut A) -> Result<(), A::Error>;
}

impl<T: DeserializeOwned> Parts for Option<T> {
    const COUNT: usize = 1;
    const EMPTY: Self = None;

    #[inline]
    fn fill<A: Source>(&mut self, _: usize, from: &mut A) -> Result<(), A::Error> {
        from.fill(self)
    }
}

macro_rules! tuples {
    ($(($($part:ident $position:tt)*))*) => {$(
        impl<$($part: Parts),*> Parts for ($($part,)*) {
            const COUNT: usize = 0 $(+ $part::COUNT)*;
            const EMPTY: Self = ($($part::EMPTY,)*);

            #[inline]
            #[allow(unused, reason = "the last part and the empty tuple leave some over")]
            fn fill<S: Source>(&mut self, mut number: usize, from: &mut S) -> Result<(), S::Error> {
                $(
                    if number < $part::COUNT {
                        return self.$position.fill(number, from);
                    }
                    number -= $part::COUNT;
                )*
                bug()
            }
        }
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
