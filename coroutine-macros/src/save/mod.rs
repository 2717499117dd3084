//! What lets a save of a function outlive a patch to it.
//!
//! The hashes made here are in players' files. The same function must always give the same ones,
//! whatever the version of this crate or of the compiler.

mod constants;
mod cutter;
pub mod fingerprint;
pub mod hints;
pub mod outline;
mod quotation;
#[cfg(test)]
#[path = "../../../tests/patches/interpreted.rs"]
mod truth;
mod values;
pub mod waits;
mod words;
