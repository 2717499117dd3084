//! The start of a yield.

use core::marker::PhantomData;

use super::held::{HeldOverYield, ThisWait};
use super::{Captured, Next};
use crate::base::wait::{Wait, next_tick};
use crate::script::cx::Cx;
use crate::script::inspector::Inspector;
use crate::script::yieldable::{Pending, Plain, Yieldable};

/// Starts a wait, and splits it into the request to the scheduler and what the machine stores.
/// The world comes first, so that an operand for another world gets the blame.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn begin<W: ?Sized, Kind, T: Yieldable<W, Kind>>(
    world: &mut W,
    cx: &mut Cx<W>,
    mut operand: T,
) -> (Option<Wait>, HeldOverYield<T::Kept, ThisWait>) {
    let wait = operand.begin(world, cx);
    (wait, HeldOverYield(operand.keep(), PhantomData))
}

/// The same for a machine with a name, which stores the operand whole.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn begin_whole<W: ?Sized, Kind, T: Yieldable<W, Kind>>(
    world: &mut W,
    cx: &mut Cx<W>,
    mut operand: T,
) -> (Option<Wait>, HeldOverYield<T, ThisWait>) {
    let wait = operand.begin(world, cx);
    (wait, HeldOverYield(operand, PhantomData))
}

pub fn describe<W: ?Sized>(waiting: &impl Pending<W>, inspector: &mut Inspector) {
    waiting.describe(inspector);
}

/// What follows the start of a stored wait. Entering a nested coroutine costs no tick.
#[inline(always)]
pub fn begun<R>(request: Option<Wait>) -> Next<Wait, R> {
    match request {
        Some(wait) => Next::Yield(wait),
        None => Next::Again(()),
    }
}

/// Starts a wait that leaves nothing to store.
#[inline(always)]
pub fn begin_plain<W: ?Sized, Kind, T: Yieldable<W, Kind>>(
    world: &mut W,
    cx: &mut Cx<W>,
    mut operand: T,
) -> Wait
where
    T::Kept: NeedsNoRoom,
{
    operand.begin(world, cx).unwrap_or(next_tick())
}

#[diagnostic::on_unimplemented(
    message = "under `name =`, the type of what is yielded here must be spelt out",
    label = "not a plain wait, so the machine has to store it",
    note = "bind it first, as in `let child: Door = door(); yield_!(child);`"
)]
pub trait NeedsNoRoom {}

impl NeedsNoRoom for Plain {}
#[diagnostic::do_not_recommend]
impl NeedsNoRoom for crate::waits::wake::Signalled {}

super::cursor::held! {
    /// What an `until!` or a `tween!` holds if it names no local.
    #[cfg_attr(feature = "serde", serde(rename = "__Captured", deny_unknown_fields))]
    pub struct NoClones {}
}

impl Captured for NoClones {}

/// Gives the closure of an `until!` its parameter types.
#[inline(always)]
pub fn until_body<W: ?Sized, C, V, F: Fn(&C, &mut W, &mut Cx<W>) -> V>(_: &C, body: F) -> F {
    body
}

/// Gives the closure of a `tween!` its parameter types.
#[inline(always)]
pub fn tween_body<W: ?Sized, C, F: Fn(&C, &mut W, &mut Cx<W>, f32)>(_: &C, body: F) -> F {
    body
}
