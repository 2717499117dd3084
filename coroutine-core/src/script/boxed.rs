//! Coroutines behind a pointer, for recursion and for a choice made at run time.

use alloc::boxed::Box;
use core::fmt;

use super::coroutine::Coroutine;
use super::cx::Cx;
use super::diagram::Diagram;
use super::inspector::Inspector;
use super::owners::OwnerMap;
use crate::base::step::Step;
use crate::base::wait::Wait;

/// A coroutine of any type, as [`Coroutine::boxed`] returns it.
pub type BoxedCoroutine<'a, W, R = ()> = Box<dyn Coroutine<W, Output = R> + Send + 'a>;

/// A coroutine of any type that can be cloned, as [`Coroutine::boxed_clone`] returns it.
#[must_use = "a coroutine does nothing until it is spawned or yielded"]
pub struct BoxedCloneCoroutine<'a, W: ?Sized, R = ()>(
    Box<dyn CloneCoroutine<'a, W, Output = R> + 'a>,
);

trait CloneCoroutine<'a, W: ?Sized>: Coroutine<W> + Send {
    fn duplicate(&self) -> BoxedCloneCoroutine<'a, W, Self::Output>;
}

impl<'a, W: ?Sized, C: Coroutine<W> + Clone + Send + 'a> CloneCoroutine<'a, W> for C {
    fn duplicate(&self) -> BoxedCloneCoroutine<'a, W, C::Output> {
        BoxedCloneCoroutine::new(self.clone())
    }
}

impl<'a, W: ?Sized, R> BoxedCloneCoroutine<'a, W, R> {
    pub(crate) fn new(coroutine: impl Coroutine<W, Output = R> + Clone + Send + 'a) -> Self {
        Self(Box::new(coroutine))
    }
}

impl<W: ?Sized, R> Clone for BoxedCloneCoroutine<'_, W, R> {
    fn clone(&self) -> Self {
        self.0.duplicate()
    }
}

impl<W: ?Sized, R> fmt::Debug for BoxedCloneCoroutine<'_, W, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(self.name()).finish_non_exhaustive()
    }
}

impl<W: ?Sized, R> fmt::Debug for dyn Coroutine<W, Output = R> + Send + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(self.name()).finish_non_exhaustive()
    }
}

macro_rules! forward_hooks {
    ($this:ident => $inner:expr) => {
        #[inline]
        fn resume(&mut $this, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Self::Output> {
            $inner.resume(world, cx)
        }

        fn cancel(&mut $this, world: &mut W, cx: &mut Cx<W>) {
            $inner.cancel(world, cx);
        }

        fn map_owners(&mut $this, map: &mut OwnerMap<'_>) {
            $inner.map_owners(map);
        }

        fn name(&$this) -> &'static str {
            $inner.name()
        }

        fn inspect(&$this, inspector: &mut Inspector) {
            $inner.inspect(inspector);
        }

        fn diagram(&$this) -> Option<&'static Diagram> {
            $inner.diagram()
        }
    };
}

// Trait objects have their own implementations, since only a sized `C` can be asked for a cloner.
impl<W: ?Sized, C: Coroutine<W>> Coroutine<W> for Box<C> {
    type Output = C::Output;

    forward_hooks!(self => **self);

    fn type_name() -> &'static str {
        C::type_name()
    }

    fn cloner() -> Option<fn(&Self) -> Self> {
        C::cloner()?;
        Some(|boxed| Box::new(C::cloner().expect("it had a cloner a moment ago")(boxed)))
    }
}

impl<W: ?Sized, R> Coroutine<W> for BoxedCoroutine<'_, W, R> {
    type Output = R;

    forward_hooks!(self => **self);
}

impl<W: ?Sized, R> Coroutine<W> for Box<dyn Coroutine<W, Output = R> + '_> {
    type Output = R;

    forward_hooks!(self => **self);
}

impl<W: ?Sized, R> Coroutine<W> for BoxedCloneCoroutine<'_, W, R> {
    type Output = R;

    forward_hooks!(self => *self.0);

    fn cloner() -> Option<fn(&Self) -> Self> {
        Some(Self::clone)
    }
}
