//! Machines that yield values, with no scheduler.

use alloc::boxed::Box;

use super::diagram::Diagram;
use crate::base::step::Step;

/// A function that hands out values one at a time, and takes an `R` back for each.
#[must_use = "a generator does nothing until it is resumed"]
pub trait Generator<R = ()> {
    /// What it yields.
    type Yield;
    /// What it returns at its end.
    type Return;

    /// Runs to the next yield or to the end. The yield it stood at evaluates to `arg`.
    ///
    /// # Panics
    ///
    /// A generated machine panics if it has already finished.
    fn resume(&mut self, arg: R) -> Step<Self::Yield, Self::Return>;

    /// Its states and transitions, if the macro made it.
    fn diagram(&self) -> Option<&'static Diagram> {
        None
    }
}

macro_rules! forward {
    ($($pointer:ty),*) => {$(
        impl<R, G: Generator<R> + ?Sized> Generator<R> for $pointer {
            type Yield = G::Yield;
            type Return = G::Return;

            #[inline]
            fn resume(&mut self, arg: R) -> Step<G::Yield, G::Return> {
                (**self).resume(arg)
            }

            fn diagram(&self) -> Option<&'static Diagram> {
                (**self).diagram()
            }
        }
    )*};
}

forward!(&mut G, Box<G>);
