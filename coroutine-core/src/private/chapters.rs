//! The state of a long script: a tree of `Either`s, whose leaves are the enums of its chapters.

use super::{Either, bug};

pub trait Chapter {
    fn done() -> Self;
    /// The number of the chapter, if the state is one of its yields.
    fn suspended_in(&self) -> Option<usize>;
}

impl<A: Chapter, B: Chapter> Chapter for Either<A, B> {
    #[inline]
    fn done() -> Self {
        Self::First(A::done())
    }

    #[inline]
    fn suspended_in(&self) -> Option<usize> {
        match self {
            Self::First(half) => half.suspended_in(),
            Self::Second(half) => half.suspended_in(),
        }
    }
}

macro_rules! halves {
    ($($name:ident: $variant:ident($half:ident);)*) => {$(
        /// That half, which takes the place of the other if it has to.
        #[inline]
        pub fn $name<A: Chapter, B: Chapter>(both: &mut Either<A, B>) -> &mut $half {
            if !matches!(both, Either::$variant(_)) {
                // A chapter holds nothing when it is left.
                core::mem::forget(core::mem::replace(both, Either::$variant($half::done())));
            }
            let Either::$variant(half) = both else { bug() };
            half
        }
    )*};
}

halves! {
    first: First(A);
    second: Second(B);
}
