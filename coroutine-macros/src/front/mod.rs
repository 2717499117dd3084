//! Reads the attribute and the signature, and puts the body in the form that later stages expect.

pub mod args;
pub mod context;
pub mod derives;
pub mod outer;
pub mod prepare;
pub mod signature;
