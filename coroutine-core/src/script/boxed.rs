//! Coroutines behind a pointer, for recursion and for a choice made at run time.

use alloc::boxed::Box;
use core::any::Any;
use core::fmt;

use super::coroutine::Coroutine;
use super::cx::Cx;
use super::diagram::Diagram;
use super::inspector::Inspector;
#[cfg(feature = "serde")]
use super::output::TaskOutput;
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

impl<'a, W: ?Sized, C: Coroutine<W> + Send + 'a> CloneCoroutine<'a, W> for Hidden<C> {
    fn duplicate(&self) -> BoxedCloneCoroutine<'a, W, C::Output> {
        let Some(copy) = self.clone else {
            unreachable!("it was made with a way to clone it")
        };
        let (machine, clone) = (copy(&self.machine), self.clone);
        BoxedCloneCoroutine(Box::new(Hidden { machine, clone }))
    }
}

/// The content of a box, with what is needed to clone it once its type is erased.
struct Hidden<C> {
    machine: C,
    clone: Option<fn(&C) -> C>,
}

pub(crate) fn hide<'a, W: ?Sized, C: Coroutine<W> + Send + 'a>(
    machine: C,
    clone: Option<fn(&C) -> C>,
) -> BoxedCoroutine<'a, W, C::Output> {
    Box::new(Hidden { machine, clone })
}

impl<'a, W: ?Sized, R> BoxedCloneCoroutine<'a, W, R> {
    pub(crate) fn new<C: Coroutine<W, Output = R> + Clone + Send + 'a>(machine: C) -> Self {
        let clone = Some(C::clone as fn(&C) -> C);
        Self(Box::new(Hidden { machine, clone }))
    }
}

#[cfg(feature = "serde")]
impl<W: ?Sized + 'static, R: 'static> BoxedCloneCoroutine<'static, W, R> {
    /// Fails with the machine's name if the machine cannot be cloned.
    pub(crate) fn of(machine: BoxedCoroutine<'static, W, R>) -> Result<Self, &'static str> {
        let clone: fn(&BoxedCoroutine<'static, W, R>) -> _ =
            |it| it.__copy().expect("it could be copied");
        let clone = Some(clone)
            .filter(|_| machine.__can_copy())
            .ok_or(machine.name())?;
        Ok(Self(Box::new(Hidden {
            machine,
            clone: Some(clone),
        })))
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

        forward_hooks!(@but_resume $this => $inner);
    };
    (@but_resume $this:ident => $inner:expr) => {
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

pub(crate) use forward_hooks;

/// The hooks by which a box is saved and copied.
macro_rules! forward_to_box {
    ($this:ident => $inner:expr) => {
        forward_hooks!($this => $inner);

        fn __machine(&$this) -> Option<&dyn Any> where Self: 'static {
            $inner.__machine()
        }

        fn __can_copy(&$this) -> bool {
            $inner.__can_copy()
        }

        fn __copy(&$this) -> Option<BoxedCoroutine<'static, W, Self::Output>> where Self: 'static {
            $inner.__copy()
        }
    };
}

impl<W: ?Sized, C: Coroutine<W> + Send> Coroutine<W> for Hidden<C> {
    type Output = C::Output;

    forward_hooks!(self => self.machine);

    fn __machine(&self) -> Option<&dyn Any>
    where
        Self: 'static,
    {
        self.machine.__machine().or(Some(&self.machine))
    }

    #[allow(clippy::redundant_pattern_matching)]
    fn __can_copy(&self) -> bool {
        matches!(self.clone, Some(_))
    }

    fn __copy(&self) -> Option<BoxedCoroutine<'static, W, C::Output>>
    where
        Self: 'static,
    {
        match self.clone {
            Some(copy) => Some(hide(copy(&self.machine), self.clone)),
            None => None,
        }
    }
}

/// Wraps a `BoxedCoroutine<W, R>` so that it returns `()`. Both are behind `Any`, as a registry has them.
#[cfg(feature = "serde")]
pub(crate) fn without_output<W: ?Sized + 'static, R: TaskOutput + 'static>(
    boxed: Box<dyn Any>,
) -> Box<dyn Any> {
    let boxed: Box<BoxedCoroutine<'static, W, R>> =
        boxed.downcast().expect("it was read by the same entry");
    Box::new(Box::new(WithoutOutput(*boxed)) as BoxedCoroutine<'static, W>)
}

#[cfg(feature = "serde")]
struct WithoutOutput<W: ?Sized, R>(BoxedCoroutine<'static, W, R>);

#[cfg(feature = "serde")]
impl<W: ?Sized + 'static, R: TaskOutput + 'static> Coroutine<W> for WithoutOutput<W, R> {
    type Output = ();

    fn resume(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, ()> {
        match self.0.resume(world, cx) {
            Step::Yielded(wait) => Step::Yielded(wait),
            Step::Complete(output) => match output.into_task_error() {
                Some(error) => panic!("{error}"),
                None => Step::Complete(()),
            },
        }
    }

    forward_hooks!(@but_resume self => self.0);

    fn __machine(&self) -> Option<&dyn Any> {
        self.0.__machine()
    }

    fn __can_copy(&self) -> bool {
        self.0.__can_copy()
    }

    fn __copy(&self) -> Option<BoxedCoroutine<'static, W>> {
        Some(Box::new(Self((*self.0).__copy()?)))
    }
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

    forward_to_box!(self => **self);

    fn __try_clone(&self) -> Option<Self>
    where
        Self: 'static,
    {
        (**self).__copy()
    }
}

impl<W: ?Sized, R> Coroutine<W> for Box<dyn Coroutine<W, Output = R> + '_> {
    type Output = R;

    forward_hooks!(self => **self);
}

impl<W: ?Sized, R> Coroutine<W> for BoxedCloneCoroutine<'_, W, R> {
    type Output = R;

    forward_to_box!(self => *self.0);

    fn cloner() -> Option<fn(&Self) -> Self> {
        Some(Self::clone)
    }
}
