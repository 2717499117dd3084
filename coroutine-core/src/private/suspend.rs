//! The start of a yield.

use crate::yieldable::Plain;
use crate::{Cx, Wait, Yieldable};

/// Starts a wait, and splits it into the request to the scheduler and what the machine stores.
#[inline(always)]
pub fn begin<W: ?Sized, Kind, T: Yieldable<W, Kind>>(
    mut operand: T,
    world: &mut W,
    cx: &mut Cx<W>,
) -> (Option<Wait>, T::Kept) {
    let wait = operand.begin(world, cx);
    (wait, operand.keep())
}

/// The same for a machine with a name, which stores the operand whole.
#[inline(always)]
pub fn begin_whole<W: ?Sized, Kind, T: Yieldable<W, Kind>>(
    mut operand: T,
    world: &mut W,
    cx: &mut Cx<W>,
) -> (Option<Wait>, T) {
    (operand.begin(world, cx), operand)
}

/// Starts a wait that leaves nothing to store.
#[inline(always)]
pub fn begin_plain<W: ?Sized, Kind, T: Yieldable<W, Kind>>(
    mut operand: T,
    world: &mut W,
    cx: &mut Cx<W>,
) -> Wait
where
    T::Kept: NeedsNoRoom,
{
    operand.begin(world, cx).unwrap_or(crate::next_tick())
}

#[diagnostic::on_unimplemented(
    message = "under `name =`, the type of what is yielded here must be spelt out",
    label = "not a plain wait, so the machine has to store it",
    note = "bind it first, as in `let child: Door = door(); yield_!(child);`"
)]
pub trait NeedsNoRoom {}

impl NeedsNoRoom for Plain {}

/// Gives the closure of an `until!` its parameter types.
#[inline(always)]
pub fn until_body<W: ?Sized, C, F: Fn(&C, &mut W, &mut Cx<W>) -> bool>(_: &C, body: F) -> F {
    body
}

/// Gives the closure of a `tween!` its parameter types.
#[inline(always)]
pub fn tween_body<W: ?Sized, C, F: Fn(&C, &mut W, &mut Cx<W>, f32)>(_: &C, body: F) -> F {
    body
}
