//! Writes the closures that resume, cancel and inspect a machine.
//!
//! A `writer` builds each segment as a `tree` (in `segment`, `bindings`, `exits` and `residents`), which
//! `tidy` cleans up and `print` turns into one arm of the `dispatch` in the `body`.

pub mod advice;
mod bindings;
pub mod body;
mod cancel;
mod dispatch;
mod ends;
mod exits;
mod in_place;
pub mod lints;
mod look_up_types;
mod look_ups;
mod nesting;
mod print;
mod questions;
mod residents;
mod segment;
mod tidy;
mod tree;
mod writer;
