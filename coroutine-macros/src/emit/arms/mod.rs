//! Writes the closures that resume, cancel and inspect a machine.
//!
//! Each segment is built as a `tree` (by `segment`, `bindings`, `exits`, `slots` and `rehearsal`), which
//! `tidy` cleans up and `print` turns into one arm of the `dispatch` in the `body`.

pub mod advice;
mod bindings;
pub mod body;
mod dispatch;
mod exits;
pub mod lints;
mod nesting;
mod print;
mod rehearsal;
mod segment;
mod slots;
mod tidy;
mod tree;
