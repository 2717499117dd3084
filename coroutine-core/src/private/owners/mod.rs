//! How a machine renames the entities that it holds, under the feature `map-owners`.
//!
//! Only the function's own body can ask what a local's type implements. So a machine has one more
//! closure, with a `search` for each thing that it stores.

mod containers;
mod search;

pub use core::ops::FnMut;

pub use self::containers::Open;
pub use self::search::{Nth, probes, search};
use super::body::{Body, Next, generate};
use super::machine::Machine;
use super::state::State;
use crate::base::step::Step;
use crate::base::wait::Wait;
use crate::script::cx::Cx;
use crate::script::diagram::Diagram;
use crate::script::generator::Generator;
use crate::script::inspector::Inspector;
pub use crate::script::owners::{HoldsNth, OwnerMap};

/// A body, and the closure that maps its state.
#[derive(Clone, Copy)]
pub struct Mapping<B, M> {
    body: B,
    map: M,
}

/// `_start` gives the closure its parameter types.
#[inline]
pub fn mapping<S, B, M>(_start: &S, body: B, map: M) -> Mapping<B, M>
where
    M: Fn(&mut S, &mut OwnerMap<'_>),
{
    Mapping { body, map }
}

impl<S, W: ?Sized, B: Body<S, W>, M: Fn(&mut S, &mut OwnerMap<'_>)> Body<S, W> for Mapping<B, M> {
    type Output = B::Output;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resume(&self, state: &mut S, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, B::Output> {
        self.body.resume(state, world, cx)
    }

    fn cancel(&self, state: &mut S, world: &mut W, cx: &mut Cx<W>) {
        self.body.cancel(state, world, cx);
    }

    fn inspect(&self, state: &S, inspector: &mut Inspector) {
        self.body.inspect(state, inspector);
    }

    fn map_owners(&self, state: &mut S, map: &mut OwnerMap<'_>) {
        (self.map)(state, map);
    }
}

impl<A, Y, R, S: State, F, M> Generator<A> for Machine<S, Mapping<F, M>>
where
    F: Fn(&mut S, A) -> Next<Y, R, A>,
    M: Fn(&mut S, &mut OwnerMap<'_>),
{
    type Yield = Y;
    type Return = R;

    #[inline(always)]
    fn resume(&mut self, arg: A) -> Step<Y, R> {
        generate(&self.body.body, &mut self.state, arg)
    }

    fn diagram(&self) -> Option<&'static Diagram> {
        Some(S::DIAGRAM)
    }

    fn map_owners(&mut self, map: &mut OwnerMap<'_>) {
        (self.body.map)(&mut self.state, map);
    }
}

impl<S: State, F, M> Iterator for Machine<S, Mapping<F, M>>
where
    Self: Generator<Return = ()>,
{
    type Item = <Self as Generator>::Yield;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.state.is_done() {
            return None;
        }
        self.resume(()).yielded()
    }
}
