//! What lets a save of a function outlive a patch to it.
//!
//! The hashes made here are in players' files. The same function must always give the same ones,
//! whatever the version of this crate or of the compiler.

mod cutter;
pub mod fingerprint;
pub mod hints;
mod meaning;
pub mod outline;
mod quotation;
#[cfg(test)]
mod truth;
pub mod waits;
mod words;
