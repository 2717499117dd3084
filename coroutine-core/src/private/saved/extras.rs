//! What only a function itself can say: the defaults of its locals, and the values of its constants.
//!
//! Each stands in a closure there that captures nothing, and the machine's type remembers that.

use alloc::vec::Vec;
use core::marker::PhantomData;

use super::super::machine::Machine;
use super::parts::{Defaults, Load};
use crate::save::machine::Constants;
use crate::save::machine::constants::Digest;
use crate::script::stateless::Stateless;

pub trait HasDefaults<P> {
    const DEFAULTS: Defaults<P>;
}

impl<P> HasDefaults<P> for () {
    const DEFAULTS: Defaults<P> = |_, _| false;
}

impl<P, F: Fn(usize, &mut P) -> bool + Copy + Send + Sync> HasDefaults<P> for Stateless<F> {
    const DEFAULTS: Defaults<P> = |number, parts| Self::again().get()(number, parts);
}

impl<P, X: HasDefaults<P>, G> HasDefaults<P> for WithConstants<X, G> {
    const DEFAULTS: Defaults<P> = X::DEFAULTS;
}

impl<S, B, X> Machine<S, B, X> {
    #[inline]
    fn remembering<Y>(self) -> Machine<S, B, Y> {
        let (Self { state, body, .. }, types) = (self, PhantomData);
        Machine { state, body, types }
    }
}

#[inline]
pub fn with_defaults<S: Load, B, F: Fn(usize, &mut S::Parts) -> bool + Copy + Send + Sync>(
    machine: Machine<S, B>,
    _defaults: F,
) -> Machine<S, B, Stateless<F>> {
    machine.remembering()
}

/// What a type remembered before, and the closure `G`.
#[derive(Clone, Copy)]
pub struct WithConstants<X, G>(PhantomData<fn() -> (X, G)>);

pub trait HasConstants {
    const CONSTANTS: Constants = None;
}

impl HasConstants for () {}
impl<F> HasConstants for Stateless<F> {}
impl<A, F> HasConstants for (A, F) {}

impl<X, G: Fn() -> Vec<Digest> + Copy + Send + Sync> HasConstants for WithConstants<X, G> {
    const CONSTANTS: Constants = Some(|| Stateless::<G>::again().get()());
}

#[inline]
pub fn with_constants<S, B, X, G: Fn() -> Vec<Digest> + Copy + Send + Sync>(
    machine: Machine<S, B, X>,
    _constants: G,
) -> Machine<S, B, WithConstants<X, G>> {
    machine.remembering()
}
