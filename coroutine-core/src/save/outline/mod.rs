//! Compares two versions of a function by their outlines: where each state has gone, and whether it
//! can go on there.
//!
//! | question | answered in |
//! |---|---|
//! | What does an outline say? | [`items`] |
//! | Which items of the two versions are the same? | [`classes`] |
//! | Is a place in the same branch and loops? | [`nesting`] |
//! | Where has a state gone? | [`places`] |
//! | What stands in its way there? | [`causes`], which asks the rest |
//! | Does it wait for the same thing? | [`waits`] |
//! | Do its values mean the same? | [`held`], by way of [`sources`] |
//! | Has a line crossed it by way of another function? | [`transfers`], by way of [`program`] |
//!
//! It imports nothing of this crate, since the compiler's tests play it against edits of known truth.

mod causes;
mod classes;
mod held;
mod items;
pub(crate) mod kind;
mod nesting;
mod places;
mod program;
mod sources;
mod transfers;
mod waits;

pub(crate) use self::causes::{Cause, Weight};
pub(crate) use self::classes::Matcher;
pub(crate) use self::items::{Outline, Written, is_unnamed, nested_paths, notes, state_on};
pub(crate) use self::program::{ANY, Program};
pub(crate) use self::transfers::Shift;
