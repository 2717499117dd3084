//! Calls with the types of the macros, for an editor and for a body that has errors. None ever runs.

use core::marker::PhantomData;
use core::task::Poll;

use super::only_for_types;
use super::{Cx, Generator, Yieldable};
use crate::base::point::ResumePoint;
use crate::script::instruction::Instruction;

pub fn wait<W: ?Sized, Kind, T: Yieldable<W, Kind>>(_: T) -> T::Output {
    only_for_types()
}

pub fn hand_out<Y, R>(_: Y) -> R {
    only_for_types()
}

pub fn delegate<R, G: Generator<R>>(_: G) -> G::Return {
    only_for_types()
}

pub fn polled<T>(_: T) -> Polled<T> {
    only_for_types()
}

pub fn tween<D, R>(_: D, _: impl FnOnce(f32) -> R) -> Polled<()> {
    only_for_types()
}

/// An `until!` or a `tween!`.
pub struct Polled<T>(PhantomData<T>);

impl<T> Polled<T> {
    #[must_use]
    pub fn at(self, _: ResumePoint) -> Self {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<W: ?Sized, T> Instruction<W> for Polled<T> {
    type Output = T;

    fn poll(&mut self, _: &mut W, _: &mut Cx<W>) -> Poll<T> {
        only_for_types()
    }
}
