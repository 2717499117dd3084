//! A state enum and the closure that resumes it, as one value.

use core::fmt::{self, Debug};
use core::hash::{Hash, Hasher};
use core::iter::FusedIterator;

use super::Stateless;
use super::state::{State, Suspended, inspect};
use crate::{Coroutine, Cx, Diagram, Generator, Inspector, Step, Wait};

/// Exactly as big as its state.
#[must_use = "a machine does nothing until it is spawned, yielded or resumed"]
pub struct Machine<S, F> {
    pub(super) state: S,
    pub(super) resume: Stateless<F>,
}

#[inline(always)]
pub fn machine<S, F: Copy + Send + Sync>(state: S, resume: F) -> Machine<S, F> {
    Machine {
        state,
        resume: Stateless::of(resume),
    }
}

/// Gives a coroutine's closure its parameter types before rustc reads its body.
#[inline(always)]
pub fn coroutine_body<W: ?Sized, R, S, F>(_start: &S, body: F) -> F
where
    F: Fn(&mut S, &mut W, &mut Cx<W>, bool) -> Step<Wait, R>,
{
    body
}

/// Gives a generator's closure its parameter types before rustc reads its body.
#[inline(always)]
pub fn generator_body<A, Y, R, S, F>(_start: &S, body: F) -> F
where
    F: Fn(&mut S, A) -> Step<Y, R>,
{
    body
}

impl<W: ?Sized, R, S: Suspended<W>, F> Coroutine<W> for Machine<S, F>
where
    F: Fn(&mut S, &mut W, &mut Cx<W>, bool) -> Step<Wait, R> + Copy + Send + Sync,
{
    type Output = R;

    #[inline(always)]
    fn resume(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, R> {
        self.resume.get()(&mut self.state, world, cx, false)
    }

    fn cancel(&mut self, world: &mut W, cx: &mut Cx<W>) {
        self.state.abandon(world, cx);
        if S::DEFERS {
            self.resume.get()(&mut self.state, world, cx, true);
        }
        self.state = S::done();
    }

    fn name(&self) -> &'static str {
        S::DIAGRAM.name
    }

    fn type_name() -> &'static str {
        S::DIAGRAM.name
    }

    fn inspect(&self, inspector: &mut Inspector) {
        inspect(&self.state, inspector);
        self.state.describe(inspector);
    }

    fn diagram(&self) -> Option<&'static Diagram> {
        Some(S::DIAGRAM)
    }

    #[inline]
    fn cloner() -> Option<fn(&Self) -> Self> {
        S::CLONE.and(Some(|machine| match S::CLONE {
            Some(clone) => Self {
                state: clone(&machine.state),
                resume: machine.resume,
            },
            None => unreachable!("offered only for a state that can be cloned"),
        }))
    }
}

impl<A, Y, R, S: State, F> Generator<A> for Machine<S, F>
where
    F: Fn(&mut S, A) -> Step<Y, R> + Copy + Send + Sync,
{
    type Yield = Y;
    type Return = R;

    #[inline(always)]
    fn resume(&mut self, arg: A) -> Step<Y, R> {
        self.resume.get()(&mut self.state, arg)
    }

    fn diagram(&self) -> Option<&'static Diagram> {
        Some(S::DIAGRAM)
    }
}

impl<Y, S: State, F> Iterator for Machine<S, F>
where
    F: Fn(&mut S, ()) -> Step<Y, ()> + Copy + Send + Sync,
{
    type Item = Y;

    #[inline]
    fn next(&mut self) -> Option<Y> {
        if self.state.is_done() {
            return None;
        }
        Generator::resume(self, ()).yielded()
    }
}

impl<S, F> FusedIterator for Machine<S, F> where Self: Iterator {}

impl<S: Clone, F> Clone for Machine<S, F> {
    #[inline]
    fn clone(&self) -> Self {
        Self {
            state: self.state.clone(),
            resume: self.resume,
        }
    }
}

impl<S: Copy, F> Copy for Machine<S, F> {}

impl<S: State + Debug, F> Debug for Machine<S, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        super::state::debug(&self.state, f)
    }
}

impl<S: PartialEq, F> PartialEq for Machine<S, F> {
    fn eq(&self, other: &Self) -> bool {
        self.state == other.state
    }
}

impl<S: Eq, F> Eq for Machine<S, F> {}

impl<S: Hash, F> Hash for Machine<S, F> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.state.hash(hasher);
    }
}
