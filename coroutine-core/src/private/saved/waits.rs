//! The kind of wait that each stored type stands for, and the way to read it.

use core::marker::PhantomData;

use serde::{Deserialize, Deserializer};

use super::kinds::{self, certainly};
use crate::base::beat::Every;
use crate::base::literals;
use crate::save::machine::Kind;
use crate::save::outline::kind;
use crate::script::instruction::AsInstruction;
use crate::script::yieldable::{AsCoroutine, AsToolkit, Plain, Whole};
use crate::waits::combinator::AsCombinator;
use crate::waits::every::LentBeat;
use crate::waits::future::FutureWait;
use crate::waits::join::{Join, JoinAll};
use crate::waits::polled::{Condition, Polled, Tweening};
use crate::waits::race::{Race, RaceAll, Timeout};
use crate::waits::wake::{Ending, Signalled};

/// What a machine keeps of a yield.
pub trait Waited {
    const KIND: Kind;
    /// The kind of `operand.at(..)`, where the operand is not written as a timer.
    const PLACED: Kind = Self::KIND;
}

impl Waited for Plain {
    const KIND: Kind = kinds::TIMER;
    const PLACED: Kind = kinds::SIGNAL;
}

macro_rules! kinds {
    ($([$($free:ident),*] $type:ty => $kind:ident,)*) => {$(
        impl<$($free),*> Waited for $type {
            const KIND: Kind = certainly(kind::$kind);
        }
    )*};
}

kinds! {
    [] Signalled => SIGNAL,
    [] Ending => HANDLE,
    [] Whole<Every, AsToolkit> => BEAT,
    [] Whole<LentBeat, AsToolkit> => BEAT,
    [C, F] Whole<Polled<Condition<C>, F>, AsToolkit> => CONDITION,
    [C, F] Whole<Polled<Tweening<C>, F>, AsToolkit> => TWEEN,
    [C] Whole<C, AsCoroutine> => NESTED,
    [P, K] Whole<Join<P>, AsCombinator<K>> => JOIN,
    [A, O, K] Whole<JoinAll<A, O>, AsCombinator<K>> => JOIN_ALL,
    [P, K] Whole<Race<P>, AsCombinator<K>> => RACE,
    [A, K] Whole<RaceAll<A>, AsCombinator<K>> => RACE_ALL,
    [A, K] Whole<Timeout<A>, AsCombinator<K>> => TIMEOUT,
    // A `boxed` machine's type has this for each thing that it holds.
    [] () => STORED,
}

impl<I> Waited for Whole<I, AsInstruction> {
    const KIND: Kind = Kind {
        type_name: Some(core::any::type_name::<I>),
        ..certainly(kind::INSTRUCTION)
    };
}

/// It cannot be saved, and that is to be the one error.
impl<F: Future> Waited for Whole<FutureWait<F>, AsToolkit> {
    const KIND: Kind = kinds::STORED;
}

/// Marks the waits that see to their own literals. To wrap the deserializer for each of those would
/// do so once more at every level of nesting.
pub trait ReadAsItIs {}

impl ReadAsItIs for AsToolkit {}
impl ReadAsItIs for AsCoroutine {}
impl<K> ReadAsItIs for AsCombinator<K> {}

impl<'de, T: Deserialize<'de>, K: ReadAsItIs> Deserialize<'de> for Whole<T, K> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        T::deserialize(from).map(|wait| Self(wait, PhantomData))
    }
}

impl<'de, I: Deserialize<'static>> Deserialize<'de> for Whole<I, AsInstruction> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        literals::read(from).map(|instruction| Self(instruction, PhantomData))
    }
}
