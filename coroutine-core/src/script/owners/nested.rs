//! Puts the states of nested `boxed` machines on the tape.
//!
//! Such a state lies behind a trait object, through which serde's generic serializer cannot pass. So it
//! is written to a tape of its own, which is appended to the value's, and the value holds its offset.
//! Its numbers then keep their types. Serde passes no context, so those tokens lie on the thread.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::RefCell;

use serde::{Deserialize, Deserializer, Serializer, de, ser};

use super::tape::{Reader, Tape, Token, Written};

std::thread_local! {
    static WRITTEN: RefCell<Tape> = RefCell::default();
    static READABLE: RefCell<Option<Rc<Vec<Token>>>> = const { RefCell::new(None) };
}

/// Fills `tape` with a value, and after it with the states of the `boxed` machines in that value.
pub(super) fn write_value(
    tape: &mut Tape,
    keeps_tokens: bool,
    value: &dyn Fn(&mut Tape) -> Written,
) -> Written {
    tape.begin(keeps_tokens);
    WRITTEN.with_borrow_mut(|states| states.begin(keeps_tokens));
    value(tape)?;
    tape.states_begin = WRITTEN.with_borrow_mut(|states| tape.append(states));
    Ok(())
}

/// Reads what [`write_value`] has written.
pub(super) fn read_value<R>(tape: &mut Tape, value: impl FnOnce(&mut Reader<'_>) -> R) -> R {
    let states = tape.tokens.split_off(tape.states_begin);
    READABLE.set((!states.is_empty()).then(|| Rc::new(states)));
    let result = value(&mut Reader::new(&tape.tokens));
    let states = READABLE.take().and_then(Rc::into_inner);
    tape.tokens.extend(states.unwrap_or_default());
    result
}

pub(crate) fn write_state<S: Serializer>(
    to: S,
    state: impl FnOnce(&mut Tape) -> Written,
) -> Result<S::Ok, S::Error> {
    let mut own = Tape::default();
    own.begin(WRITTEN.with_borrow(|states| states.keeps_tokens));
    state(&mut own).map_err(ser::Error::custom)?;
    let offset = WRITTEN.with_borrow_mut(|states| states.append(&mut own));
    to.serialize_u32(u32::try_from(offset).map_err(ser::Error::custom)?)
}

pub(crate) fn read_state<'de, D: Deserializer<'de>, T, E: core::fmt::Display>(
    from: D,
    state: impl FnOnce(Reader<'_>) -> Result<T, E>,
) -> Result<T, D::Error> {
    let offset = u32::deserialize(from)? as usize;
    let states = READABLE.with_borrow(Clone::clone);
    let tokens = states.as_ref().and_then(|states| states.get(offset..));
    state(Reader::new(tokens.unwrap_or_default())).map_err(de::Error::custom)
}
