//! What only a function itself can say: the defaults of its locals, and the values of its constants.
//!
//! Each stands in a closure there that captures nothing. The machine's type remembers the two in a
//! pair, with `()` for one that it lacks.

use alloc::vec::Vec;
use core::marker::PhantomData;

use super::super::machine::Machine;
use super::parts::{Defaults, Load};
use crate::save::machine::Constants;
use crate::save::machine::constants::Digest;
use crate::script::stateless::Stateless;

pub trait HasDefaults<P> {
    const DEFAULTS: Defaults<P> = |_, _| false;
}

impl<P> HasDefaults<P> for () {}

impl<P, F: Fn(usize, &mut P) -> bool + Copy + Send + Sync> HasDefaults<P> for Stateless<F> {
    const DEFAULTS: Defaults<P> = |number, parts| Self::again().get()(number, parts);
}

pub trait HasConstants {
    const CONSTANTS: Constants = None;
}

impl HasConstants for () {}

impl<G: Fn() -> Vec<Digest> + Copy + Send + Sync> HasConstants for Stateless<G> {
    const CONSTANTS: Constants = Some(|| Self::again().get()());
}

#[inline]
pub fn with_defaults<S: Load, B, F: Fn(usize, &mut S::Parts) -> bool + Copy + Send + Sync>(
    Machine { state, body, .. }: Machine<S, B>,
    _defaults: F,
) -> Machine<S, B, (Stateless<F>, ())> {
    let types = PhantomData;
    Machine { state, body, types }
}

#[inline]
pub fn with_constants<S, B, F, G: Fn() -> Vec<Digest> + Copy + Send + Sync>(
    Machine { state, body, .. }: Machine<S, B, (F, ())>,
    _constants: G,
) -> Machine<S, B, (F, Stateless<G>)> {
    let types = PhantomData;
    Machine { state, body, types }
}
