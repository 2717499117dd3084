//! The code of a function, as closures that are given its state.

use super::State;
use crate::base::step::Step;
use crate::base::wait::Wait;
use crate::script::cx::Cx;
use crate::script::inspector::Inspector;
use crate::script::owners::OwnerMap;

/// How one run of the resume closure ends.
pub enum Next<Y, R, A = ()> {
    Yield(Y),
    Return(R),
    /// Something nested has been stored, and is to be resumed at once with this argument.
    Again(A),
    /// A chapter of a long script has led to another. The resume closure itself goes on there.
    Elsewhere,
}

/// Why a machine cannot be searched for entities.
pub const UNSAVED: &str = "it cannot be saved, so derive `Serialize` and `Deserialize` for it";

/// All that a coroutine does with its state `S`.
pub trait Body<S, W: ?Sized> {
    type Output;
    /// For a caller that passes the wait on to the scheduler.
    fn run(&self, state: &mut S, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Self::Output>;
    fn cancel(&self, state: &mut S, world: &mut W, cx: &mut Cx<W>);
    fn inspect(&self, state: &S, inspector: &mut Inspector);

    /// For any caller.
    #[inline]
    fn resume(&self, state: &mut S, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Self::Output> {
        self.run(state, world, cx.resume_by_hand().cx)
    }

    fn map_owners(&self, _state: &mut S, map: &mut OwnerMap<'_>) {
        map.refuse(UNSAVED);
    }
}

/// The closure that resumes, the one that abandons what is waited for and runs the pending `defer!`
/// blocks, and the one that describes what is waited for.
#[derive(Clone, Copy)]
pub struct Closures<Resume, Cancel = Absent, Inspect = Absent>(Resume, Cancel, Inspect);

/// Stands for a closure that would do nothing.
#[derive(Clone, Copy)]
pub struct Absent;

/// `_start` gives the closure its parameter types before rustc reads its body.
#[inline]
pub fn coroutine<W: ?Sized, S, R, F>(_start: &S, resume: F) -> Closures<F>
where
    F: Fn(&mut S, &mut W, &mut Cx<W>) -> Next<Wait, R>,
{
    Closures(resume, Absent, Absent)
}

/// The same for a generator, whose body is that closure alone.
#[inline]
pub fn generator<A, S, N, F>(_start: &S, resume: F) -> F
where
    F: Fn(&mut S, A) -> N,
{
    resume
}

impl<F, C> Closures<F, C> {
    #[inline]
    pub fn on_cancel<S, W: ?Sized, R, G>(self, cancel: G) -> Closures<F, G>
    where
        F: Fn(&mut S, &mut W, &mut Cx<W>) -> R,
        G: Fn(&mut S, &mut W, &mut Cx<W>),
    {
        Closures(self.0, cancel, self.2)
    }

    #[inline]
    pub fn on_inspect<S, W: ?Sized, R, I>(self, inspect: I) -> Closures<F, C, I>
    where
        F: Fn(&mut S, &mut W, &mut Cx<W>) -> R,
        I: Fn(&S, &mut Inspector),
    {
        Closures(self.0, self.1, inspect)
    }
}

impl<S: State, W: ?Sized, R, F, C, I> Body<S, W> for Closures<F, C, I>
where
    F: Fn(&mut S, &mut W, &mut Cx<W>) -> Next<Wait, R>,
    C: OnCancel<S, W>,
    I: OnInspect<S>,
{
    type Output = R;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run(&self, state: &mut S, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, R> {
        loop {
            match self.0(state, world, cx) {
                Next::Yield(wait) => return Step::Yielded(wait),
                Next::Return(output) => return Step::Complete(output),
                Next::Again(()) | Next::Elsewhere => {}
            }
        }
    }

    fn cancel(&self, state: &mut S, world: &mut W, cx: &mut Cx<W>) {
        self.1.call(state, world, cx);
        *state = S::done();
        cx.finish_cleaning_up();
    }

    fn inspect(&self, state: &S, inspector: &mut Inspector) {
        S::DIAGRAM.describe(state.index(), inspector);
        if !inspector.is_gathering() {
            state.show(inspector);
        }
        self.2.call(state, inspector);
    }
}

/// Runs a generator's body to its next yield.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn generate<S, A, Y, R>(
    body: &impl Fn(&mut S, A) -> Next<Y, R, A>,
    state: &mut S,
    mut argument: A,
) -> Step<Y, R> {
    loop {
        match body(state, argument) {
            Next::Yield(value) => return Step::Yielded(value),
            Next::Return(output) => return Step::Complete(output),
            Next::Again(first) => argument = first,
            Next::Elsewhere => super::bug(),
        }
    }
}

pub trait OnCancel<S, W: ?Sized> {
    #[inline]
    fn call(&self, _state: &mut S, _world: &mut W, _cx: &mut Cx<W>) {}
}

impl<S, W: ?Sized> OnCancel<S, W> for Absent {}

impl<S, W: ?Sized, F: Fn(&mut S, &mut W, &mut Cx<W>)> OnCancel<S, W> for F {
    #[inline]
    fn call(&self, state: &mut S, world: &mut W, cx: &mut Cx<W>) {
        // Each run gets past at least one block, so a panic in one spares the rest.
        while !cx.clean_up_piece(&mut |cx| self(state, world, cx)) {}
    }
}

pub trait OnInspect<S> {
    #[inline]
    fn call(&self, _state: &S, _inspector: &mut Inspector) {}
}

impl<S> OnInspect<S> for Absent {}

impl<S, F: Fn(&S, &mut Inspector)> OnInspect<S> for F {
    #[inline]
    fn call(&self, state: &S, inspector: &mut Inspector) {
        self(state, inspector);
    }
}
