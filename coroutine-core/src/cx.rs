//! The scheduler's services.

use core::marker::PhantomData;

/// The scheduler's services, lent to a coroutine while it runs.
pub struct Cx<W: ?Sized>(PhantomData<fn(&mut W)>);

impl<W: ?Sized> Cx<W> {
    /// A context for driving a machine by hand.
    pub fn detached() -> Self {
        Self(PhantomData)
    }

    /// The point that the coroutine is running at.
    pub fn point(&self) -> crate::ResumePoint {
        crate::ResumePoint::Update
    }

    pub(crate) fn own_elapsed(&self, _: crate::ResumePoint) -> u64 {
        0
    }

    pub(crate) fn is_detached(&self) -> bool {
        true
    }
}
