//! What a generated machine must match to be loaded, where serde's derive would be too lenient or
//! would not say what changed.
//!
//! A machine is a newtype variant of [`WRAPPER`], named after its function, around a variant of
//! [`STATE`] whose fields are its locals.

use core::fmt::Display;

use super::ValueError;
use super::encoding::{Items, Node};

pub(super) const WRAPPER: &str = "__Coroutine";
pub(super) const STATE: &str = "__CoroutineState";

/// The struct of the locals that an `until!` or a `tween!` has cloned.
pub(super) const CAPTURES: &str = "__Captured";

/// The field of a state that holds what it waits for.
pub(super) const WAITING: &str = "waiting";

/// The enum in which a combinator holds a part that has not ended.
pub(super) const PART: &str = "__CoroutinePart";

const FINISHED: &str = "Done";

/// Checks that a state still exists, and that a machine which will be resumed has not finished.
pub(super) fn check_state(saved: &str, known: &[&str], resumed: bool) -> Result<(), ValueError> {
    if resumed && saved == FINISHED {
        Err(ValueError::new(
            "it is in state `Done`, and a finished coroutine cannot be resumed",
        ))
    } else if known.contains(&saved) {
        Ok(())
    } else if is_unnamed(saved) {
        Err(ValueError::new(format_args!(
            "it was saved at the unnamed state `{saved}`, and the function's yields have changed \
             since; a named state, as in `yield_!('name: ..)`, outlives such changes"
        )))
    } else {
        Err(ValueError::new(format_args!(
            "it was saved in state `{saved}`, and the function no longer has a state of that name"
        )))
    }
}

fn is_unnamed(state: &str) -> bool {
    state
        .strip_prefix("Yield")
        .is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
}

/// Checks that `holder` is given just the `expected` locals. The derive refuses a repeated one.
pub(super) fn check_locals(
    holder: impl Display,
    saved: Items<'_>,
    expected: &[&str],
) -> Result<(), ValueError> {
    let mut entries = saved;
    let mut count = 0;
    while let Some((key, _)) = entries.next_entry()? {
        if let Node::String(local) = key
            && !expected.contains(&local)
        {
            return Err(ValueError::new(format_args!(
                "{holder} no longer holds `{local}`, which the save has"
            )));
        }
        count += 1;
    }
    if count < expected.len() {
        for local in expected {
            if !holds(saved, local)? {
                return Err(ValueError::new(format_args!(
                    "{holder} now holds `{local}`, which the save lacks"
                )));
            }
        }
    }
    Ok(())
}

fn holds(mut entries: Items<'_>, local: &str) -> Result<bool, ValueError> {
    while let Some((key, _)) = entries.next_entry()? {
        if matches!(key, Node::String(name) if name == local) {
            return Ok(true);
        }
    }
    Ok(false)
}
