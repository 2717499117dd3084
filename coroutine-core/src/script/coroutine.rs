//! Machines that a scheduler resumes.

use core::any::Any;

use super::boxed::{BoxedCloneCoroutine, BoxedCoroutine, hide};
use super::cx::Cx;
use super::diagram::Diagram;
use super::inspector::Inspector;
use super::owners::OwnerMap;
use crate::base::step::Step;
use crate::base::wait::Wait;

/// A script that runs in a world `W`, a slice at a time.
///
/// [`#[co::coroutine]`](macro@crate::coroutine) implements it, and so can you:
///
/// ```
/// use coroutine_core::prelude::*;
///
/// #[derive(Clone)]
/// struct Blink;
///
/// impl Coroutine<bool> for Blink {
///     type Output = ();
///
///     fn resume(&mut self, lit: &mut bool, _: &mut Cx<bool>) -> Step<Wait, ()> {
///         *lit = !*lit;
///         Step::Yielded(seconds(0.5))
///     }
///
///     // Deriving `Clone` is not enough for a snapshot to know of it.
///     fn cloner() -> Option<fn(&Self) -> Self> {
///         Some(Self::clone)
///     }
/// }
///
/// let mut scheduler = Scheduler::new();
/// scheduler.spawn(Blink);
/// assert!(scheduler.snapshot().is_ok());
/// ```
#[must_use = "a coroutine does nothing until it is spawned or yielded"]
pub trait Coroutine<W: ?Sized> {
    /// What it returns at its end.
    type Output;

    /// Runs to the next wait or to the end.
    ///
    /// One that is written by hand may resume one nested machine, and should then pass its wait on.
    /// For several, nest a [`join`](crate::join). If the nested machine has cancelled others, both
    /// may be resumed again in the same tick, once those have cleaned up.
    ///
    /// A machine that is resumed from anywhere else, such as a script's body or an instruction, is
    /// never interrupted. Those that it cancels clean up when its caller next suspends.
    fn resume(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Self::Output>;

    /// Runs the pending `defer!` blocks. It is not resumed afterwards.
    ///
    /// It is called once when the coroutine is cancelled, and also after a panic in `resume`.
    fn cancel(&mut self, world: &mut W, cx: &mut Cx<W>) {
        let _ = (world, cx);
    }

    /// The name shown in faults and in the inspector.
    fn name(&self) -> &'static str {
        bare_type_name::<Self>()
    }

    /// The name that a registry knows coroutines of this type by.
    fn type_name() -> &'static str
    where
        Self: Sized,
    {
        bare_type_name::<Self>()
    }

    /// Tells the inspector where it stands.
    fn inspect(&self, inspector: &mut Inspector) {
        inspector.frame(self.name());
    }

    /// Its states and transitions, if the macro made it.
    fn diagram(&self) -> Option<&'static Diagram> {
        None
    }

    /// Renames the entities that it holds, for an engine's plugin.
    ///
    /// One that has the serde traits calls `map.value(self)`, and one that wraps another passes the
    /// call on. One that holds no entity does nothing. The default refuses, so that none is missed.
    fn map_owners(&mut self, map: &mut OwnerMap<'_>) {
        map.refuse("it is written by hand, and does not implement `Coroutine::map_owners`");
    }

    /// How a snapshot copies it: `Some(Self::clone)`, or `None` if it cannot be copied.
    fn cloner() -> Option<fn(&Self) -> Self>
    where
        Self: Sized,
    {
        None
    }

    /// Hides its type, for recursion or a choice made at run time. It cannot be cloned. It can be
    /// saved if what it hides is in the registry.
    fn boxed<'a>(self) -> BoxedCoroutine<'a, W, Self::Output>
    where
        Self: Sized + Send + 'a,
    {
        hide(self, None)
    }

    /// As [`boxed`](Self::boxed), but it can be cloned, and so be part of a snapshot.
    fn boxed_clone<'a>(self) -> BoxedCloneCoroutine<'a, W, Self::Output>
    where
        Self: Sized + Clone + Send + 'a,
    {
        BoxedCloneCoroutine::new(self)
    }

    /// As `resume`, for a caller that passes the wait on to the scheduler.
    #[doc(hidden)]
    #[inline(always)]
    fn __resume(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Self::Output> {
        cx.cleanup.passes_wait_on = true;
        let step = self.resume(world, cx);
        cx.cleanup.passes_wait_on = false;
        step
    }

    /// The machine inside, if this is a box.
    #[doc(hidden)]
    fn __machine(&self) -> Option<&dyn Any>
    where
        Self: 'static,
    {
        None
    }

    /// Whether it is a box that the next two can copy.
    #[doc(hidden)]
    fn __can_copy(&self) -> bool {
        false
    }

    #[doc(hidden)]
    fn __copy(&self) -> Option<BoxedCoroutine<'static, W, Self::Output>>
    where
        Self: 'static,
    {
        None
    }

    #[doc(hidden)]
    fn __try_clone(&self) -> Option<Self>
    where
        Self: Sized + 'static,
    {
        None
    }
}

fn bare_type_name<T: ?Sized>() -> &'static str {
    let full = core::any::type_name::<T>();
    let path = full.split('<').next().unwrap_or(full);
    path.rsplit("::").next().unwrap_or(path)
}
