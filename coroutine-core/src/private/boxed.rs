//! `boxed`: a machine on the heap, under a type that does not contain its state.
//!
//! The machine inside is the same as any other. What its derives allow is in the constants of its
//! [`State`], and the function's signature offers only those traits.

use alloc::boxed::Box;
use core::fmt::{self, Debug};
use core::iter::FusedIterator;
use core::marker::PhantomData;

use super::machine::Machine;
use super::{State, bug};
use crate::base::step::Step;
use crate::base::wait::Wait;
use crate::script::boxed::forward_hooks;
use crate::script::coroutine::Coroutine;
use crate::script::cx::Cx;
use crate::script::diagram::Diagram;
use crate::script::generator::Generator;
use crate::script::inspector::Inspector;
use crate::script::owners::OwnerMap;
#[cfg(feature = "serde")]
use {super::saved::Destination, crate::save::value::Read};

/// Holds the trait object `D`. `K` is the state enum with `()` for each local, which has the
/// constants of the real one, and `L` is a pair: what it takes to load it, and the closure for its constants.
#[must_use = "a machine does nothing until it is spawned, yielded or resumed"]
pub struct Boxed<D: ?Sized, K, L = ((), ())> {
    pub(super) machine: Box<D>,
    types: PhantomData<fn() -> (K, L)>,
}

impl<D: ?Sized, K, L> Boxed<D, K, L> {
    #[inline]
    pub fn new(machine: Box<D>) -> Self {
        let types = PhantomData;
        Self { machine, types }
    }
}

/// What any machine does, whatever resumes it.
pub trait Erased {
    fn is_done(&self) -> bool;
    fn debug(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;
    #[cfg(feature = "serde")]
    fn pack(&self, to: Destination<'_>) -> Read<()>;
}

impl<S: State, B> Erased for Machine<S, B> {
    fn is_done(&self) -> bool {
        self.state.is_done()
    }

    fn debug(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        S::DEBUG.unwrap_or_else(|| bug())(&self.state, f)
    }

    #[cfg(feature = "serde")]
    fn pack(&self, to: Destination<'_>) -> Read<()> {
        S::PACK.unwrap_or_else(|| bug())(&self.state, to)
    }
}

/// A trait object that can be cloned, if its state can.
pub trait Duplicate {
    fn duplicate(&self) -> Box<Self>;
}

/// For each kind of machine, a trait and the function that boxes one as its object.
macro_rules! kinds {
    ($($erase:ident: $kind:ident<$($free:ident $(: ?$sized:ident)?),*>: $($bounds:path)|*;)*) => {$(
        pub trait $kind<'a, $($free $(: ?$sized)?),*>: Erased $(+ $bounds)* {
            fn clone_box(&self) -> Box<dyn $kind<'a, $($free),*> + 'a>;
        }

        impl<'a, $($free $(: ?$sized)?,)* S: State, B: Copy> $kind<'a, $($free),*> for Machine<S, B>
        where
            Self: 'a $(+ $bounds)*,
        {
            fn clone_box(&self) -> Box<dyn $kind<'a, $($free),*> + 'a> {
                let state = S::CLONE.unwrap_or_else(|| bug())(&self.state);
                Box::new(super::machine(state, self.body))
            }
        }

        impl<'a, $($free $(: ?$sized)?),*> Duplicate for dyn $kind<'a, $($free),*> + 'a {
            fn duplicate(&self) -> Box<Self> {
                self.clone_box()
            }
        }

        #[inline]
        pub fn $erase<'a, $($free $(: ?$sized)?),*>(
            machine: impl $kind<'a, $($free),*> + 'a,
        ) -> Box<dyn $kind<'a, $($free),*> + 'a> {
            Box::new(machine)
        }
    )*};
}

kinds! {
    coroutine: SendCoroutine<W: ?Sized, R>: Coroutine<W, Output = R> | Send;
    local_coroutine: LocalCoroutine<W: ?Sized, R>: Coroutine<W, Output = R>;
    generator: SendGenerator<A, Y, R>: Generator<A, Yield = Y, Return = R> | Send;
    local_generator: LocalGenerator<A, Y, R>: Generator<A, Yield = Y, Return = R>;
}

impl<W: ?Sized, D, K: State, L> Coroutine<W> for Boxed<D, K, L>
where
    D: Coroutine<W> + Duplicate + ?Sized,
{
    type Output = D::Output;

    forward_hooks!(self => *self.machine);

    fn type_name() -> &'static str {
        K::DIAGRAM.name
    }

    fn cloner() -> Option<fn(&Self) -> Self> {
        K::CLONE.and(Some(Self::clone))
    }
}

impl<A, D: Generator<A> + ?Sized, K: State, L> Generator<A> for Boxed<D, K, L> {
    type Yield = D::Yield;
    type Return = D::Return;

    #[inline]
    fn resume(&mut self, arg: A) -> Step<D::Yield, D::Return> {
        D::resume(&mut self.machine, arg)
    }

    fn diagram(&self) -> Option<&'static Diagram> {
        Some(K::DIAGRAM)
    }
}

impl<D: Generator<Return = ()> + Erased + ?Sized, K, L> Iterator for Boxed<D, K, L> {
    type Item = D::Yield;

    #[inline]
    fn next(&mut self) -> Option<D::Yield> {
        if self.machine.is_done() {
            return None;
        }
        D::resume(&mut self.machine, ()).yielded()
    }
}

impl<D: ?Sized, K, L> FusedIterator for Boxed<D, K, L> where Self: Iterator {}

impl<D: Duplicate + ?Sized, K, L> Clone for Boxed<D, K, L> {
    fn clone(&self) -> Self {
        Self::new(self.machine.duplicate())
    }
}

impl<D: Erased + ?Sized, K, L> Debug for Boxed<D, K, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.machine.debug(f)
    }
}
