//! A state enum and the code that resumes it, as one value.

use core::fmt::{self, Debug};
use core::hash::{Hash, Hasher};
use core::iter::FusedIterator;
use core::marker::PhantomData;

use super::body::{Body, Next, generate};
use super::locals::{Locals, Showing, debug};
use super::state::State;
use crate::base::step::Step;
use crate::base::wait::Wait;
use crate::script::coroutine::Coroutine;
use crate::script::cx::Cx;
use crate::script::diagram::Diagram;
use crate::script::generator::Generator;
use crate::script::inspector::Inspector;
use crate::script::owners::OwnerMap;

/// Exactly as big as its state, since the closures of its body hold nothing.
#[must_use = "a machine does nothing until it is spawned, yielded or resumed"]
#[derive(Clone, Copy)]
pub struct Machine<S, B, D = ((), ())> {
    pub(super) state: S,
    pub(super) body: B,
    /// Those of the closures that give a load its defaults and its constants.
    pub(super) types: PhantomData<D>,
}

#[inline]
pub fn machine<S, B>(state: S, body: B) -> Machine<S, B> {
    let types = PhantomData;
    Machine { state, body, types }
}

impl<W: ?Sized, S: State, B: Body<S, W> + Copy, D> Coroutine<W> for Machine<S, B, D> {
    type Output = B::Output;

    #[inline]
    fn resume(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, B::Output> {
        self.body.resume(&mut self.state, world, cx)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn __resume(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, B::Output> {
        self.body.run(&mut self.state, world, cx)
    }

    fn cancel(&mut self, world: &mut W, cx: &mut Cx<W>) {
        self.body.cancel(&mut self.state, world, cx);
    }

    fn map_owners(&mut self, map: &mut OwnerMap<'_>) {
        self.body.map_owners(&mut self.state, map);
    }

    fn name(&self) -> &'static str {
        S::DIAGRAM.name
    }

    fn type_name() -> &'static str {
        S::DIAGRAM.name
    }

    fn inspect(&self, inspector: &mut Inspector) {
        self.body.inspect(&self.state, inspector);
    }

    fn diagram(&self) -> Option<&'static Diagram> {
        Some(S::DIAGRAM)
    }

    #[inline]
    fn cloner() -> Option<fn(&Self) -> Self> {
        const {
            match S::CLONE {
                Some(_) => Some(|this| match S::CLONE {
                    Some(clone) => Self {
                        state: clone(&this.state),
                        body: this.body,
                        types: PhantomData,
                    },
                    None => super::bug(),
                }),
                None => None,
            }
        }
    }
}

impl<A, Y, R, S: State, F: Fn(&mut S, A) -> Next<Y, R, A>, D> Generator<A> for Machine<S, F, D> {
    type Yield = Y;
    type Return = R;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resume(&mut self, arg: A) -> Step<Y, R> {
        generate(&self.body, &mut self.state, arg)
    }

    fn diagram(&self) -> Option<&'static Diagram> {
        Some(S::DIAGRAM)
    }
}

impl<Y, S: State, F: Fn(&mut S, ()) -> Next<Y, ()>, D> Iterator for Machine<S, F, D> {
    type Item = Y;

    #[inline]
    fn next(&mut self) -> Option<Y> {
        if self.state.is_done() {
            return None;
        }
        Generator::resume(self, ()).yielded()
    }
}

impl<S, B, D> FusedIterator for Machine<S, B, D> where Self: Iterator {}

impl<S: State + Locals<Showing>, B, D> Debug for Machine<S, B, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug(&self.state, f)
    }
}

impl<S: PartialEq, B, D> PartialEq for Machine<S, B, D> {
    fn eq(&self, other: &Self) -> bool {
        self.state == other.state
    }
}

impl<S: Eq, B, D> Eq for Machine<S, B, D> {}

impl<S: Hash, B, D> Hash for Machine<S, B, D> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.state.hash(hasher);
    }
}
