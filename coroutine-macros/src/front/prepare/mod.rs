//! Brings a body into the form that the later stages expect.

pub mod levels;
pub mod nesting;
pub mod returns;
