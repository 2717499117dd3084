//! The scheduler's services.

use core::marker::PhantomData;

/// The scheduler's services, lent to a coroutine while it runs.
pub struct Cx<W: ?Sized>(PhantomData<fn(&mut W)>);

impl<W: ?Sized> Cx<W> {
    /// A context for driving a machine by hand.
    pub fn detached() -> Self {
        Self(PhantomData)
    }
}
