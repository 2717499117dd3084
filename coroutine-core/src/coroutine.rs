//! Machines that a scheduler resumes.

use crate::{Cx, Diagram, Inspector, Step, Wait};

/// A script that runs in a world `W`, a slice at a time.
pub trait Coroutine<W: ?Sized> {
    /// What it returns at its end.
    type Output;

    /// Runs to the next wait or to the end.
    fn resume(&mut self, world: &mut W, cx: &mut Cx<W>) -> Step<Wait, Self::Output>;

    /// Runs the pending `defer!` blocks. It is not resumed afterwards.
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

    /// How a snapshot copies it: `Some(Self::clone)`, or `None` if it cannot be copied.
    fn cloner() -> Option<fn(&Self) -> Self>
    where
        Self: Sized,
    {
        None
    }
}

fn bare_type_name<T: ?Sized>() -> &'static str {
    let full = core::any::type_name::<T>();
    let path = full.split('<').next().unwrap_or(full);
    path.rsplit("::").next().unwrap_or(path)
}
