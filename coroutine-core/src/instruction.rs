//! Waits that users define.

use core::task::Poll;

use crate::Cx;

/// A wait of your own, polled once a tick from the next on.
pub trait Instruction<W: ?Sized> {
    /// What the yield evaluates to.
    type Output;

    /// Says whether the wait is over.
    fn poll(&mut self, world: &mut W, cx: &mut Cx<W>) -> Poll<Self::Output>;

    /// Called when it is yielded.
    fn start(&mut self, world: &mut W, cx: &mut Cx<W>) {
        let _ = (world, cx);
    }

    /// Called if it is abandoned before it is ready.
    fn cancel(&mut self, world: &mut W, cx: &mut Cx<W>) {
        let _ = (world, cx);
    }
}
